"""What a job computes. The fork server imports this once, and runs no TensorFlow operation."""

import math
import os

from optexp.support import machine

machine.import_tensorflow()

import tensorflow as tf

from optexp.data.loading import load_dataset
from optexp.experiment.evaluation import on_hardware
from optexp.experiment.network import build_network
from optexp.experiment.scoring import score
from optexp.experiment.training import Diverged, train
from optexp.jobs.job import Job, JobFolder, Outcome
from optexp.runs.files import RunFiles


def work(job: Job, folder: JobFolder) -> Outcome:
    _configure_tensorflow(job.threads or machine.usable_cores())
    config, tags = job.config, _provenance()
    if job.trained_files:
        trained = RunFiles(job.trained_files)
        dataset = trained.load_dataset(config)
        config.require_memory(dataset.preprocessing.image_shape)
        model, metrics = on_hardware(trained.load_model(), trained.config, config, dataset), {}
    else:
        dataset = load_dataset(config.data)
        config.require_memory(dataset.preprocessing.image_shape)
        model, contention = build_network(config, dataset.preprocessing), machine.Contention()
        metrics = train(model, config, dataset, folder.report)
        tags["optexp.shared_cores"] = str(bool(job.threads) or contention.is_high()).lower()
    metrics |= score(model, config, dataset)
    if job.trained_files:  # an evaluation always has a spread, if only of one device
        metrics = {"val_accuracy_std": 0.0, "val_accuracy_min": metrics["val_accuracy"]} | metrics
    if not all(map(math.isfinite, metrics.values())):
        raise Diverged("the network's light has diverged to NaN")
    folder.files.save(config, dataset, model)
    return Outcome(status="FINISHED", metrics=metrics, tags=tags)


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
