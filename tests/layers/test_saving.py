from pathlib import Path

import pytest

from optexp import load_model
from optexp.support.errors import BadInput

WHOLE = (Path(__file__).parents[1] / "stored/0.2.0/model.keras").read_bytes()
MIDDLE = len(WHOLE) // 2


@pytest.mark.parametrize(
    "contents",
    [b"", WHOLE[:MIDDLE], WHOLE[:MIDDLE] + b"scratch" + WHOLE[MIDDLE + 7 :]],
    ids=["empty", "cut", "changed"],
)
def test_a_damaged_model_is_refused(tmp_path, contents):
    (tmp_path / "model.keras").write_bytes(contents)
    with pytest.raises(BadInput, match=r"model\.keras is damaged"):
        load_model(tmp_path / "model.keras")
