"""`optexp study`, from its arguments to its files."""

import hashlib
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from optexp.config.composer import Composer
from optexp.config.launcher import Launcher
from optexp.config.overrides import split_launcher
from optexp.jobs.naming import slug
from optexp.jobs.orphans import jobs_folder
from optexp.jobs.runner import Runner
from optexp.studies.definition import find_study, read_study
from optexp.studies.planning import edits_of_one_job, plan
from optexp.studies.report import write_report
from optexp.studies.running import run_study
from optexp.support.console import say
from optexp.support.files import results_folder
from optexp.support.tables import as_plain_text


def conduct(name_or_path: str, overrides: Sequence[str], config_dir: Path | None) -> int:
    """Returns the exit status."""
    path = find_study(name_or_path, config_dir)
    study, composer = read_study(path), Composer(config_dir)
    for_jobs, for_launcher = split_launcher(overrides)
    edits, launcher = edits_of_one_job(composer, for_jobs), Launcher(for_launcher, config_dir)
    rows = plan(study, edits, composer, launcher.is_on_this_machine)
    said = " ".join(for_jobs)
    suffix = f"-{slug(edits, 50)}-{hashlib.sha256(said.encode()).hexdigest()[:6]}" if edits else ""
    stem = results_folder() / (path.stem + suffix)
    with _one_copy_at_a_time(stem.name), Runner(launcher) as runner:
        results = run_study(path.stem, rows, runner)
    own_files = ["--config-dir", str(config_dir)] if config_dir else []
    command = shlex.join(["optexp", "study", name_or_path, *overrides, *own_files])
    say(f"\n{as_plain_text(write_report(stem, study, results, command, said))}\n")
    say(f"Wrote {stem}.md, .csv, .png and .pdf")
    return runner.report_failures()


@contextmanager
def _one_copy_at_a_time(name: str) -> Iterator[None]:
    """A second copy would only train the same networks again."""
    lock = FileLock(jobs_folder() / f".{name}.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        say("Another copy of this study is running. Waiting for it, to reuse its runs.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
