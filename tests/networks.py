"""Small networks from overrides, built and trained in this process."""

from optexp.config.composer import Composer
from optexp.data.loading import load_dataset
from optexp.experiment.network import build_network
from optexp.experiment.recipe import scale_start
from optexp.experiment.training import Training

COMPOSER = Composer()


def compose(overrides, stored=None):
    (edits,) = COMPOSER.expand(overrides.split())
    return COMPOSER.compose(edits, stored)


def untrained(overrides):
    """The model, its config and its data."""
    config = compose(overrides)
    dataset = load_dataset(config.data)
    return build_network(config, dataset.preprocessing), config, dataset


def trained(overrides):
    model, config, dataset = untrained(overrides)
    train(model, config, dataset, lambda step, metrics: None)
    return model, config, dataset


def train(model, config, dataset, report):
    scale_start(model, config, dataset)
    return Training(model, config, dataset, report).finish()
