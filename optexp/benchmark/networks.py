"""Whole networks of Table 1's shape: training steps and inference."""

import shlex
import subprocess

import keras
import numpy as np
import pandas as pd
import tensorflow as tf

from optexp.benchmark.listing1 import Listing1Conv2D
from optexp.benchmark.timing import Turn, medians_ms, timed
from optexp.config.composer import Composer
from optexp.data.loading import load_dataset
from optexp.data.settings import Data
from optexp.experiment.network import build_network
from optexp.experiment.recipe import make_optimizer, make_step
from optexp.experiment.schema import Config
from optexp.experiment.settings import Train
from optexp.layers.freezing import freeze

DIGITAL, ROW_8, LISTING_1 = "row 1 (digital)", "row 8", "row 8 as the paper's Listing 1"
CORE = {DIGITAL: "layer1=digital layer2=digital", ROW_8: ""}
PATHS = CORE | {
    "row 2": "layer1=real_bias layer2=sru_bias",
    "row 3": "layer1=real_bias layer2=sru",
    "row 4": "layer1=real_bias layer2=relu",
    "row 5": "layer1=real_bias layer2=relu_bias",
    "4-bit phase": "optical.slm.bits=4",
    "binary phase": "optical/slm=binary_phase",
    "binary amplitude": "optical/slm=binary_amplitude",
    "Fourier weights": "optical.weight_domain=fourier",
    "lcos_8bit and lab, point pixels": "optical/slm=lcos_8bit optical/noise=lab optical.pixels=point",
    "lcos_8bit and lab, square pixels": "optical/slm=lcos_8bit optical/noise=lab",
    "one_panel": "optical=one_panel",
    "one_panel and lab": "optical=one_panel optical/noise=lab",
    "intensity sum": "optical.channel_sum=intensity",
}


def training_steps(cases: dict[str, str], rounds: int, peer: str | None) -> pd.DataFrame:
    """Each case's step, beside the paper's Listing 1 and any peer."""
    models = {name: _network(overrides) for name, overrides in cases.items()} | {LISTING_1: _listing_1()}
    turns = {name: _training_turn(model) for name, model in models.items()}
    if peer:
        turns["peer"] = lambda: [float(subprocess.check_output(shlex.split(peer)).split()[-1])]
    times_ms = pd.Series(medians_ms(turns, rounds))
    return pd.DataFrame(
        {
            "training step, batch 128": times_ms.index,
            "ms": times_ms.map("{:.1f}".format),
            "÷ row 1": (times_ms / times_ms[DIGITAL]).map("{:.2f}".format),
            "÷ row 8": (times_ms / times_ms[ROW_8]).map("{:.2f}".format),
        }
    )


def inference(batch: int, rounds: int) -> pd.DataFrame:
    """A forward pass, frozen and not."""
    models = {name: _network(overrides) for name, overrides in CORE.items()}
    models |= {"row 8, frozen": freeze(models[ROW_8]), LISTING_1: _listing_1()}
    times_ms = pd.Series(medians_ms({name: _inference_turn(model, batch) for name, model in models.items()}, rounds))
    return pd.DataFrame(
        {
            f"inference, batch {batch}": times_ms.index,
            "ms": times_ms.map("{:.2f}".format),
            "÷ row 1": (times_ms / times_ms[DIGITAL]).map("{:.2f}".format),
        }
    )


def config_of(overrides: str) -> Config:
    """As `optexp train` would compose it."""
    composer = Composer()
    (edits,) = composer.expand(overrides.split())
    return composer.compose(edits)


def _network(overrides: str) -> keras.Model:
    return build_network(config_of(overrides), load_dataset(Data()).preprocessing)


def _listing_1() -> keras.Model:
    convolutions = [Listing1Conv2D(32, (3, 3), "phase", "sru", use_bias) for use_bias in (False, True)]
    head = [type(layer).from_config(layer.get_config()) for layer in _network("").layers[2:]]
    return keras.Sequential([keras.Input((28, 28, 1)), *convolutions, *head])


def _batch(size: int) -> tuple[tf.Tensor, tf.Tensor]:
    dataset = load_dataset(Data())
    images, labels = dataset.train.take(slice(size))
    return tf.constant(dataset.preprocessing.amplitudes(images)), tf.constant(labels, tf.int64)


def _training_turn(model: keras.Model) -> Turn:
    recipe = Train()
    step, batch = make_step(model, recipe, make_optimizer(model, recipe, total_steps=1)), _batch(recipe.batch_size)
    shares = tf.constant(np.full(recipe.batch_size, 1 / recipe.batch_size, np.float32))
    return timed(lambda: float(step(*batch, shares)[0]))


def _inference_turn(model: keras.Model, batch: int) -> Turn:
    forward, (images, _) = tf.function(lambda images: model(images), autograph=False), _batch(batch)
    return timed(lambda: forward(images).numpy())
