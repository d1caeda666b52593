"""Exported frames, propagated through continuous optics in physical units, give the expected camera windows."""

import numpy as np
import pytest
from continuous_bench import intensity, relative_rms
from rig.continuous_rig import ContinuousRig
from rig.exports import MANUAL, TINY, export, saved_map, untrained

from optexp.support.errors import BadInput

SMALL_DEVICES = "rig=example rig.input.resolution_px=[41,24] rig.camera.resolution_px=[120,96]"


@pytest.mark.parametrize(
    ("overrides", "options"),
    [
        ("optical.slm.macro_pixel=59", {}),
        (
            "optical.slm.macro_pixel=4 rig.f1_mm=26 rig.f2_mm=13 rig.input.sample_px=2 rig.camera.read_px=2",
            {"carrier": (0.2, -0.1), "resolution": (80, 70)},
        ),
    ],
)
def test_an_untiled_layer(tmp_path, overrides, options):
    run = untrained(f"optical/slm=lcos_8bit layer2.bias=none layer2.strides=[1,2] {SMALL_DEVICES} {overrides}", TINY)
    manifest, notes = export(run, tmp_path, wavelength_nm=532, **options)
    layer, camera = manifest["layers"][1], manifest["rig"]["camera"]
    rig, folder = ContinuousRig(tmp_path, manifest, layer, points=(6, 4, 4)), tmp_path / "alignment/layer2/image0"
    values = np.load(folder / "values.npz")
    for number, window in enumerate(layer["camera_windows"]):
        field = sum(
            rig.field(MANUAL.read_codes(folder / f"input_channel{frame['channel']:03d}.png"), [frame])
            for frame in layer["frames"]
            if frame["filter"] == number
        )
        frame = rig.camera_frame(intensity(field) * layer["gain"] ** 2 * layer["input_full_scale"])
        seen = MANUAL.read_window(frame, window, camera)
        assert relative_rms(seen, values["camera"][0, ::-1, ::-1, number]) < 0.03
        picture = MANUAL.read_codes(folder / f"camera_filter{number:03d}.png")
        assert picture.shape == (96, 120)
        assert relative_rms(seen, MANUAL.read_window(picture, window, camera) * values["camera_white"] / 255) < 0.03
    assert layer["linewidth_nm"] == pytest.approx(532 / (5 * layer["period_px"][0]))
    assert layer["field_stop_mm"] == pytest.approx([10 * 13.68e-3 * manifest["rig"]["input"]["sample_px"]] * 2)
    assert "aperture" in notes
    assert (tmp_path / manifest["rig"]["drawing"]).exists()


TILED = (
    "layer1.filters=3 layer1/slm=lcos_8bit layer1.slm.macro_pixel=6 layer1.slm.resolution_px=[80,70] "
    "layer2=one_panel layer2.filters=5 layer2.activation=real data.image_size=8 "
    "layer2.hologram.steps=30 layer2.hologram.fill=0.15 rig.f1_mm=13.2 rig.f2_mm=6.6 layer2.slm.resolution_px=[80,70] "
    "rig.input.resolution_px=[41,24] rig.camera.resolution_px=[170,150] data.train_size=64 data.val_size=8"
)


def assert_tiled_export_holds(run, out, **options):
    """By the manual's recipe, with continuous optics for a bench. Gives the layer's expected output."""
    manifest, _ = export(run, out, **options)
    layer, camera = manifest["layers"][1], manifest["rig"]["camera"]
    rig = ContinuousRig(out, manifest, layer, points=(6, 6, 3))

    def expose(layer, hologram, input_frame):
        frames = [frame for frame in layer["frames"] if frame["hologram"] == hologram]
        return rig.camera_frame(intensity(rig.field(input_frame, frames)))

    folder, suffix = out / "alignment/layer2", "_bit0" if manifest["rig"]["input"]["binary"] else ""
    values, dark = np.load(folder / "image0/values.npz"), np.load(folder / "dark/values.npz")["camera"][0]
    example = MANUAL.read_codes(folder / f"image0/input{suffix}.png")
    assert (next(MANUAL.input_frames(out, manifest, layer, values["input"]))[1] == example).all()
    frames = [
        [expose(layer, hologram, shown) for shown in (example, MANUAL.read_codes(out / layer["input_frames"]["dark"]))]
        for hologram in range(layer["holograms"])
    ]
    seen = [
        MANUAL.read_window(np.subtract(*frames[window["hologram"]]), window, camera)
        for window in layer["camera_windows"]
    ]
    assert relative_rms(np.stack(seen, 2), (values["camera"][0] - dark)[::-1, ::-1]) < 0.03
    picture = MANUAL.read_codes(folder / f"image0/camera{suffix}_hologram000.png") / 255
    between_windows = np.ix_(*rig.read_px)
    assert (
        relative_rms((frames[0][0] / values["camera_white"]).clip(0, 1)[between_windows], picture[between_windows])
        < 0.1
    )
    output = MANUAL.on_the_rig(expose, out, manifest, layer, values["input"][None])[0]
    signal = values["output"] - layer["bias"]
    assert relative_rms(output - layer["bias"], signal) < 0.03
    images = run.dataset.validation.images[:2]
    own = run.model(run.dataset.preprocessing.amplitudes(images)).numpy()
    assert MANUAL.replay(out, images, expose=expose) == pytest.approx(own, abs=0.01)
    return signal


def test_a_tiled_layer(tmp_path):
    run = untrained(TILED, base="")
    assert run.optical_stages[1].layout.holograms > 1
    own = run.light(run.dataset.validation.images[:1])["layer2"][1][0] - run.model.get_layer("layer2").bias.numpy()
    assert relative_rms(assert_tiled_export_holds(run, tmp_path / "plain"), own) < 1e-5
    rows, columns = np.mgrid[:70, :80]
    curved = saved_map(tmp_path / "map.bmp", (np.square(rows - 30) + np.square(columns - 45)) // 8 % 256)
    flattened = assert_tiled_export_holds(run, tmp_path / "flat", flatness=curved, flatness_2pi=256, phase_sign=-1)
    assert 1e-3 < relative_rms(flattened, own) < 0.15
    with pytest.raises(BadInput, match="drop --carrier"):
        export(run, tmp_path / "steered", carrier=(0.4, 0))


def test_bit_planes_through_a_hologram_that_was_fitted_without_levels(tmp_path):
    panel = "layer2/slm=real layer2.slm.pitch_um=8 layer2.filters=2 layer2.hologram.fill=0.5 layer1.slm.input_bits=1"
    run = untrained(f"{TILED} {panel} rig.input.binary=true rig.input.bits=3", base="")
    assert_tiled_export_holds(run, tmp_path, bits=5)
    assert set(np.unique(MANUAL.read_codes(tmp_path / "alignment/layer2/image0/input_bit0.png"))) == {0, 255}
