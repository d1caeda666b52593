"""Frames that a device can show."""

import numpy as np
import pytest
from continuous_bench import relative_rms
from PIL import Image
from rig.exports import MANUAL, codes, export, replayed_output, untrained

from optexp import SLM
from optexp.rig.codes import code_tables
from optexp.rig.frame_files import write_frame


@pytest.mark.parametrize(
    ("slm", "part", "expected"),
    [
        ({"mode": "binary_amplitude"}, "amplitude", [0, 255]),
        ({"mode": "binary_phase", "frame_bits": 10}, "amplitude", [0, 1023]),
        ({"mode": "amplitude", "bits": 4}, "amplitude", range(0, 256, 17)),
        ({"mode": "phase", "bits": 4}, "phase", range(0, 256, 16)),
        ({"mode": "phase", "bits": 8, "frame_bits": 10}, "phase", range(0, 1024, 4)),
        ({"mode": "phase", "bits": 10}, "phase", range(1024)),
        ({"mode": "phase", "bits": 2, "phase_range_rad": 3}, "phase", [0, 85, 170, 255]),
        ({"mode": "phase", "bits": 2, "phase_range_rad": 7}, "phase", [0, 85, 170]),
    ],
)
def test_codes_span_the_devices_depth(slm, part, expected):
    assert code_tables(SLM(**slm), 1)[part].code.tolist() == list(expected)


def test_a_dmd_gets_0_and_255_and_rounded_codes_are_scored_as_they_are(tmp_path):
    rounded = "layer2/slm=amplitude layer2.slm.bits=2 layer2.slm.frame_bits=3 layer2.slm.input_bits=3"
    run = untrained(f"layer1/slm=dmd optical.activation=real layer1.bias=additive {rounded}")
    run.model.get_layer("layer1").bias.assign([-0.2, 0.0])
    run.model.get_layer("layer2").input_exposure.assign([0.1, 1, 1])
    manifest, _ = export(run, tmp_path)
    dmd, rounded = manifest["layers"]
    assert set(np.unique(codes(tmp_path, dmd["frames"][0]))) == {0, 255}
    assert rounded["levels"]["amplitude"]["amplitude"] == pytest.approx([0, 2 / 7, 5 / 7, 1])
    assert relative_rms(*replayed_output(tmp_path, manifest, rounded)) < 1e-4
    signed = np.load(tmp_path / "alignment/layer2/image0/values.npz")["input"]
    assert signed.min() < 0
    assert relative_rms(MANUAL.shown_input(rounded, signed), signed) < 1e-6


def test_santecs_csv(tmp_path):
    write_frame(tmp_path / "frame.csv", np.array([[0, 1, 1023], [5, 6, 7]]), 10)
    assert (tmp_path / "frame.csv").read_bytes() == b"Y/X,0,1,2\r\n0,0,1,1023\r\n1,5,6,7\r\n"


@pytest.mark.parametrize(("name", "bits", "mode"), [("a.png", 10, "I;16"), ("a.bmp", 8, "L"), ("a.bmp", 1, "1")])
def test_pictures_have_the_frames_depth(tmp_path, name, bits, mode):
    frame = np.array([[0, 2**bits - 1, 1]])
    write_frame(tmp_path / name, frame, bits)
    with Image.open(tmp_path / name) as picture:
        assert picture.mode == mode
    assert (MANUAL.read_codes(tmp_path / name) == frame).all()
