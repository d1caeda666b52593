"""The connection to MLflow: which store, which experiment and which user, and its errors in plain words."""

import getpass
import logging
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from http import HTTPStatus
from typing import Any
from urllib.parse import urlparse

import requests
import sqlalchemy
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.store.db.db_types import DATABASE_ENGINES
from mlflow.utils.credentials import read_mlflow_creds

from optexp.runs import database
from optexp.runs.failures import StoreError
from optexp.support.errors import BadInput
from optexp.support.files import results_folder

EXPERIMENT = "optexp"
EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}  # or the UI takes it for a chatbot

logging.getLogger("mlflow").setLevel(logging.ERROR)
logging.getLogger("mlflow.store").setLevel(logging.CRITICAL)  # it logs a traceback for errors that it also raises
logging.getLogger("alembic").setLevel(logging.ERROR)


class Tracking:
    """results/mlflow.db, unless MLFLOW_TRACKING_URI names another store. Nothing is opened until it is needed."""

    def __init__(self) -> None:
        chosen = os.environ.get("MLFLOW_TRACKING_URI")
        self.is_shared = bool(chosen)
        self.uri = chosen or database.sqlite_uri(results_folder() / "mlflow.db")
        scheme = urlparse(self.uri).scheme.partition("+")[0]
        self.is_server = scheme in ("http", "https")
        if not self.is_server and scheme not in DATABASE_ENGINES:
            raise BadInput(
                f"MLFLOW_TRACKING_URI={_without_password(self.uri)}: give a tracking server's http(s) address, "
                "or a database's, such as sqlite:///mlflow.db"
            )
        self.file = database.sqlite_file(self.uri)
        self.runs_folder = database.runs_beside(self.file) if self.file else results_folder() / "runs"
        self._chosen_name = os.environ.get("MLFLOW_EXPERIMENT_NAME")
        self._chosen_id = os.environ.get("MLFLOW_EXPERIMENT_ID")

    def __str__(self) -> str:
        return str(self.file or _without_password(self.uri))

    @property
    def exists(self) -> bool:
        """False for a SQLite file that is still to be made."""
        return self.file is None or self.file.exists()

    @cached_property
    def user(self) -> str:
        """As MLflow names the author of a run."""
        with suppress(KeyError, OSError):  # a container may run under an id that has no name
            return read_mlflow_creds().username or getpass.getuser()
        return "unknown"

    @contextmanager
    def client(self) -> Iterator[MlflowClient]:
        """MLflow's client. Whatever goes wrong with the store in the block is raised as a StoreError."""
        try:
            yield self._client
        except (MlflowException, requests.RequestException, sqlalchemy.exc.SQLAlchemyError, sqlite3.Error) as error:
            if _began_with_ctrl_c(error):
                raise KeyboardInterrupt from None
            raise self._explained(error) from None

    @cached_property
    def _client(self) -> MlflowClient:
        try:
            if not self.is_server:
                database.prepare(self.uri)
            if self.file:
                database.follow_move(self.file)
            return MlflowClient(self.uri)
        except (OSError, ImportError) as error:  # the latter for a database's driver
            raise StoreError(f"cannot open the MLflow store {self}: {error}") from None

    def _explained(self, error: Exception) -> StoreError:
        cause = _without_password(str(error).strip().partition("\n")[0])[:300]
        status = _http_status(error)
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return StoreError(
                f"the MLflow store {self} refused access ({status}). Check MLFLOW_TRACKING_USERNAME and "
                "MLFLOW_TRACKING_PASSWORD, or choose an experiment of your own with MLFLOW_EXPERIMENT_NAME"
            )
        if self.file:
            may_pass = "locked" in cause
        else:
            may_pass = status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS
        if "Max retries exceeded" in cause:
            cause = "it does not answer"
        return StoreError(f"cannot use the MLflow store {self}: {cause}", may_pass)

    def experiment_id(self) -> str | None:
        """That of the experiment in use, or None while there is none."""
        experiment = self._experiment() if self.exists else None
        return experiment.experiment_id if experiment and experiment.lifecycle_stage == "active" else None

    def ensure_experiment(self) -> str:
        """The id of the experiment in use, after making it, and the store, if need be."""
        experiment = self._experiment()
        if experiment and experiment.lifecycle_stage == "active":
            return experiment.experiment_id
        if experiment and (self._chosen_name or self._chosen_id):
            raise StoreError(f"the experiment '{experiment.name}' in {self} is deleted: restore it, or choose another")
        with self.client() as client:
            if experiment:  # a deleted experiment holds on to its name
                client.restore_experiment(experiment.experiment_id)
                client.rename_experiment(experiment.experiment_id, f"{EXPERIMENT}-deleted-{experiment.experiment_id}")
                client.delete_experiment(experiment.experiment_id)
            location = None if self.is_server else self.runs_folder.as_uri()
            try:
                return client.create_experiment(self._chosen_name or EXPERIMENT, location, EXPERIMENT_TAGS)
            except MlflowException:
                if made_meanwhile := self.experiment_id():
                    return made_meanwhile
                raise

    def _experiment(self) -> Any:
        with self.client() as client:
            if not self._chosen_id:
                return client.get_experiment_by_name(self._chosen_name or EXPERIMENT)
            experiment = client.get_experiment(self._chosen_id)
        if self._chosen_name and self._chosen_name != experiment.name:
            raise BadInput(f"MLFLOW_EXPERIMENT_ID is that of '{experiment.name}', not of MLFLOW_EXPERIMENT_NAME")
        return experiment


def _began_with_ctrl_c(error: BaseException | None) -> bool:
    """SQLAlchemy drops an interrupted connection, and the code that tidies up after it then fails in turn."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or _began_with_ctrl_c(error.__context__))


def _http_status(error: Exception) -> int:
    if isinstance(error, MlflowException):
        return error.get_http_status_code()
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code
    return HTTPStatus.SERVICE_UNAVAILABLE


def _without_password(text: str) -> str:
    return re.sub(r"//[^/\s]*@", "//", text)
