"""Runs that are trained in this process, in a second or two."""

from optexp.config.composer import Composer
from optexp.data.loading import load_dataset
from optexp.experiment.network import build_network
from optexp.experiment.training import train
from optexp.runs.loaded import LoadedRun

TINY = ["train=tuned", "data.image_size=12", "data.train_size=2000", "data.val_size=400", "train.learning_rate=0.02"]


def config_of(*overrides, stored=None):
    composer = Composer()
    return composer.compose(composer.expand(overrides)[0], stored)


def untrained_run(*overrides):
    config = config_of(*TINY, *overrides)
    dataset = load_dataset(config.data)
    return LoadedRun(config, dataset, build_network(config, dataset.preprocessing))


def trained_run(*overrides):
    run = untrained_run(*overrides)
    train(run.model, run.config, run.dataset, lambda step, metrics: None)
    return run


def table_overrides(folder):
    """A measured panel with a bent response, too short a stroke, and some loss."""
    (folder / "panel.csv").write_text("grey,phase,amplitude\n0,0,1\n64,1.2,0.95\n128,3.1,0.9\n255,5.4,1\n")
    return [f"optical.slm.lut={folder / 'panel.csv'}", "optical.slm.lut_phase_unit=rad"]
