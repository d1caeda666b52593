"""`start=` and `open_run`."""

import shutil

import numpy as np
import pytest
from command_line import SMALL, job_process

from optexp import load_model, open_run
from optexp.runs.files import RunFiles

BRIEFLY = ["train.epochs=1", "data.train_size=128"]


def kernels(model):
    return {layer.name: layer.kernel.numpy() for layer in model.layers if hasattr(layer, "kernel")}


def models(lab):
    return [RunFiles(lab.files(run)).load_model() for run in lab.runs()]


def test_on_other_hardware_with_a_layer_held(trained_lab):
    trained_lab("train", "start=last", *BRIEFLY, "layer1.trainable=false", "layer2.slm.bits=6")
    first, tuned = trained_lab.runs()
    before, after = map(kernels, models(trained_lab))
    assert np.array_equal(before["layer1"], after["layer1"])
    assert 0 < np.abs(before["layer2"] - after["layer2"]).max() < 0.02
    assert tuned.data.metrics["val_accuracy"] > 0.75
    assert tuned.data.params.items() >= {"layer1.filters": "4", "layer2.slm.bits": "6"}.items()
    assert tuned.data.tags["optexp.start"] == first.info.run_id


def test_on_other_classes_and_resumed_after_its_start_is_gone(trained_lab):
    lab = trained_lab
    np.savez(lab.folder / "d.npz", x=np.random.default_rng(0).random((200, 28, 28)), y=np.arange(200) % 3)
    (start,) = lab.runs()
    before = kernels(models(lab)[0])

    def kill():
        lab.wait_until_training()
        job_process(lab.results).kill()

    data = ["data=custom", "data.path=d.npz", "train.batch_size=2", "train.epochs=1"]
    lab("train", "start=last", *data, "layers.trainable=false", status=1, meanwhile=kill)
    shutil.rmtree(lab.files(start))
    lab("resume", "last")
    after = kernels(RunFiles(lab.files(lab.runs()[1])).load_model())
    assert np.array_equal(before["layer2"], after["layer2"])
    assert after["classes"].shape == (32, 3)


def test_from_a_model_that_was_trained_further_in_python(trained_lab):
    with trained_lab.entered():
        run = open_run("last")
    images, labels = run.dataset.train.take(slice(8))
    stored = kernels(run.model)
    run.model.compile("adam", "sparse_categorical_crossentropy", run_eagerly=True)
    run.model.fit(run.dataset.preprocessing.amplitudes(images), labels, verbose=0)
    run.model.save(trained_lab.folder / "further.keras")
    trained_lab("train", "start=further.keras", *BRIEFLY, "layers.trainable=false")
    tuned = kernels(models(trained_lab)[1])
    assert np.array_equal(tuned["layer2"], kernels(run.model)["layer2"])
    assert not np.array_equal(tuned["layer2"], stored["layer2"])


def test_a_model_file_of_unknown_origin_needs_the_overrides_that_describe_it(trained_lab):
    model = load_model(trained_lab.files(trained_lab.runs()[0]) / "model.keras")
    model.save(trained_lab.folder / "mine.keras")
    assert "layer1 has filters 4, not 32" in trained_lab("train", "start=mine.keras", status=2)
    assert "slm.mode phase, not complex" in trained_lab("train", "start=mine.keras", *SMALL, "layer1=sru", status=2)
    trained_lab("train", "start=mine.keras", *SMALL, "layer1.trainable=false")
    assert np.array_equal(kernels(models(trained_lab)[1])["layer1"], kernels(model)["layer1"])


@pytest.mark.parametrize(
    ("override", "cause"),
    [("layer1.filters=5", "does not fit the weights"), ("train.start_rms=1", "fresh"), ("data.image_size=14", "28")],
)
def test_what_the_weights_cannot_follow_is_refused(trained_lab, override, cause):
    assert cause in trained_lab("train", "start=last", override, status=2)
