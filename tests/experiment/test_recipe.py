"""Each training setting against what it is said to do."""

import keras
import numpy as np
import pytest
from networks import trained, untrained

from optexp.data.dataset import Dataset, Split
from optexp.experiment.checks import require_trainable
from optexp.experiment.evaluation import device_accuracies
from optexp.experiment.recipe import batches, make_optimizer, scale_start
from optexp.experiment.settings import Train
from optexp.experiment.tap import sample_batches, tap
from optexp.support.errors import BadInput

SMALL = "layers.filters=4 model.dense_units=16 data.train_size=256 data.val_size=200"


def shown_dots(recipe):
    """Where a dot at (4, 3) lands, for each of 2,000 images."""
    images = np.zeros((2000, 9, 9, 1), np.uint8)
    images[:, 4, 3] = 255
    split, (*_, mnist) = Split(images, np.zeros(2000, int)), untrained(SMALL)
    (batch,) = batches(Dataset(split, split, mnist.preprocessing), recipe, np.random.default_rng(0))
    assert (batch.amplitudes.sum(axis=(1, 2, 3)) == 1).all()
    return np.argwhere(batch.amplitudes[..., 0])[:, 1:]


def test_jitter_shifts_evenly_within_its_reach():
    places, counts = np.unique(shown_dots(Train(jitter_px=2, batch_size=2000)), axis=0, return_counts=True)
    assert places.tolist() == [[row, column] for row in range(2, 7) for column in range(1, 6)]
    assert np.abs(counts - 80).max() < 4 * np.sqrt(80)


def test_flip_mirrors_half_of_the_images_left_to_right():
    places, counts = np.unique(shown_dots(Train(flip=True, batch_size=2000)), axis=0, return_counts=True)
    assert places.tolist() == [[4, 3], [4, 5]]
    assert abs(counts[0] - 1000) < 4 * np.sqrt(500)


def test_the_cosine_schedule_warms_up_and_then_falls_to_zero():
    model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])
    optimizer = make_optimizer(model, Train(optimizer="adam", learning_rate=0.1, schedule="cosine"), total_steps=200)
    for step, expected in {0: 0.1 / 11, 5: 0.1 * 6 / 11, 10: 0.1, 48: 0.0904508, 105: 0.05, 200: 0}.items():
        optimizer.iterations.assign(step)
        assert float(optimizer.learning_rate) == pytest.approx(expected, abs=1e-6)


def test_weight_decay_shrinks_only_the_kernels():
    model, *_ = untrained(f"{SMALL} layer1.norm=batch")
    model.set_weights([np.ones(weight.shape) for weight in model.weights])
    optimizer = make_optimizer(model, Train(optimizer="adam", learning_rate=0.1, weight_decay=0.5), total_steps=1)
    optimizer.apply([keras.ops.zeros(weight.shape) for weight in model.trainable_weights])
    for weight in model.weights:
        assert weight.numpy() == pytest.approx(0.95 if weight.name == "kernel" else 1)


@pytest.mark.parametrize("layers", ["", "layer1=digital layer2=relu layer1.pool=max", "optical/slm=binary_amplitude"])
def test_start_rms_is_each_layers_starting_output(layers):
    model, config, dataset = untrained(f"{SMALL} {layers} train.start_rms=0.4")
    scale_start(model, config, dataset)
    (light,) = sample_batches(config, dataset, 1)
    outputs = [np.asarray(layer(inputs)) for layer, inputs in tap(model, light) if layer.name in config.layers]
    assert [np.sqrt(np.mean(output**2)) for output in outputs] == pytest.approx([0.4, 0.4], rel=1e-3)


def test_start_rms_is_refused_where_the_gain_is_fixed():
    with pytest.raises(BadInput, match=r"train.start_rms=null, or layer2.gain=auto"):
        require_trainable(*untrained(f"{SMALL} train=tuned layer2.gain=1")[1:])


def test_three_squaring_layers_learn_under_the_papers_recipe():
    overrides = "layer3=phase_sru layers.filters=4 data.train_size=4000 data.val_size=300 train.batch_size=32"
    assert device_accuracies(*trained(overrides))[0] > 0.7
