"""Hydra's launchers, as a way to call one function on a list of job numbers."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.core.utils import setup_globals
from hydra.errors import MissingConfigException
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig

from optexp.config.composer import COMPOSE_ERRORS, config_loader, first_lines
from optexp.support.errors import BadInput, not_among
from optexp.support.files import results_folder
from optexp.support.machine import usable_cores

# Hydra writes nothing, and never sees the results folder's path, in which it would take ${x} for a variable.
QUIET = [
    *("hydra/job_logging=none", "hydra/hydra_logging=none", "hydra.output_subdir=null", "hydra.job.chdir=false"),
    *("hydra.sweep.dir=.", "hydra.sweep.subdir=."),
]
HYDRAS_SUBMITIT_FOLDER = "./.submitit/%j"
PLACEHOLDERS = {"SlurmLauncher": "%", "LocalLauncher": "%[jtaA]"}  # what each would replace in a folder's path
WEEK_MIN = 7 * 24 * 60


class Launcher:
    """The launcher that hydra/launcher and hydra.launcher.* choose."""

    def __init__(self, overrides: Sequence[str], config_dir: Path | None) -> None:
        for text in overrides:
            if not text.lstrip("+~").startswith(("hydra/launcher=", "hydra.launcher.")):
                raise BadInput(
                    f"'{text}': of Hydra's own settings, only hydra/launcher and hydra.launcher.* apply. "
                    "OPTEXP_RESULTS moves the output"
                )
        setup_globals()
        Plugins.instance()  # registers the installed launchers' configs
        self._overrides, self._loader = [*QUIET, *overrides], config_loader(config_dir)
        self._settings = self._compose([]).hydra.launcher
        self.kind = self._settings._target_.rpartition(".")[2]
        self._needs_a_folder = self._settings.get("submitit_folder") == HYDRAS_SUBMITIT_FOLDER
        if self._needs_a_folder and re.search(PLACEHOLDERS[self.kind], str(results_folder())):
            raise BadInput(
                f"submitit takes the % in {results_folder()} for a placeholder: "
                "give its files another place, with hydra.launcher.submitit_folder=FOLDER/%j"
            )

    @property
    def is_on_this_machine(self) -> bool:
        """Whether the jobs run here, and end with the command."""
        return self.kind in ("BasicLauncher", "JoblibLauncher", "LocalLauncher")

    def jobs_at_once(self, jobs: int) -> int:
        """How many jobs share this machine's cores."""
        if self.kind == "JoblibLauncher":
            wanted = self._settings.n_jobs
            return max(1, min(jobs, wanted if wanted > 0 else usable_cores() + 1 + wanted))
        return min(jobs, usable_cores()) if self.kind == "LocalLauncher" else 1

    def launch(self, task: Callable[[int], None], numbers: Sequence[int], folder: Path) -> None:
        """Return once every job has ended."""
        at_once = self.jobs_at_once(len(numbers))
        extra = []
        if self.kind == "JoblibLauncher":
            extra += [f"hydra.launcher.n_jobs={at_once}", "hydra.launcher.batch_size='1'"]
        if self.kind == "LocalLauncher" and not any("timeout_min" in text for text in self._overrides):
            extra.append(f"hydra.launcher.timeout_min={WEEK_MIN}")
        config = self._compose(extra)
        launcher = Plugins.instance().instantiate_launcher(
            HydraContext(self._loader, Callbacks()), partial(_call_with_number, task), config
        )
        if self._needs_a_folder:
            launcher.params["submitit_folder"] = str(folder / ".submitit" / "%j")  # type: ignore[attr-defined]
        # submitit_local has no queue: it would start every job at once.
        wave = at_once if self.kind == "LocalLauncher" else len(numbers)
        for start in range(0, len(numbers), wave):
            try:
                returns = launcher.launch([[f"+job={number}"] for number in numbers[start : start + wave]], start)
            except KeyboardInterrupt:
                for job in self._slurm_jobs(folder):
                    job.cancel(check=False)
                raise
            except Exception:
                for job in self._slurm_jobs(folder):  # submitit gives up at the first job that Slurm ends
                    job.wait()
                raise
            for job_return in returns:
                _ = job_return.return_value  # raises what the task raised

    def _slurm_jobs(self, folder: Path) -> list[Any]:
        if self.kind != "SlurmLauncher":
            return []
        import submitit

        submitted = folder.glob(".submitit/*/*_submitted.pkl")
        return [submitit.SlurmJob(file.parent, file.name.removesuffix("_submitted.pkl")) for file in submitted]

    def _compose(self, extra: list[str]) -> DictConfig:
        try:
            return self._loader.load_configuration(None, self._overrides + extra, RunMode.MULTIRUN, from_shell=False)
        except MissingConfigException as error:
            name = str(error.missing_cfg_file).rpartition("/")[2]
            if name.startswith("submitit"):
                raise BadInput(f"{name} needs the Slurm extra: in optexp's checkout, pip install '.[slurm]'") from None
            raise not_among("launcher", name, self._loader.get_group_options("hydra/launcher")) from None
        except COMPOSE_ERRORS as error:
            raise BadInput(first_lines(error)) from None


def _call_with_number(task: Callable[[int], None], config: DictConfig) -> None:
    task(config.job)
