"""The manual's examples compose, and its reference is complete."""

import re
import shlex
from pathlib import Path

import pytest

from optexp.config.composer import Composer
from optexp.config.launcher import Launcher
from optexp.config.overrides import split_launcher
from optexp.studies.definition import read_study

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page.read_text() for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
EXAMPLES = re.findall(r"^optexp train(.*)", "\n".join(PAGES.values()).replace("\\\n", ""), re.MULTILINE)


def block(page, language):
    return re.search(f"```{language}\n(.*?)```", PAGES[page], re.DOTALL)[1]


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my_conf/layer").mkdir(parents=True)
    Path("my_conf/layer/my_layer.yaml").write_text(block("configuration.md", "yaml"))
    Path("my_panel.csv").write_text(block("to-the-bench.md", "text"))


@pytest.mark.parametrize("example", EXAMPLES)
def test_train_example_composes(example):
    overrides, for_launcher = split_launcher([word for word in shlex.split(example, comments=True) if "=" in word])
    composer = Composer(Path("my_conf") if "--config-dir" in example else None)
    Launcher(for_launcher, None)
    assert all(composer.compose(edits).stages((28, 28, 1)) for edits in composer.expand(overrides))


def test_the_study_example_is_valid():
    Path("my_study.yaml").write_text(block("sweeps.md", "yaml"))
    assert len(read_study(Path("my_study.yaml")).rows) == 3


def test_the_python_example_runs():
    names = {}
    exec(block("python.md", "python"), names)
    assert names["probabilities"].shape == (64, 10)


def test_every_setting_is_in_the_reference():
    names = {key.rpartition(".")[2] for key in Composer().compose([]).dotted()}
    assert not [name for name in names if not re.search(rf"[`.]{name}`", PAGES["configuration.md"])]
