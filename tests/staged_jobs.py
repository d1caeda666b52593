"""Job folders as a job would leave them, for tests of what is logged and found that need no training."""

import uuid

from optexp.experiment.schema import Config
from optexp.jobs.job import Job, JobFolder, Outcome

FINISHED = Outcome(status="FINISHED", metrics={"val_accuracy": 0.5})


def staged_job(results, name, outcome=FINISHED, **job):
    folder = JobFolder(results / "jobs" / uuid.uuid4().hex / "0")
    folder.create(Job(name=name, hardware=(), **{"config": Config()} | job).tagged(kind="train"))
    folder.report(0, {})
    folder.log.write_text("a log")
    if outcome:
        (folder.files.folder / "model.keras").write_text(name)
        folder.conclude(outcome)
    return folder


def logged_run(lab, name, outcome=FINISHED):
    """A run, logged by the next command as any job's is."""
    staged_job(lab.results, name, outcome)
    assert "not logged" not in lab("runs")
    return found(lab, name)


def found(lab, wanted):
    """The run that RUN names, after checking that its files are its own."""
    from optexp.runs.finding import find_trained
    from optexp.runs.store import Store

    with lab.entered():
        store = Store()
        run = find_trained(store, str(wanted))
        assert (store.files(run).folder / "model.keras").read_text() == run.name
        return run
