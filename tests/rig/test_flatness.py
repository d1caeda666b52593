"""Flatness maps: reading them, and what they do to the frames and to the accuracy."""

import numpy as np
import pytest
from continuous_bench import relative_rms
from rig.exports import PANEL, codes, export, replayed_output, saved_map, untrained

from optexp.rig.flatness import read_flatness
from optexp.support.errors import BadInput

Y, X = np.mgrid[:70, :80]
SANTEC = "Y/X,0,1,2\n0,10,20,30\n1,40,50,1000\n"


@pytest.mark.parametrize(
    "text",
    [
        SANTEC,
        "\ufeff" + SANTEC.replace("\n", "\r\n"),
        "Wavefront correction, 532 nm\n\n" + SANTEC.replace(",", ";").replace("20", "20,0") + ";;;\n",
        SANTEC.replace("Y/X", "").replace(",", "\t"),
        "10,20,30,\n40,50,1000,\n",
        "  10   20   30\n  40   50 1000\n",
    ],
)
def test_a_csv_as_people_save_it(tmp_path, text):
    (tmp_path / "map.csv").write_bytes(text.encode())
    assert (read_flatness(tmp_path / "map.csv", 1024, (3, 2)) * 1024).tolist() == [[10, 20, 30], [40, 50, 1000]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SANTEC.replace("50", ""), "line 3, cell 3"),
        (SANTEC.replace(",1000", ""), "line 3, cell 4"),
        (SANTEC.replace("0,1,2", "2,1,0"), "must count"),
        (SANTEC + "2,1,1,1\n", "3×3 pixels, but the panel has 3×2"),
        (SANTEC.replace("1000", '"1,000"'), "thousands"),
        ("nothing here", "no rows"),
    ],
)
def test_a_bad_csv_is_refused(tmp_path, text, cause):
    (tmp_path / "map.csv").write_text(text)
    with pytest.raises(BadInput, match=cause):
        read_flatness(tmp_path / "map.csv", 1024, (3, 2))


def test_a_map_must_wrap_at_its_own_level_for_2pi(tmp_path):
    wrapped = saved_map(tmp_path / "wrapped.bmp", (9 * X + 2 * Y) % 256)
    with pytest.raises(BadInput, match="wraps at 256"):
        read_flatness(wrapped, 218, (80, 70))
    assert read_flatness(wrapped, 255, (80, 70)).max() == 1
    assert read_flatness(saved_map(tmp_path / "unwrapped.bmp", 3 * X), 218, (80, 70)).max() == 237 / 218


@pytest.mark.parametrize(("last_rad", "phase_sign"), [(-6.277, 1), (6.277, -1)])
def test_a_map_is_added_in_the_grey_direction(tmp_path, last_rad, phase_sign):
    (tmp_path / "table.csv").write_text(f"0,0\n1023,{last_rad}\n")
    run = untrained(f"layer2=none layer1.slm.lut={tmp_path}/table.csv layer1.slm.lut_phase_unit=rad")
    grey = (9 * X + 2 * Y) % 256
    frames = []
    for name, options in (
        ("plain", {}),
        ("flat", {"flatness": saved_map(tmp_path / "map.bmp", grey), "flatness_2pi": 256}),
    ):
        manifest, _ = export(run, tmp_path / name, phase_sign=phase_sign, flip="vertical", **options)
        frames.append(codes(tmp_path / name, manifest["layers"][0]["frames"][0]))
    left_over_turns = (frames[1] - frames[0]) / 1024 - grey / 256
    assert abs(np.exp(2j * np.pi * left_over_turns[29:43, 33:47]).mean()) > 0.9999
    assert relative_rms(*replayed_output(tmp_path / "flat", manifest, manifest["layers"][0])) < 0.035


def test_a_filter_keeps_the_crosstalk_that_it_was_trained_with(tmp_path):
    run = untrained(f"layer2=none layer1/slm=lcos_8bit {PANEL} layer1.slm.crosstalk_px=0.5")
    own = run.light(run.dataset.validation.images[:1])["layer1"][1][0]
    maps = {"uniform": np.full(X.shape, 128), "tilted": 2 * X + Y, "steep": (40 * X + 25 * Y) % 256}
    errors = {}
    for name, grey in maps.items():
        manifest, _ = export(run, tmp_path / name, flatness=saved_map(tmp_path / "map.bmp", grey), flatness_2pi=256)
        replayed, claimed = replayed_output(tmp_path / name, manifest, manifest["layers"][0])
        assert relative_rms(replayed, claimed) < 0.035
        errors[name] = relative_rms(claimed, own)
    assert errors["uniform"] < 1e-6
    assert errors["tilted"] < 0.05 < errors["steep"]
