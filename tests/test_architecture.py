import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "optexp"
LOW_TO_HIGH = """validation files machine console tables figures optics exposure layers activations reference models
freezing saving schema data network evaluation training runs tracking config
jobs comparison benchmark analysis studies cli __main__""".split()  # noqa: SIM905
HOMES = {"hydra": "config", "omegaconf": "config", "submitit": "config", "mlflow": "tracking", "typer": "cli"}


def imported_names(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("file", sorted(set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}), ids=lambda f: f.stem)
def test_imports_run_one_way(file):
    part = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
    for library, *inner in imported_names(file):
        assert HOMES.get(library, part) == part
        if library == "optexp" and inner:
            assert LOW_TO_HIGH.index(inner[0]) <= LOW_TO_HIGH.index(part)
