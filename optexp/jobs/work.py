"""What a job computes. The fork server imports this once, and runs no TensorFlow operation."""

import math
import os

from optexp.support import machine

machine.import_tensorflow()

import keras
import tensorflow as tf

from optexp.data.dataset import Dataset
from optexp.experiment.checkpoint import Checkpoint
from optexp.experiment.evaluation import accuracy_name, classifier_of, on_hardware, take_statistics, with_holograms
from optexp.experiment.network import build_network
from optexp.experiment.recipe import scale_start
from optexp.experiment.scoring import score
from optexp.experiment.training import Diverged, Training
from optexp.jobs.job import CHECKPOINT, START, Job, JobFolder, Outcome, dataset_for
from optexp.runs.files import RunFiles
from optexp.runs.loaded import LoadedRun
from optexp.support.errors import BadInput


def work(job: Job, folder: JobFolder) -> Outcome:
    """Do the job. The checkpoint stays until the run is logged, so a job that dies later trains no more."""
    _configure_tensorflow(job.threads or machine.usable_cores())
    source = _source(job, folder)
    dataset = dataset_for(job.kind, job.config, source)
    if dataset.digest != job.tags["optexp.data"]:
        raise BadInput("the data has changed since the job was planned: give the command again")
    job.config.require_memory(dataset.preprocessing.image_shape)
    model = _first_model(job, dataset, source)
    metrics, tags = ({}, {}) if job.trained_files else _train(model, job, dataset, folder)
    folder.files.save(job.config, dataset, model)
    model, twin_metrics = _on_the_rig(model, job, dataset, folder)
    finish = _measure if job.connection else _score_and_save
    metrics |= twin_metrics | finish(model, job, dataset, folder)
    return Outcome(status="FINISHED", metrics=metrics, tags=tags | _provenance())


def _source(job: Job, folder: JobFolder) -> RunFiles | None:
    """The run whose weights an evaluation or a fine-tuning takes."""
    files = job.trained_files or folder.files.folder / START
    return job.source(files) if job.trained_files or files.exists() else None


def _first_model(job: Job, dataset: Dataset, source: RunFiles | None) -> keras.Sequential:
    if source:
        keep_classes = source.preprocessing.class_names == dataset.preprocessing.class_names
        return on_hardware(source.load_model(), source.config, job.config, dataset, keep_classes)
    model = build_network(job.config, dataset.preprocessing)
    scale_start(model, job.config, dataset)
    return model


def _train(
    model: keras.Sequential, job: Job, dataset: Dataset, folder: JobFolder
) -> tuple[dict[str, float], dict[str, str]]:
    checkpoint = Checkpoint(folder.files.folder / CHECKPOINT / "state.npz", dataset.digest)
    training = Training(model, job.config, dataset, folder.report, checkpoint)
    if steps_done := training.position.steps_done:
        print(f"Going on from step {steps_done}.")
        folder.report_stage("going on from the checkpoint", steps_done, job.steps)
    training.position.on_shared_cores |= bool(job.threads)
    metrics = training.finish()
    return metrics, {"optexp.shared_cores": str(training.position.on_shared_cores).lower()}


def _on_the_rig(
    model: keras.Sequential, job: Job, dataset: Dataset, folder: JobFolder
) -> tuple[keras.Sequential, dict[str, float]]:
    """Fit the tiled layers that are still their digital twins, and tell what they scored as those."""
    fitted = with_holograms(model, job.config, dataset, folder.report_stage)
    if fitted is model:
        return model, {}
    folder.files.save(job.config, dataset, fitted)
    return fitted, {accuracy_name(model): classifier_of(model, job.config, dataset).accuracy(dataset.validation)}


def _score_and_save(model: keras.Sequential, job: Job, dataset: Dataset, folder: JobFolder) -> dict[str, float]:
    metrics = _score(model, job, dataset, folder)
    folder.files.save(job.config, dataset, model)  # scoring has taken its norms' statistics for device 0
    return metrics


def _measure(model: keras.Sequential, job: Job, dataset: Dataset, folder: JobFolder) -> dict[str, float]:
    """The run keeps the bench's statistics, so the simulation takes its own in a copy."""
    from optexp.loop.bench import connected
    from optexp.loop.measuring import Measurement
    from optexp.rig.replays import rebuilt

    run = LoadedRun(job.config, dataset, model)
    assert job.connection and job.config.rig
    with connected(job.connection, job.config.rig, run.optical_stages[0].layer.slm) as bench:
        measured = Measurement(bench, run, folder.files, job.kind == "adapt", folder.report_stage).metrics()
    copy = rebuilt(run, {}, {}).model
    take_statistics(copy, job.config, dataset)
    simulated = _score(copy, job, dataset, folder)
    folder.files.save(job.config, dataset, model)
    return measured | {name.replace("val_", "simulated_val_"): value for name, value in simulated.items()}


def _score(model: keras.Sequential, job: Job, dataset: Dataset, folder: JobFolder) -> dict[str, float]:
    folder.report_stage("scoring")
    metrics = score(model, job.config, dataset)
    if not all(map(math.isfinite, metrics.values())):
        raise Diverged("the network's light has diverged to NaN")
    if job.trained_files:  # an evaluation always has a spread, if only of one device
        return {"val_accuracy_std": 0.0, "val_accuracy_min": metrics["val_accuracy"]} | metrics
    return metrics


def _configure_tensorflow(threads: int) -> None:
    tf.config.threading.set_intra_op_parallelism_threads(threads)
    tf.config.threading.set_inter_op_parallelism_threads(threads)
    tf.config.experimental.enable_op_determinism()


def _provenance() -> dict[str, str]:
    accelerators = [device.name for device in tf.config.list_physical_devices("GPU")]
    return {f"version.{name}": version for name, version in machine.versions().items()} | {
        "hardware": ", ".join([machine.hardware(), *accelerators]),
        "tensorflow.jit_compile": "false",
        "tensorflow.one_dnn": os.environ.get("TF_ENABLE_ONEDNN_OPTS", "default"),
    }
