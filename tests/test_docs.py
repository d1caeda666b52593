"""The manual's examples compose, and its reference is complete."""

import pydoc
import re
import shlex
from pathlib import Path

import pytest
import settings_page
from networks import compose

from optexp.config.composer import Composer
from optexp.config.launcher import Launcher
from optexp.config.overrides import split_launcher
from optexp.studies.definition import read_study

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
EXAMPLES = re.findall(r"^optexp train(.*)", "\n".join(PAGES.values()).replace("\\\n", ""), re.MULTILINE)


def block(page, language):
    return re.search(f"```{language}\n(.*?)```", PAGES[page], re.DOTALL)[1]


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my_conf/layer").mkdir(parents=True)
    Path("my_conf/layer/my_layer.yaml").write_text(block("configuration.md", "yaml"))
    Path("my_panel.csv").write_text(block("your-data.md", "text"))


@pytest.mark.parametrize("example", EXAMPLES)
def test_train_example_composes(example):
    overrides, for_launcher = split_launcher([word for word in shlex.split(example, comments=True) if "=" in word])
    overrides = [text for text in overrides if not text.startswith(("name=", "start="))]
    composer = Composer(Path("my_conf") if "--config-dir" in example else None)
    Launcher(for_launcher, None)
    assert all(composer.compose(edits).features((28, 28, 1)) for edits in composer.expand(overrides))


def test_the_study_example_is_valid():
    Path("my_study.yaml").write_text(block("sweeps.md", "yaml"))
    assert len(read_study(Path("my_study.yaml")).rows) == 3


def test_the_python_example_runs():
    names = {}
    for example in re.findall("```python\n(.*?)```", PAGES["python.md"], re.DOTALL)[:2]:
        exec(example, names)
    assert names["probabilities"].shape == (64, 10)
    assert names["on_rig"](names["images"]).shape == (64, 26, 26, 4)


def test_the_settings_page_is_current():
    assert PAGES["settings.md"] == settings_page.text(), "run `make settings`"


def test_every_setting_has_its_meaning_on_the_page_and_in_help():
    keys = compose("optical=one_panel layer2=none").dotted()
    groups = {key.rpartition(".")[0].replace("layer1", "layerN") for key in keys}
    assert groups | {"rig.calibration", "rig.devices"} == settings_page.GROUPS.keys()
    for kind in settings_page.GROUPS.values():
        for name in settings_page.own_settings(kind):
            assert kind.meanings()[name]
            assert f"{name}: {kind.meanings()[name]}" in pydoc.render_doc(kind)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    folder = ROOT if page == "README.md" else ROOT / "docs"
    for path, _, anchor in (link.partition("#") for link in re.findall(r"\]\(([^):]+)\)", PAGES[page])):
        target = folder / (path or page)
        assert target.exists(), path
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
