"""No setting is silently ignored: each one in the schema must change something where it applies."""

from functools import cache

import numpy as np
import pytest
import tensorflow as tf
from networks import train

from optexp.config.composer import Composer
from optexp.data.loading import load_dataset
from optexp.experiment.network import build_network

BASE = "layer2=none layer1.filters=2 data=custom train.batch_size=8"
TABLE = "layer1.slm.lut={folder}/a.csv layer1.slm.lut_phase_unit=rad"
# key: (a new value, what else it needs in order to apply)
LAYER = {
    **dict.fromkeys(["noise.phase_error_rad", "noise.amplitude_error", "noise.phase_gain_error"], "0.2"),
    **dict.fromkeys(["noise.channel_phase_rad", "noise.shift_px", "noise.defocus_rad", "noise.flicker_rad"], "0.2"),
    **dict.fromkeys(["noise.speckle", "slm.crosstalk_px", "slm.zero_order"], "0.3"),
    **dict.fromkeys(["noise.photons", "noise.camera_bits", "slm.bits", "slm.input_bits", "slm.phase_range_rad"], "3"),
    **dict.fromkeys(["filters", "strides", "gain"], "3"),
    "noise.speckle_grain_px": "3 layer1.noise.speckle=0.3",
    "noise.read_noise_e": "3 layer1.noise.photons=50",
    "slm.mode": "real",
    "slm.lut": "{folder}/b.csv " + TABLE,
    "slm.lut_phase_unit": "pi " + TABLE,
    "slm.macro_pixel": "2 layer1.slm.crosstalk_px=0.5",
    "slm.fill_factor": "0.5 layer1.gain=1",
    "type": "digital layer1=digital layer1.type=optical layer1.slm.mode=complex",
    "kernel_size": "2",
    "padding": "same",
    "activation": "magnitude",
    "bias": "additive",
    "channel_sum": "intensity",
    "differential": "true",
    "grid": "12",
    "weight_domain": "fourier",
    "pool": "max",
    "pixels": "square",
    "noise.crosstalk_error": "0.3 layer1.slm.crosstalk_px=0.5",
    "noise.aberration_rad": "0.3",
    "noise.beam_falloff": "0.3",
    "norm": "batch",
    "rectifier": "relu layer1.activation=real",
    "trainable": "false",
}
OTHERS = {
    **dict.fromkeys(["seed", "data.split_seed", "train.jitter_px"], "1"),
    **dict.fromkeys(["data.train_size", "data.holdout", "data.image_size", "model.dense_units"], "5"),
    **dict.fromkeys(["train.epochs", "train.batch_size", "data.val_size"], "3"),
    **dict.fromkeys(["train.learning_rate", "train.start_rms", "train.label_smoothing", "data.test_share"], "0.4"),
    **dict.fromkeys(["train.feature_dropout", "train.dense_dropout"], "0.1"),
    "data.path": "{folder}/b.npz",
    "data.full_scale": "2",
    "data.encoding": "intensity",
    "model.pooling": "average",
    "model.head": "global_average",
    "train.flip": "true",
    "train.weight_decay": "0.1",
    "train.optimizer": "adam",
    "train.schedule": "cosine",
    "train.kernel_initializer": "he_normal",
}
CHANGES = {f"layer1.{key}": change for key, change in LAYER.items()} | OTHERS
TESTED_ELSEWHERE = {
    *("rig", "layer1.layout", "layer1.noise.scale_error", "layer1.noise.rotation_rad"),  # layers/test_hologram.py
    *(f"layer1.hologram.{name}" for name in ("fill", "light_share", "steps")),  # the same
    "devices",  # test_cli.py
    "data.name",  # data/test_loading.py
    *(
        f"layer1.slm.{name}" for name in ("resolution_px", "pitch_um", "frame_rate_hz", "frame_bits")
    ),  # rig/test_export.py
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("settings"), np.random.default_rng(0)
    for name in "ab":
        np.savez(folder / f"{name}.npz", x=random.random((20, 6, 6, 2)), y=np.arange(20) % 2)
        (folder / f"{name}.csv").write_text(f"0,0\n255,{3 + random.random()}\n")
    return folder


COMPOSER = Composer()


@pytest.fixture(scope="module", autouse=True)
def without_tracing():
    """For three steps, that would take most of the time."""
    tf.config.run_functions_eagerly(True)
    yield
    tf.config.run_functions_eagerly(False)


@cache
def trained_outputs(overrides, folder):
    (edits,) = COMPOSER.expand(f"{BASE} data.path={{folder}}/a.npz {overrides}".format(folder=folder).split())
    config = COMPOSER.compose(edits)
    dataset = load_dataset(config.data)
    model = build_network(config, dataset.preprocessing)
    train(model, config, dataset, lambda step, metrics: None)
    return type(model.layers[0]), np.asarray(model(dataset.preprocessing.amplitudes(dataset.validation.images)))


def test_every_setting_has_a_case():
    assert COMPOSER.compose(COMPOSER.expand(["layer2=none"])[0]).dotted().keys() == CHANGES.keys() | TESTED_ELSEWHERE


@pytest.mark.parametrize("key", CHANGES)
def test_setting_changes_the_trained_network(key, folder):
    value, _, context = CHANGES[key].partition(" ")
    kind, before = trained_outputs(context, folder)
    new_kind, after = trained_outputs(f"{context} {key}={value}", folder)
    assert kind != new_kind or before.shape != after.shape or np.abs(before - after).max() > 1e-5
