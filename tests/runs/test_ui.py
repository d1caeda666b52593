import json
import os
import signal
import socket
from contextlib import suppress
from urllib.parse import parse_qs

import psutil
import pytest
import requests
from command_line import wait_for, wait_until_gone
from staged_jobs import logged_run, staged_job

from optexp.experiment.schema import Config


@pytest.mark.parametrize(
    ("send", "stop"), [(os.kill, signal.SIGTERM), (os.killpg, signal.SIGINT)], ids=["kill", "Ctrl-C"]
)
def test_ui_serves_a_view_with_accuracy_and_what_differs_until_it_is_stopped(lab, send, stop):
    logged_run(lab, "first")
    staged_job(lab.results, "second", config=Config(seed=1))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "--port" in lab("ui", "--port", port, status=2)
    command = lab.start("ui", "--port", port)
    root, _, page = command.stdout.readline().split()[-1].partition("/#/experiments/")
    experiment_id, _, query = page.partition("/runs?")
    assert root == f"http://127.0.0.1:{port}"

    def answers():
        with suppress(requests.ConnectionError):
            return requests.get(root).ok

    wait_for(answers)
    answer = requests.get(f"{root}/ajax-api/2.0/mlflow/experiments/get", {"experiment_id": experiment_id})
    tags = {tag["key"]: tag["value"] for tag in answer.json()["experiment"]["tags"]}
    view = json.loads(tags[f"mlflow.sharedViewState.{parse_qs(query)['viewStateShareKey'][0]}"])
    assert view["selectedColumns"][:3] == ["metrics.`val_accuracy`", "metrics.`step_time_ms`", "params.`seed`"]
    search = {"experiment_ids": [experiment_id], "order_by": [f"{view['orderByKey']} DESC"]}
    runs = requests.post(f"{root}/ajax-api/2.0/mlflow/runs/search", json=search).json()["runs"]
    assert [run["info"]["run_name"] for run in runs] == ["second", "first"]

    processes = psutil.Process(command.pid).children(recursive=True)
    send(command.pid, stop)
    assert "Traceback" not in command.communicate(timeout=60)[0]
    assert command.returncode == 0
    wait_until_gone(processes)
