from datetime import datetime

import pytest

from optexp.runs.comparison import for_the_terminal
from optexp.runs.store import RunRecord


@pytest.mark.parametrize(("differing", "shown"), [(2, ["key0", "key1"]), (9, ["overrides (--csv has the settings)"])])
def test_the_terminal_shows_what_differs_or_else_what_was_typed(differing, shown):
    def run(value):
        params = {"same": "0"} | {f"key{number}": value for number in range(differing)}
        return RunRecord(
            value, "", "FINISHED", datetime.now(), params, {"val_accuracy": 0.5}, {"optexp.overrides": value}
        )

    table = for_the_terminal([run("a"), run("b")])
    assert list(table) == ["run", "started", "val_accuracy", *shown]
    assert list(table[shown[0]]) == ["a", "b"]
