"""Small networks, their exports, and the manual's recipes exactly as they are printed."""

import json
import re
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import tensorflow as tf
from networks import train
from PIL import Image

from optexp.config.composer import Composer
from optexp.data.loading import load_dataset
from optexp.experiment.evaluation import with_holograms
from optexp.experiment.network import build_network
from optexp.experiment.tap import sample_batches, tap
from optexp.layers.walking import optical_layers
from optexp.rig.export import export_run
from optexp.rig.export_options import ExportOptions
from optexp.runs.loaded import LoadedRun

COMPOSER = Composer()
TINY = "layers.filters=2 data.image_size=12 data.train_size=64 data.val_size=8"
LEARNS = "layers.filters=4 data.train_size=3200 data.val_size=100 train=tuned train.epochs=1"
PANEL = "optical.slm.resolution_px=[80,70]"

_names = {}
_manual = (Path(__file__).parents[2] / "docs/export.md").read_text(encoding="utf-8")
for _block in re.findall("```python\n(.*?)```", _manual, re.DOTALL):
    exec(_block, _names)
MANUAL = SimpleNamespace(**_names)
_dataset = cache(load_dataset)


def config_of(*overrides):
    """Of two overrides with one key, the later counts."""
    words = {word.partition("=")[0]: word for word in " ".join(overrides).split()}
    return COMPOSER.compose(COMPOSER.expand(list(words.values()))[0])


def untrained(overrides="", base=f"{TINY} {PANEL}"):
    """With biases, and with its exposures set."""
    config = config_of(base, overrides)
    dataset = _dataset(config.data)
    model = build_network(config, dataset.preprocessing)
    for name in config.layers:
        if (bias := model.get_layer(name).bias) is not None:
            bias.assign(np.linspace(0.1, 0.3, bias.shape[0]))
    if any(layer.exposures for layer in optical_layers(model)):
        list(tap(model, next(sample_batches(config, dataset, 1)), learning=config.layers))
    return LoadedRun(config, dataset, with_holograms(model, config, dataset))


def learned(overrides):
    config = config_of(TINY, LEARNS, "train.batch_size=32", overrides)
    dataset = _dataset(config.data)
    model = build_network(config, dataset.preprocessing)
    train(model, config, dataset, lambda *_: None)
    return LoadedRun(config, dataset, model)


def export(run, out, **options):
    tf.config.run_functions_eagerly(True)  # tracing a graph for one small batch would take most of the time
    try:
        notes = export_run(run, "id", ExportOptions(**options), out)
    finally:
        tf.config.run_functions_eagerly(False)
    return json.loads((out / "manifest.json").read_text()), notes


def codes(out, frame):
    return MANUAL.read_codes(out / frame["file"])


def accuracy(run, probabilities):
    return (probabilities.argmax(axis=1) == run.dataset.validation.labels).mean()


def saved_map(path, grey):
    Image.fromarray(np.asarray(grey).round().astype(np.uint8)).save(path)
    return path


def replayed_output(out, manifest, layer, square=True):
    """What the manual makes of the first alignment image, and the output that the export expects."""
    values = np.load(out / f"alignment/{layer['name']}/image0/values.npz")
    already_shown = layer | {"input_bits": None}
    return MANUAL.simulated(out, manifest, already_shown, values["input"][None], square)[0], values["output"]
