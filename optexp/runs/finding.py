"""From each spelling of RUN to a run."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from optexp.runs.failures import StoreError
from optexp.runs.record import RUN_ID, RunRecord
from optexp.support.errors import BadInput

if TYPE_CHECKING:
    from optexp.runs.store import Store

NEWEST_ENDED = "attributes.end_time DESC"
IS_FINISHED, IS_TRAINING = "status = 'FINISHED'", "tags.`optexp.kind` = 'train'"
RESUMABLE_KINDS = ("train", "measure", "adapt")


def find_trained(store: Store, wanted: str, *, last_is_training: bool = False) -> RunRecord:
    """A run that has a model. `last` is the one that finished last."""
    if wanted == "last":
        conditions = [IS_FINISHED, IS_TRAINING] if last_is_training else [IS_FINISHED]
        if run := next(own_runs(store, *conditions), None):
            return run
        whose = f" of {store.tracking.user}'s" if store.tracking.is_shared else ""
        raise BadInput(f"{store} has no finished run{whose} yet: run `optexp train`")
    run = find(store, wanted)
    if not run.is_finished and not store.has_model(run):
        remedy = f": `optexp resume {run.id[:8]}` goes on with it" if can_resume(run) else ""
        raise BadInput(f"run {run.name} is {run.status}, and has no model{remedy}")
    return run


def find_stopped(store: Store, wanted: str) -> RunRecord:
    """A run that did not finish. `last` is the one that stopped last."""
    if wanted != "last":
        return find(store, wanted)
    if run := next(stopped_runs(store), None):
        return run
    raise BadInput(f"{store} has no training that was stopped, so there is nothing to resume")


def stopped_runs(store: Store) -> Iterator[RunRecord]:
    """The user's own, the last to stop first."""
    return filter(can_resume, own_runs(store, "status != 'FINISHED'"))


def can_resume(run: RunRecord) -> bool:
    """Whether the run has ended before its time, and keeps what it needs to go on."""
    return run.was_stopped and run.tags.get("optexp.kind") in RESUMABLE_KINDS


def own_runs(store: Store, *conditions: str) -> Iterator[RunRecord]:
    """The last to end comes first. A shared store gives this user's, and then those that name no user."""
    if not store.tracking.is_shared:
        yield from store.search(*conditions, order=NEWEST_ENDED)
        return
    for user in dict.fromkeys([store.tracking.user, "unknown"]):
        found = store.search(*conditions, _resembles("user_id", user), order=NEWEST_ENDED)
        yield from (run for run in found if run.user == user)


def find(store: Store, wanted: str) -> RunRecord:
    """By its folder, its name, or its id or a unique prefix of it. Of several with one name, the user's newest."""
    if folder := run_folder(wanted):
        return _from_folder(store, folder)
    named = [run for run in store.search(_resembles("run_name", wanted)) if run.name == wanted]
    if named:
        return next((run for run in named if run.user == store.tracking.user), named[0])
    # A folder that a server's run was fetched to, or that has lost its files, is still known by the id in its path.
    in_path = RUN_ID.findall(wanted)
    prefix = in_path[-1] if in_path else wanted.lower()
    is_prefix = re.fullmatch("[0-9a-f]{1,32}", prefix)
    found = list(islice(store.search(f"attributes.run_id LIKE '{prefix}%'"), 6)) if is_prefix else []
    if not found:
        raise BadInput(f"no run '{wanted}' in {store}: `optexp runs` lists them")
    if len(found) > 1:
        raise BadInput(f"'{wanted}' fits several runs: {', '.join(run.id[:12] for run in found)}")
    return found[0]


def run_folder(wanted: str) -> Path | None:
    """The folder of a run's files, if `wanted` is that folder, the one above it, or one of the files."""
    if wanted in ("", "last"):
        return None
    with suppress(OSError, RuntimeError):  # a name may be no valid path
        path = Path(wanted).expanduser()
        for folder in (path, path / "artifacts", path.parent if path.is_file() else path):
            has_run_files = (folder / "log.txt").exists() or (folder / "preprocessing.json").exists()
            if has_run_files and (folder / "config.yaml").exists():
                return folder.resolve()
    return None


def _from_folder(store: Store, folder: Path) -> RunRecord:
    """With what the store knows of it, if the store opens and holds it."""
    run_id = folder.parent.name if RUN_ID.fullmatch(folder.parent.name) else ""
    with suppress(StoreError):
        if run_id and (run := store.get(run_id)):
            return replace(run, folder=folder if run.folder else None)
    name = folder.parent.name if folder.name == "artifacts" else folder.name
    written = datetime.fromtimestamp(folder.stat().st_mtime)
    return RunRecord(
        id=run_id or name, name=name[:8] if run_id else name, status="UNKNOWN", started=written, folder=folder
    )


def _resembles(attribute: str, text: str) -> str:
    """A condition that `text` meets, and little else. MLflow's search cannot quote every text, so check the results."""
    return f"attributes.{attribute} LIKE '{re.sub('[^A-Za-z0-9.-]+', '%', text)}'"
