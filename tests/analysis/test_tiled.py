"""`show` and `tolerance` on tiled layers, with a test-sized rig."""

import numpy as np
import pytest
from analysis.small_runs import assert_evaluate_agrees, tolerance, trained_run
from networks import compose
from slow_model import assert_close

from optexp.analysis import tiled_frames
from optexp.analysis.dials import dials_of
from optexp.analysis.error_sources import sources_named
from optexp.analysis.tiled_sheet import tiled_sheet
from optexp.optics.settings import Noise
from optexp.support.errors import BadInput

SMALL_RIG = "rig.f1_mm=30 rig.f2_mm=15"


@pytest.fixture(scope="module")
def run():
    return trained_run("layer1=one_panel layer2=none layer1.filters=3 layer1.hologram.steps=60", SMALL_RIG)


def test_the_marked_windows_of_the_whole_frame_are_what_the_layer_reads(run):
    layer, (inputs, outputs) = run.model.get_layer("layer1"), run.light(run.dataset.validation.images[:1])["layer1"]
    layout = layer.layout()
    frame = tiled_frames.camera_frame(
        layout, tiled_frames.input_field(layer, inputs), tiled_frames.transmission(layer, 0)
    )
    camera = next(axes for axes in tiled_sheet(layer, inputs, outputs).axes if axes.get_title().startswith("camera"))
    read = run.camera_frames("layer1", inputs)[0, 0]
    assert len(camera.patches) == 3
    for number, box in enumerate(camera.patches):
        left, top = (np.add(box.get_xy(), 0.5) + np.array(frame.shape[::-1]) // 2).astype(int)
        marked = frame[top : top + box.get_height(), left : left + box.get_width()]
        assert_close(marked[::-1, ::-1], read[..., number], tolerance=0.02)


def test_only_what_keeps_the_holograms_is_tried(run):
    names = {dial.source.name for dial in dials_of(run.optical_stages, [])}
    assert names == Noise.model_fields.keys() - {"speckle_grain_px"} | {"input_bits"}
    with pytest.raises(BadInput, match="optexp evaluate RUN"):
        dials_of(run.optical_stages, sources_named(["crosstalk_px"]))
    mixed = compose("layer2=one_panel layer1/slm=lcos_8bit layer1.slm.macro_pixel=8").stages((12, 12, 1))
    assert [dial.label for dial in dials_of(mixed, sources_named(["bits"]))] == ["SLM bit depth, layer1"]


def test_evaluate_confirms_a_tiled_layers_limit(run, tmp_path):
    text, points = tolerance(run, tmp_path, "channel_phase_rad")
    assert "keeps its fitted holograms" in text
    assert points["is_reached"].all()  # its digital twin would feel nothing
    assert points["is_limit"].sum() == 1
    assert_evaluate_agrees(run, points)
