"""The figures that a finished network is logged with."""

import statistics

import keras
from keras import ops

from optexp.data.dataset import Dataset
from optexp.experiment.evaluation import device_accuracies
from optexp.experiment.schema import Config
from optexp.experiment.tap import sample_batches, tap
from optexp.experiment.workload import workload_of
from optexp.layers.hologram import HologramConv2D
from optexp.layers.optical import Conv2DOptical
from optexp.numerics.arrays import BATCH_LAST, Tensor


def score(model: keras.Sequential, config: Config, dataset: Dataset) -> dict[str, float]:
    """The accuracy, with its spread where there are several devices, and what the optics do and take."""
    accuracies = device_accuracies(model, config, dataset)
    metrics = {"val_accuracy": statistics.fmean(accuracies)}
    if len(accuracies) > 1:
        metrics |= {"val_accuracy_std": statistics.stdev(accuracies), "val_accuracy_min": min(accuracies)}
    for layer in model.layers:
        if isinstance(layer, HologramConv2D):
            metrics[f"{layer.name}.light_share"] = float(ops.mean(layer.light_shares))
    metrics |= workload_of(config, dataset.preprocessing).metrics()
    return metrics | {f"{name}.efficiency": share for name, share in efficiencies(model, config, dataset).items()}


def efficiencies(model: keras.Sequential, config: Config, dataset: Dataset) -> dict[str, float]:
    """Each optical layer's share of its input light that reaches the detector, on training images."""
    (light,) = sample_batches(config, dataset, 1)
    return {
        layer.name: _efficiency(layer, inputs)
        for layer, inputs in tap(model, light)
        if isinstance(layer, Conv2DOptical)
    }


def _efficiency(layer: Conv2DOptical, light: Tensor) -> float:
    correlator = layer.correlator()
    return correlator.efficiency(ops.transpose(light, BATCH_LAST), *layer.draws(training=False))
