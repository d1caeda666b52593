"""A training step of `network=deep`, in optexp's loop and under Keras's own `fit`."""

import time
from itertools import chain, count

import keras
import numpy as np
import pandas as pd

from optexp.benchmark.networks import config_of
from optexp.benchmark.timing import medians_ms, timed
from optexp.data.loading import load_dataset
from optexp.experiment.network import build_network
from optexp.experiment.recipe import batches, make_optimizer, make_step

STEPS_PER_FIT = 4


def compare(rounds: int) -> pd.DataFrame:
    """On MNIST, enlarged to CIFAR-10's size. Ours includes drawing and augmenting each batch."""
    config = config_of("network=deep data.image_size=32 data.train_size=1024 data.val_size=10")
    dataset, recipe, random = load_dataset(config.data), config.train, np.random.default_rng(0)
    ours, theirs = (build_network(config, dataset.preprocessing) for _ in range(2))
    step = make_step(ours, recipe, make_optimizer(ours, recipe, total_steps=1000))
    endless = chain.from_iterable(batches(dataset, recipe, random) for _ in count())
    loss = keras.losses.CategoricalCrossentropy(label_smoothing=recipe.label_smoothing)
    theirs.compile(make_optimizer(theirs, recipe, total_steps=1000), loss, metrics=["accuracy"])
    images, labels = dataset.train.take(slice(STEPS_PER_FIT * recipe.batch_size))
    examples = dataset.preprocessing.amplitudes(images), keras.utils.to_categorical(labels, theirs.output_shape[-1])

    def fit() -> list[float]:
        starts_s: list[float] = []
        clock = keras.callbacks.LambdaCallback(
            on_train_batch_begin=lambda batch, logs: starts_s.append(time.perf_counter())
        )
        theirs.fit(*examples, batch_size=recipe.batch_size, callbacks=[clock], verbose=0)
        return list(1e3 * np.diff(starts_s)[1:])  # the first step waits for the data's pipeline

    turns = {"optexp train": timed(lambda: float(step(*next(endless))[0])), "Keras's fit": fit}
    times_ms = pd.Series(medians_ms(turns, rounds))
    return pd.DataFrame(
        {
            f"network=deep, step of {recipe.batch_size}": times_ms.index,
            "ms": times_ms.map("{:.1f}".format),
            "÷ Keras's fit": (times_ms / times_ms["Keras's fit"]).map("{:.2f}".format),
        }
    )
