"""Replay: from the exported files alone, through a plain NumPy 4f bench, to the model's predictions."""

import json

import numpy as np
import pytest
import slow_model
from PIL import Image
from scipy.special import softmax

from optexp.config.composer import Composer
from optexp.data.loading import load_dataset
from optexp.experiment.network import build_network
from optexp.rig.export import export_run
from optexp.rig.export_options import ExportOptions
from optexp.runs.loaded import LoadedRun
from optexp.support.errors import BadInput

COMPOSER = Composer()
BASE = "optical.filters=2 model.dense_units=16 data.train_size=64 data.val_size=8 optical.slm.resolution_px=[80,70]"


def subject(overrides):
    config = COMPOSER.compose(COMPOSER.expand(f"{BASE} {overrides}".split())[0])
    dataset = load_dataset(config.data)
    model = build_network(config, dataset.preprocessing)
    for layer in model.layers[:2]:
        if layer.bias is not None:
            layer.bias.assign(np.linspace(0.1, 0.3, layer.bias.shape[0]))
    return LoadedRun(config, dataset, model)


def export(run, out, **options):
    notes = export_run(run, "id", ExportOptions(**options), out)
    return json.loads((out / "manifest.json").read_text()), notes


def codes(out, frame):
    return np.asarray(Image.open(out / frame["file"]))


def transmission(out, layer, flip):
    slm, (left, top), (width, height) = layer["slm"], layer["panel"]["corner_px"], layer["panel"]["size_px"]
    shape = (*layer["grid"], layer["channels"], layer["filters"] * (1 + layer["differential"]))
    amplitude, phase = np.ones(shape), np.zeros(shape)
    for frame in layer["frames"]:
        window = codes(out, frame)[top : top + height : slm["macro_pixel"], left : left + width : slm["macro_pixel"]]
        levels = layer["levels"][frame["part"]]
        level = np.searchsorted(levels["code"], np.fft.ifftshift(window[::-1, ::-1] if flip == "both" else window))
        amplitude[..., frame["channel"], frame["filter"]] *= np.take(levels["amplitude"], level)
        if frame["part"] == "phase":
            phase[..., frame["channel"], frame["filter"]] = np.take(levels["phase_rad"], level)
    crosstalk = slm["crosstalk_px"] / slm["macro_pixel"]
    return slow_model.on_panel(amplitude, phase, crosstalk, slm["fill_factor"], slm["zero_order"])


def replay(out, manifest, images):
    weights, light = np.load(out / "weights.npz"), images / manifest["input"]["full_scale"]
    for layer in manifest["layers"]:
        if layer["type"] == "electronic":
            windows = np.lib.stride_tricks.sliding_window_view(light, layer["kernel_size"], axis=(1, 2))
            light = np.einsum("nyxcab,abcf->nyxf", windows, weights[f"{layer['name']}/kernel"])
            light = (light + weights[f"{layer['name']}/bias"]).clip(0)
            continue
        shown, bias = transmission(out, layer, manifest["options"]["flip"]), np.array(layer["bias"])
        if layer["bias_mode"] == "dc":
            shown[0, 0] *= 1 - bias
        fourier_plane = np.fft.fft2(light, layer["grid"], axes=(1, 2), norm="ortho")[..., None] * shown
        camera = layer["gain"] * np.fft.fft2(fourier_plane, axes=(1, 2), norm="ortho")
        read_out = (layer[key] for key in ("activation", "channel_sum", "differential"))
        fields = camera[:, layer["camera_rows"]][:, :, layer["camera_columns"]]
        light = slow_model.detected(fields, layer["bias_mode"], bias, *read_out)
    count, height, width, maps = light.shape
    features = light.reshape(count, height // 2, 2, width // 2, 2, maps).max(axis=(2, 4)).reshape(count, -1)
    hidden = (features @ weights["dense/kernel"] + weights["dense/bias"]).clip(0)
    return softmax(hidden @ weights["classes/kernel"] + weights["classes/bias"], axis=1)


@pytest.mark.parametrize(
    ("overrides", "options"),
    [
        *(
            (f"optical/slm={mode} optical.channel_sum={channel_sum} {bits}", {})
            for mode, bits in [
                *((mode, "optical.slm.bits=4") for mode in ("phase", "real", "amplitude", "complex")),
                *((mode, "") for mode in ("binary_phase", "binary_amplitude")),
            ]
            for channel_sum in ("coherent", "intensity")
        ),
        ("optical/slm=lcos_8bit optical.slm.macro_pixel=2 layer2.bias=dc", {"flip": "both", "centre": (42, 33)}),
        ("optical.slm.bits=10 optical.slm.phase_range_rad=7 optical.differential=true layer1.kernel_size=[3,5]", {}),
        ("layer1=digital layer2.slm.bits=3 layer2.strides=2 layer2.grid=29", {"image_format": "bmp", "flip": "both"}),
    ],
)
def test_replay(tmp_path, overrides, options):
    run = subject(overrides)
    manifest, _ = export(run, tmp_path, **options)
    images = run.dataset.validation.images
    replayed, expected = (
        np.log(p) for p in (replay(tmp_path, manifest, images), run.classifier().probabilities(images))
    )
    slow_model.assert_close(replayed - replayed.mean(), expected - expected.mean(), 1e-3)


def test_an_unquantised_run_reports_the_accuracy_of_what_was_written(tmp_path):
    run = subject("data.val_size=100")
    manifest, notes = export(run, tmp_path, bits=1)
    images, labels = run.dataset.validation
    assert manifest["val_accuracy"] == (replay(tmp_path, manifest, images).argmax(axis=1) == labels).mean()
    assert "quantised to 1 bits" in notes


def test_phases_are_added_and_wrapped_before_the_table(tmp_path):
    (tmp_path / "t.csv").write_text("0,0\n300,1\n1023,6.28\n")
    Image.fromarray(np.full((70, 80), 50, np.uint8)).save(tmp_path / "flat.bmp")
    run = subject(f"optical.slm.lut={tmp_path}/t.csv optical.slm.lut_phase_unit=rad")
    steering = {"carrier": (0.125, 0), "flatness": tmp_path / "flat.bmp", "flatness_2pi": 200, "phase_sign": -1}

    def phasors(name, **options):
        frame = codes(tmp_path / name, export(run, tmp_path / name, **options)[0]["layers"][0]["frames"][0])
        assert frame.shape == (70, 80)
        assert 255 < frame.max() <= 1023
        return np.exp(1j * np.interp(frame[20:50, 25:55], [0, 300, 1023], [0, 1, 6.28]))

    added = np.exp(2j * np.pi * (0.125 * np.arange(-15, 15) + 0.25))
    slow_model.assert_close(phasors("steered", **steering), phasors("plain").conj() * added, 0.02)


def test_demands_and_alignment_images(tmp_path):
    run = subject("optical.slm.bits=8 optical.slm.pitch_um=8 optical.slm.frame_rate_hz=60 optical.slm.macro_pixel=2")
    manifest, notes = export(run, tmp_path, wavelength_nm=633, focal_length_mm=200)
    assert manifest["layers"][0]["input_pitch_um"] == pytest.approx([1e6 * 633e-9 * 0.2 / (30 * 16e-6)] * 2)
    assert manifest["images_per_second"] == pytest.approx(60 / 4)
    assert "layer1 needs only one panel and a camera" in notes
    assert "layer2 needs a combiner" in notes
    first, second = (np.load(tmp_path / f"alignment/layer{n}/image0/values.npz") for n in (1, 2))
    slow_model.assert_close(first["camera"][0, ::-1, ::-1], second["input"])


@pytest.mark.parametrize(
    ("overrides", "options", "cause"),
    [
        ("optical.slm.macro_pixel=3", {}, "does not fit"),
        ("", {"centre": (5, 5)}, "does not fit"),
        ("optical.slm.bits=10", {"image_format": "bmp"}, "BMP"),
        ("optical/slm=dmd", {"carrier": (0.1, 0)}, "phase or complex"),
        ("", {"wavelength_nm": 633, "focal_length_mm": 100}, "pitch"),
    ],
)
def test_refusals_write_nothing(tmp_path, overrides, options, cause):
    with pytest.raises(BadInput, match=cause):
        export(subject(overrides), tmp_path, **options)
    assert not list(tmp_path.iterdir())


def test_the_command_overwrites_only_when_asked(trained, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "--overwrite" in trained("export", "last", "--out", tmp_path, status=2)
    trained("export", "last", "--out", tmp_path, "--overwrite")
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert len(list(tmp_path.glob("frames/layer2/*.png"))) == 16
