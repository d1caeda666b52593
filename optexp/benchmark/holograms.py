"""Fitting one full-size hologram."""

import statistics
import time

import keras
import numpy as np
import pandas as pd

from optexp.benchmark.networks import config_of
from optexp.data.loading import load_dataset
from optexp.experiment.network import build_network
from optexp.experiment.tap import sample_batches
from optexp.layers.hologram import fit_holograms

# Eleven filters on 32 channels fill one frame, and this lens makes P 1000.3.
CASE = "layer1=digital layer2=one_panel layer2.filters=11 layer2.activation=real rig.f1_mm=205.78 rig.f2_mm=102.89"
STEPS = (50, 100, 200)


def fit_times(rounds: int) -> pd.DataFrame:
    """With each fit's rms difference from `Conv2D`, on other images than those that sized it."""
    lines = []
    for steps in STEPS:
        config = config_of(f"{CASE} layer2.hologram.steps={steps}")
        dataset = load_dataset(config.data)
        twin = keras.Sequential(
            [keras.Input(dataset.preprocessing.image_shape), *build_network(config, dataset.preprocessing).layers[:2]]
        )
        sizing, checking = sample_batches(config, dataset, 2, size=128)
        times_s = []
        for _ in range(rounds):
            start = time.perf_counter()
            fitted = fit_holograms(twin, sizing)
            times_s.append(time.perf_counter() - start)
        error = np.linalg.norm(fitted(checking) - twin(checking)) / np.linalg.norm(twin(checking))
        lines.append([str(steps), f"{statistics.median(times_s):.1f}", f"{error:.1%}"])
    return pd.DataFrame(lines, columns=["steps, one 1000×1000 hologram", "s", "error"])
