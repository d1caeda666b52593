from datetime import datetime

import pytest

from optexp.runs.comparison import for_the_terminal
from optexp.runs.record import RunRecord


def run(value, differing, name="name"):
    params = {"same": "0"} | {f"layer1.key{number}": value for number in range(differing)}
    tags = {"optexp.overrides": f"same=0 layer1={value} " * differing, "optexp.shared_cores": "true"}
    metrics = {"val_accuracy": 0.5, "step_time_ms": 1234.5}
    return RunRecord(value * 32, name, "FINISHED", datetime.now(), params, metrics, tags)


def test_the_terminal_shows_what_differs_or_else_what_was_typed():
    few, many = (for_the_terminal([run("a", differing), run("b", differing)], 120) for differing in (2, 9))
    assert few.split("\n")[0].split()[-2:] == ["layer1.key0", "layer1.key1"]
    assert many.split("\n")[0].split()[-1] == "overrides"
    assert "layer1=b" in many
    assert "same" not in few + many


@pytest.mark.parametrize("differing", [0, 3, 30])
@pytest.mark.parametrize("name", ["n", "n" * 40, "a long name " * 20])
def test_the_table_fits_the_terminal(differing, name):
    text = for_the_terminal([run("a", differing, name), run("b", differing)], 120)
    assert max(map(len, text.splitlines())) <= 120
    assert text.count("0.5000") == 2
    assert name in text or len(name) > 40
