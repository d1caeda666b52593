"""MLflow's web UI: a saved view that shows what tells the runs apart, and the server."""

import json
import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from optexp.runs.comparison import differing_settings
from optexp.runs.failures import StoreError
from optexp.runs.record import RunRecord
from optexp.runs.store import Store
from optexp.support.errors import BadInput
from optexp.support.processes import children, end_children

VIEW = "optexp"
VIEW_TAG = f"mlflow.sharedViewState.{VIEW}"  # where the UI's own Share button keeps a view
RUNS_ON_A_PAGE = 100
MAX_SETTINGS = 20  # a tag holds 5,000 characters
HOST = "127.0.0.1"
CHARACTER_PX, MARGIN_PX = 7, 50


def address(store: Store, port: int) -> str:
    """Where the table of runs is. A store that takes no view, being read-only, shows MLflow's plain table."""
    tracking = store.tracking
    root = str(store).rstrip("/") if tracking.is_server else f"http://{HOST}:{port}"
    page = f"{root}/#/experiments/{tracking.ensure_experiment()}/runs?workflowType=machine_learning"
    try:
        _save_view(store)
    except StoreError:
        return page
    return f"{page}&viewStateShareKey={VIEW}"


def refresh_view(store: Store) -> None:
    """Give new runs their columns, where `optexp ui` has been used."""
    with suppress(StoreError), store.tracking.client() as client:
        if VIEW_TAG in client.get_experiment(store.tracking.ensure_experiment()).tags:
            _save_view(store)


def _save_view(store: Store) -> None:
    view = _view(list(islice(store.search(), RUNS_ON_A_PAGE)))
    with store.tracking.client() as client:
        client.set_experiment_tag(store.tracking.ensure_experiment(), VIEW_TAG, json.dumps(view))


def _view(runs: Sequence[RunRecord]) -> dict[str, Any]:
    settings = differing_settings(runs).iloc[:, :MAX_SETTINGS]
    widths_px = {
        "attributes.`Run Name`": max(200, MARGIN_PX + _width_px([run.name for run in runs])),
        "metrics.`val_accuracy`": 130,
        "metrics.`step_time_ms`": 130,
        **{f"params.`{key}`": _width_px([key, *values]) for key, values in settings.items()},
        "attributes.`Dataset`": 200,
    }
    columns = list(widths_px)
    accuracy_chart = {"uuid": "accuracy", "type": "BAR", "metricKey": "val_accuracy", "metricSectionId": "accuracy"}
    return {
        # The start time by its other name: under the usual one, evaluations are folded away beneath their training.
        "orderByKey": "attributes.`created`",
        "orderByAsc": False,
        "selectedColumns": columns[1:],
        "columnOrder": columns,
        "columnWidths": widths_px,
        "runsHiddenMode": "FIRST_20_RUNS",
        "compareRunCharts": [accuracy_chart],
        "compareRunSections": [{"uuid": "accuracy", "name": "Accuracy", "display": True, "isReordered": True}],
        "isAccordionReordered": True,
    }


def _width_px(texts: Sequence[str]) -> int:
    return MARGIN_PX + CHARACTER_PX * min(max(map(len, texts), default=0), 70)


def require_free(port: int) -> None:
    """Or the address would lead to another program's page."""
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise BadInput(
            f"cannot serve on port {port} ({os.strerror(error.errno or 0)}): choose one with --port"
        ) from None


def serve(store: Store, port: int) -> int:
    """Run MLflow's server on the store until Ctrl-C, and return its exit status."""
    options = ["--host", HOST, "--port", str(port), "--workers", "1", "--no-serve-artifacts"]
    environment = os.environ | {
        "MLFLOW_BACKEND_STORE_URI": store.tracking.uri,
        "MLFLOW_DEFAULT_ARTIFACT_ROOT": store.tracking.runs_folder.as_uri(),
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "UVICORN_LOG_LEVEL": "warning",
        "PYTHONWARNINGS": "ignore",  # they are about MLflow's own code
    }
    command, older = [sys.executable, "-m", "mlflow", "server", *options], children()
    try:
        # Its messages pass through here, and so end at Ctrl-C, which it would answer with a traceback.
        server = subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True, errors="replace")
        sys.stderr.writelines(server.stderr or ())
        return server.wait()
    except KeyboardInterrupt:
        return 0
    finally:
        end_children(sparing=older)
