"""Electronics between the layers, whole networks, and what a run says of its optics."""

import numpy as np
import pytest
from networks import compose, trained, untrained
from slow_model import assert_close

from optexp import freeze
from optexp.experiment.checks import require_buildable, require_same_weights, require_trainable
from optexp.experiment.description import describe
from optexp.experiment.evaluation import classifier_of, device_accuracies, on_hardware
from optexp.experiment.scoring import efficiencies, score
from optexp.experiment.tap import sample_batches, tap
from optexp.support.errors import BadInput

FEW = "data.train_size=256 data.val_size=64"


@pytest.fixture(scope="module")
def deep():
    return trained(f"network=deep layers.filters=4 train.epochs=1 train.batch_size=32 {FEW}")


def moved(deep, overrides):
    model, config, dataset = deep
    new_config = compose(overrides, config)
    require_same_weights(config, new_config)
    return on_hardware(model, config, new_config, dataset), new_config, dataset


def probabilities(model, config, dataset):
    return classifier_of(model, config, dataset).probabilities(dataset.validation.images)


@pytest.mark.parametrize("overrides", ["layers=relu_bias", "layers/type=optical layer3=digital"])
def test_ideal_optics_give_the_digital_networks_outputs(deep, overrides):
    assert_close(probabilities(*moved(deep, overrides)), probabilities(*deep))


def test_the_norm_comes_after_the_pooling_and_before_the_relu(deep):
    model, config, dataset = deep
    (light,) = sample_batches(config, dataset, 1)
    inputs = {layer.name: np.asarray(values) for layer, values in tap(model, light)}
    norm = model.get_layer("layer1_norm")
    pooled = inputs["layer1_pool"].reshape(-1, 14, 2, 14, 2, 4).max(axis=(2, 4))
    standard = (pooled - norm.moving_mean.numpy()) / np.sqrt(norm.moving_variance.numpy() + norm.epsilon)
    assert inputs["layer1_pool"].min() < 0
    assert_close(inputs["layer2"], (standard * norm.gamma.numpy() + norm.beta.numpy()).clip(0))


def test_statistics_are_taken_again_on_other_hardware_and_for_each_device(deep):
    model, config, dataset = moved(deep, "layer2=relu_bias layer2/slm=phase layer2.noise.channel_phase_rad=0.5")
    (light,) = sample_batches(config, dataset, 1, size=512)
    means = []
    for device in (0, 1):
        classifier_of(model, config, dataset).select_device(device)
        norm, inputs = next(pair for pair in tap(model, light) if pair[0].name == "layer2_norm")
        assert_close(norm.moving_variance.numpy(), np.var(inputs, axis=(0, 1, 2)), 1e-3)
        means.append(norm.moving_mean.numpy())
    assert not np.allclose(*means, rtol=0.01)


def test_a_deep_optical_network_freezes(deep):
    model, _, dataset = moved(deep, "layers=relu_bias optical/slm=phase")
    images = dataset.preprocessing.amplitudes(dataset.validation.images)
    assert_close(np.asarray(freeze(model)(images)), np.asarray(model(images)), 1e-4)


def test_a_preset_keeps_a_networks_shapes_and_a_layers_own_pick_wins():
    config = compose("layer6=digital layers=phase_sru network=deep train.epochs=2")
    assert [layer.filters for layer in config.layers.values()] == [32, 64, 64, 128, 128, 128]
    assert [layer.type for layer in config.layers.values()] == [*["optical"] * 5, "digital"]
    assert (config.layer1.pool, config.layer1.norm, config.layer1.padding) == ("max", "batch", "same")
    assert (config.train.epochs, config.train.flip) == (2, True)


def test_a_held_layer_keeps_its_weights_and_its_exposure_follows_the_light():
    overrides = f"layers.filters=2 layer1.trainable=false layer1.norm=batch layer1.noise.camera_bits=12 {FEW}"
    before, after = (build(overrides)[0] for build in (untrained, trained))
    changed = {
        weight.path.removeprefix("optexp/")
        for weight, old in zip(after.weights, before.weights, strict=True)
        if not np.array_equal(weight, old)
    }
    assert {path for path in changed if "layer" in path} == {"layer1/camera_exposure", "layer2/kernel", "layer2/bias"}


def test_the_control_with_no_convolution_learns():
    control = trained("layer1=none layer2=none train=tuned data.train_size=2000 data.val_size=200")
    metrics = score(*control)
    assert metrics["val_accuracy"] > 0.7
    assert (metrics["optical_share"], metrics["frames_per_image"]) == (0, 0)


def test_a_run_says_how_much_is_optical_and_what_it_needs():
    model, config, dataset = untrained(f"layers.filters=8 layer1.slm.frame_rate_hz=60 layer2=digital {FEW}")
    optical, digital, dense = 26**2 * 9 * 8, 24**2 * 9 * 8 * 8, 12**2 * 8 * 128 + 128 * 10
    metrics = score(model, config, dataset)
    assert metrics["optical_share"] == pytest.approx(optical / (optical + digital + dense))
    assert (metrics["frames_per_image"], metrics["images_per_second"]) == (8, 60 / 8)
    assert f"72 weights beside {9 * 64 + dense:,} electronic" in " ".join(describe(config, dataset))
    assert "layer2 needs a combiner" in " ".join(describe(compose(FEW), dataset))


@pytest.mark.parametrize(
    ("overrides", "share"),
    [
        ("layer1=real", 1 / 3),
        ("layer1.slm.fill_factor=0.9", 0.81 / 3),
        ("layer1.slm.fill_factor=0.9 layer1.channel_sum=intensity", 0.81),
    ],
)
def test_efficiency_against_its_closed_form(tmp_path, overrides, share):
    """Three channels of which one is lit, and clear filters: a passive combiner passes a third of its power."""
    images = np.random.default_rng(0).random((20, 6, 6, 3)) * [1, 0, 0]
    np.savez(tmp_path / "set.npz", x=images, y=np.arange(20) % 2)
    layer = "layer2=none layer1.filters=2 layer1.kernel_size=1"
    model, config, dataset = untrained(f"{layer} {overrides} data=custom data.path={tmp_path}/set.npz")
    model.layers[0].kernel.assign(np.full((1, 1, 3, 2), 0.3))
    assert efficiencies(model, config, dataset) == {"layer1": pytest.approx(share, rel=1e-4)}


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ("optical.slm.fill_factor=0.93 optical.slm.zero_order=0.1", "make light.*square root"),
        ("optical/slm=lcos_8bit optical.slm.macro_pixel=40", "1200×1200.*macro_pixel=36"),
        ("rig=example", "pitch"),
        ("rig=example optical/slm=lcos_8bit optical.slm.macro_pixel=40", "macro_pixel=32"),
        ("rig=example optical/slm=lcos_8bit optical.slm.macro_pixel=32 layer1.activation=real", "rectifier=relu"),
        ("optical=one_panel rig.f1_mm=400 rig.f2_mm=200", r"rig.f1_mm=222\.17"),
        ("optical=one_panel rig.f2_mm=120", "whole number.*rig.f2_mm=100"),
        ("optical=one_panel rig.camera.resolution_px=[640,480]", "rig.camera.resolution_px="),
        ("optical=one_panel layer1.filters=600", "layer2.*do not fit.*rig.f1_mm="),
        ("optical=one_panel optical.hologram.fill=0.02", "hologram.fill=0.05"),
        ("optical=one_panel layer2.gain=1", "drop gain=1"),
        ("optical.hologram.steps=5", "layout=tiled"),
        ("model.head=global_average model.dense_units=5", "no hidden dense layer"),
    ],
)
def test_what_cannot_be_built_is_refused_with_its_fix(overrides, cause):
    dataset = untrained(FEW)[2]
    with pytest.raises(BadInput, match=cause):
        require_trainable(compose(overrides), dataset)


def test_signed_images_are_refused_at_one_input_bit(tmp_path):
    np.savez(tmp_path / "set.npz", x=np.random.default_rng(0).uniform(-1, 1, (20, 8, 8)), y=np.arange(20) % 2)
    with pytest.raises(BadInput, match=r"layer1.*signed"):
        require_trainable(*untrained(f"data=custom data.path={tmp_path}/set.npz layer1.slm.input_bits=1")[1:])


def test_a_stored_panel_that_makes_light_still_evaluates():
    model, config, dataset = untrained(f"layers.filters=2 optical.slm.zero_order=0.1 {FEW}")
    noisy = compose("optical.noise.photons=100", config)
    require_buildable(noisy, dataset, known=config)
    assert len(device_accuracies(on_hardware(model, config, noisy, dataset), noisy, dataset)) == 1


def test_a_digital_layer_needs_no_panel_on_a_rig():
    config = compose("layer1=digital layer2=one_panel")
    require_trainable(config, untrained(FEW)[2])
    assert compose("layers=digital", config).rig is None
