"""A training that is stopped, in any way, goes on to the result of an unbroken one."""

import os
import signal

import numpy as np
import psutil
import pytest
from command_line import QUICKEST, SMALL, InProcess, job_process, wait_for, wait_until_gone
from staged_jobs import staged_job

from optexp.config.composer import Composer
from optexp.data.loading import load_dataset
from optexp.experiment.checkpoint import Checkpoint
from optexp.experiment.network import build_network
from optexp.experiment.training import Training
from optexp.runs.files import RunFiles
from optexp.support.errors import BadInput

STEPS_PER_EPOCH = 64
NOISY = [
    *(
        "layer1.filters=2",
        "layer1.norm=batch",
        "layer2=none",
        *SMALL[2:],
        "optical.noise={phase_error_rad:0.1,photons:1000,read_noise_e:3}",
    ),
    *("train=tuned", "train.flip=true", "train.jitter_px=1", "train.batch_size=4", "train.epochs=3"),
]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory, empty_results):
    lab = InProcess(tmp_path_factory.mktemp("unbroken")).copy_results(empty_results)
    lab("train", *NOISY)
    return lab


def assert_same_single_run(lab, unbroken):
    def result(lab):
        (run,) = lab.runs()
        assert run.info.status == "FINISHED"
        assert not (lab.files(run) / "checkpoint").exists()
        assert "optexp.cause" not in run.data.tags
        history = {
            name: sorted((point.step, point.value) for point in lab.client.get_metric_history(run.info.run_id, name))
            for name in run.data.metrics.keys() - {"step_time_ms"}
        }
        return history, RunFiles(lab.files(run)).load_model().get_weights()

    np.testing.assert_equal(result(lab), result(unbroken))


def test_after_kill_9_in_the_second_epoch(lab, unbroken):
    command = lab.start("train", *NOISY)
    lab.wait_until_training(step=STEPS_PER_EPOCH + 2)
    processes = psutil.Process(command.pid).children(recursive=True)
    command.kill()
    command.communicate()
    wait_until_gone(processes)
    assert "no finished runs" in lab("runs")
    (killed,) = lab.runs()
    assert killed.info.status == "KILLED"
    assert "optexp resume" in lab("show", killed.info.run_id, status=2)
    assert "going on from the checkpoint: " in lab("resume", "last")
    assert_same_single_run(lab, unbroken)
    assert "nothing left to do" in lab("resume", killed.info.run_id, status=2)
    assert not list(lab.results.glob("jobs/*"))


def test_a_job_that_submitit_requeues_goes_on_by_itself(lab, unbroken):
    def preempt():
        lab.wait_until_training(step=STEPS_PER_EPOCH + 2)
        ancestors = job_process(lab.results).parents()
        next(process for process in ancestors if "submitit.core._submit" in process.cmdline()).send_signal(
            signal.SIGUSR2
        )

    assert "going on from the checkpoint: " in lab("train", *NOISY, "hydra/launcher=submitit_local", meanwhile=preempt)
    assert_same_single_run(lab, unbroken)


def test_a_job_killed_while_scoring_has_its_model_and_trains_no_more(lab):
    def kill_while_scoring():
        wait_for(lambda: any("scoring" in file.read_text() for file in lab.results.glob("jobs/*/0/progress.jsonl")))
        job_process(lab.results).kill()

    arguments = [*NOISY, "layer1.norm=none", "train.epochs=1", "train.batch_size=128", "devices=100"]
    lab("train", *arguments, "name=scoring", status=1, meanwhile=kill_while_scoring)
    files = RunFiles(lab.files(lab.runs()[0]))
    trained = files.load_model().get_weights()
    assert "Using run" in lab("evaluate", "scoring", "--cfg", "job")
    assert "checkpoint: 2/2" in lab("resume", "scoring")
    assert lab.statuses() == ["FINISHED"]
    np.testing.assert_equal(files.load_model().get_weights(), trained)


def test_from_a_checkpoint_within_an_epoch(tmp_path):
    composer = Composer()
    overrides = [*QUICKEST, "train=tuned", "train.flip=true", "train.batch_size=64", "train.epochs=2"]
    config = composer.compose(composer.expand(overrides)[0])
    dataset = load_dataset(config.data)

    def train(checkpoint, stop_at=None):
        def report(step, metrics):
            steps.append(step)
            if step == stop_at:
                raise KeyboardInterrupt

        model, steps = build_network(config, dataset.preprocessing), []
        metrics = Training(model, config, dataset, report, checkpoint).finish()
        return steps, (metrics["loss"], metrics["train_accuracy"], model.get_weights())

    with pytest.raises(KeyboardInterrupt):
        train(Checkpoint(tmp_path / "state.npz", "data", interval_s=0), stop_at=7)
    with pytest.raises(BadInput, match="data has changed"):
        train(Checkpoint(tmp_path / "state.npz", "other data"))
    steps, result = train(Checkpoint(tmp_path / "state.npz", "data"))
    assert steps == [7, 8]
    np.testing.assert_equal(result, train(None)[1])


def test_a_cluster_job_is_given_up_only_once_it_has_fallen_silent(lab):
    composer = Composer()
    folder = staged_job(lab.results, "far", outcome=None, config=composer.compose(composer.expand(QUICKEST)[0]))
    folder.heartbeat.touch()
    assert "still running" in lab("resume", "far", status=2)
    os.utime(folder.heartbeat, (0, 0))
    lab("resume", "far")
    assert lab.statuses() == ["FINISHED"]
