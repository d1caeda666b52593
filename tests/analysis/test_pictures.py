import pytest
from analysis.small_runs import untrained_run

from optexp.analysis.pictures import CURVES, draw_run

DEEP = ["layer1=digital", "layer3=digital", "layers.filters=2", "layers.padding=same", "layers.norm=batch"]
HISTORY = {metric: [(1, 0.5), (2, 0.6)] for metric in CURVES}


@pytest.mark.parametrize(
    ("overrides", "sheets"),
    [([*DEEP, "layer1.pool=max", "model.head=global_average"], ["layer2"]), (["layer1=none", "layer2=none"], [])],
    ids=["deep", "no layer"],
)
def test_each_optical_layer_gets_a_sheet_as_png_and_pdf(overrides, sheets, tmp_path):
    draw_run(untrained_run(*overrides), HISTORY, 0, tmp_path)
    names = [*sheets, "learning_curves", "confusion_matrix"]
    assert {file.name for file in tmp_path.iterdir()} == {f"{name}.{end}" for name in names for end in ("png", "pdf")}
    assert all(file.read_bytes().startswith(b"%PDF") for file in tmp_path.glob("*.pdf"))
