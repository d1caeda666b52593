import ast
import tomllib
from pathlib import Path

import pytest

from optexp.studies.fingerprint import JOB_MODULE, computing_modules

PACKAGE = Path(__file__).parents[1] / "optexp"
LOW_TO_HIGH = [
    *("support", "numerics", "optics", "layers", "data", "experiment", "runs", "config", "rig"),
    *("loop", "jobs", "analysis", "benchmark", "studies", "cli", "__main__"),
]
HOMES = {"hydra": "config", "omegaconf": "config", "submitit": "config", "mlflow": "runs", "typer": "cli"}


def imported_names(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def part_of(file):
    return file.relative_to(PACKAGE).parts[0].removesuffix(".py")


@pytest.mark.parametrize("file", sorted(set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}), ids=lambda f: f.stem)
def test_imports_run_one_way(file):
    for library, *inner in imported_names(file):
        assert HOMES.get(library, part_of(file)) == part_of(file)
        if library == "optexp" and inner:
            assert LOW_TO_HIGH.index(inner[0]) <= LOW_TO_HIGH.index(part_of(file))


def test_every_folder_goes_into_the_wheel():
    listed = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {".".join(file.parent.relative_to(PACKAGE.parent).parts) for file in PACKAGE.rglob("__init__.py")}
    assert set(listed) == folders | {"optexp.conf"}


def test_the_fingerprint_covers_every_module_that_a_job_computes_with():
    reached, waiting = set(), [JOB_MODULE]
    while waiting:
        reached.add(file := waiting.pop())
        for names in imported_names(file):
            candidates = (PACKAGE.parent.joinpath(*path).with_suffix(".py") for path in (names, names[:-1]) if path)
            waiting += [module for module in candidates if module.exists() and module not in reached]
    only_move_files = {"support", "runs", "config", "jobs"}
    computing = {file for file in reached if part_of(file) not in only_move_files}
    assert len(computing) > 20
    assert computing | {JOB_MODULE} <= set(computing_modules())
