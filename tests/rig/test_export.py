"""From the exported files alone, by the manual's recipe, to what export claims."""

import json
from functools import cache

import numpy as np
import pytest
import slow_model
from continuous_bench import relative_rms
from rig.exports import MANUAL, PANEL, TINY, accuracy, export, learned, replayed_output, untrained

from optexp.rig.export_options import ExportOptions
from optexp.rig.hardware import on_real_panels
from optexp.rig.replays import norms
from optexp.support.errors import BadInput

DEEP = (
    "layer3=real_bias layer2=digital layers.padding=same layers.norm=batch layers.activation=relu layer1.pool=max "
    "layer2.strides=2 layer3.pool=average model.pooling=none model.head=global_average layer1/slm=complex"
)


def assert_same_scores(probabilities, expected, tolerance):
    scores, expected_scores = (np.log(p) - np.log(p).mean() for p in (probabilities, expected))
    slow_model.assert_close(scores, expected_scores, tolerance)


@pytest.mark.parametrize(
    ("overrides", "options"),
    [
        (
            "layer1/slm=real layer2/slm=complex optical.slm.bits=4 layer2.channel_sum=intensity "
            "layer1.activation=real layer1.bias=attenuator layer1.kernel_size=[3,5]",
            {"image_format": "bmp", "flip": "horizontal"},
        ),
        (
            "layer1/slm=binary_phase layer2/slm=lcos_8bit layer2.pixels=point layer2.slm.macro_pixel=2 layer2.bias=dc "
            "layer2.differential=true layer2.strides=2 layer2.grid=13 data.encoding=intensity",
            {"flip": "both", "centre": (42, 33), "image_format": "csv"},
        ),
    ],
)
def test_the_plain_replay_gives_a_point_runs_own_outputs(tmp_path, overrides, options):
    run = untrained(overrides)
    manifest, _ = export(run, tmp_path, **options)
    images = run.dataset.validation.images
    assert_same_scores(MANUAL.replay(tmp_path, images, square=False), run.classifier().probabilities(images), 1e-3)
    assert all(relative_rms(*replayed_output(tmp_path, manifest, layer)) < 0.035 for layer in manifest["layers"])
    assert relative_rms(*replayed_output(tmp_path, manifest, manifest["layers"][0], square=False)) > 0.07


def test_the_manuals_recipe_gives_the_printed_accuracies_on_lcos_8bit(tmp_path):
    run = learned(f"optical/slm=lcos_8bit {PANEL}")
    manifest, notes = export(run, tmp_path)
    images = run.dataset.validation.images
    assert manifest["version"] == 2
    assert manifest["val_accuracy"] == run.classifier().accuracy(run.dataset.validation) > 0.6
    assert accuracy(run, MANUAL.replay(tmp_path, images)) == pytest.approx(manifest["val_accuracy"], abs=0.011)
    assert accuracy(run, MANUAL.replay(tmp_path, images, square=False)) == manifest["point_accuracy"]
    assert all(f"{manifest[key]:.4f}" in notes for key in ("val_accuracy", "point_accuracy"))


def test_a_deep_network_on_ideal_optics_replays_to_the_same_predictions(tmp_path):
    run = untrained(DEEP)
    for norm in norms(run):
        norm.set_weights(
            np.random.default_rng(0).uniform([[0.5], [0.2], [-0.1], [0.1]], [[2], [0.5], [0.1], [1]], (4, 2))
        )
    manifest, notes = export(run, tmp_path, bits=16)
    assert [layer["type"] for layer in manifest["layers"]] == ["optical", "electronic", "optical"]
    assert "quantised to 16 bits" in notes
    images = run.dataset.validation.images
    assert_same_scores(MANUAL.replay(tmp_path, images, square=False), run.classifier().probabilities(images), 1e-3)
    on_square_pixels = on_real_panels(run, ExportOptions(bits=16)).model(images / 255).numpy()
    assert_same_scores(MANUAL.replay(tmp_path, images), on_square_pixels, 0.01)


def test_the_statistics_are_those_of_the_device_that_was_scored(tmp_path):
    run = untrained("layer2=none layer1/slm=lcos_8bit layer1/noise=harsh layer1.norm=batch")
    norm = run.model.get_layer("layer1_norm")
    means = []
    for device in (0, 1):
        run.classifier().select_device(device)
        means.append(norm.moving_mean.numpy())
    manifest, notes = export(run, tmp_path)
    written = np.load(tmp_path / "weights.npz")["layer1_norm/moving_mean"]
    assert relative_rms(written, means[0]) < 1e-6 < 0.01 < relative_rms(written, means[1])
    assert "on one device" in notes
    assert relative_rms(*replayed_output(tmp_path, manifest, manifest["layers"][0])) < 0.035


def test_demands_and_alignment_images(tmp_path):
    run = untrained("optical.slm.bits=8 optical.slm.macro_pixel=2 layer1.slm.input_bits=1")
    lenses = {"wavelength_nm": 633, "focal_length_mm": 200, "pitch_um": 8, "input_panel_mm": (7, 7)}
    manifest, notes = export(run, tmp_path, frame_rate_hz=60, **lenses)
    layer = manifest["layers"][0]
    assert layer["input_pitch_um"] == pytest.approx([1e6 * 633e-9 * 0.2 / (14 * 16e-6)] * 2)
    assert "take 6.78×6.78 mm" in notes
    assert manifest["images_per_second"] == pytest.approx(60 / 4)
    assert "layer1 needs only one panel and a camera" in notes
    assert "layer2 needs a combiner" in notes
    first, second = (np.load(tmp_path / f"alignment/layer{n}/image0/values.npz") for n in (1, 2))
    slow_model.assert_close(first["camera"][0, ::-1, ::-1], second["input"])
    image = run.dataset.validation.images[:1] / 255
    assert len(np.unique(first["input"])) == 2
    slow_model.assert_close(first["input"], MANUAL.shown_input(layer, image)[0])
    assert relative_rms(MANUAL.simulated(tmp_path, manifest, layer, image, True)[0], second["input"]) < 0.035


@cache
def one_layer(overrides):
    return untrained(f"layer2=none {overrides}", TINY)


LENSES = {"wavelength_nm": 633, "focal_length_mm": 200}
ON_A_RIG = "rig=example optical/slm=lcos_8bit optical.slm.macro_pixel=64"


@pytest.mark.parametrize(
    ("overrides", "options", "cause"),
    [
        ("optical.slm.macro_pixel=6", {"resolution": (80, 70)}, "does not fit.*macro_pixel=5"),
        ("optical.slm.fill_factor=0.95 optical.slm.zero_order=0.1", {}, "make light"),
        ("", {"centre": (5, 5)}, "does not fit"),
        ("optical.slm.bits=10", {"image_format": "bmp"}, "BMP.*csv"),
        ("optical.slm.bits=10", {"frame_bits": 8}, "need codes of 10 bits"),
        ("optical/slm=dmd", {"carrier": (0.1, 0)}, "phase or complex"),
        ("optical/slm=dmd", {"bits": 4}, "has its levels"),
        ("", {"carrier": (0.5, 0.5)}, "zero order.*macro_pixel=2"),
        ("optical.slm.macro_pixel=4", {"carrier": (0.1, 0)}, "zero order.*--carrier 0.197 0"),
        ("", LENSES, "pitch"),
        ("", {"wavelength_nm": 633}, "go together"),
        ("", {"input_panel_mm": (5, 5)}, "needs --wavelength-nm"),
        ("optical/slm=lcos_8bit", LENSES, "13.6×13.6 mm.*8.64 mm.*--focal-length-mm 127.3 .*macro_pixel=2"),
        (ON_A_RIG, {"wavelength_nm": 633}, "contradicts"),
        (ON_A_RIG, {"pitch_um": 12.5}, "contradicts"),
    ],
)
def test_refusals_write_nothing(tmp_path, overrides, options, cause):
    with pytest.raises(BadInput, match=cause):
        export(one_layer(overrides), tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())


def test_the_command_overwrites_only_when_asked(trained, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "bench.png").write_text("an earlier export's")
    (tmp_path / "manifest.json").write_text(json.dumps({"rig": {"drawing": "bench.png"}}))
    assert "--overwrite" in trained("export", "last", "--out", tmp_path, status=2)
    trained("export", "last", "--out", tmp_path, "--overwrite", "--resolution", 64, 48, "--format", "csv")
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert not (tmp_path / "bench.png").exists()
    assert len(list(tmp_path.glob("frames/layer2/*.csv"))) == 16
