import numpy as np
import pandas as pd
import pytest
from command_line import SMALL

from optexp.config.choices import choices
from optexp.config.composer import Composer
from optexp.data.loading import load_dataset
from optexp.studies.definition import read_study
from optexp.studies.fingerprint import fingerprint
from optexp.studies.running import edits_of_one_job, plan
from optexp.support.errors import BadInput

STUDY = """
seeds: [0, 1]
rows:
  - {label: "=1+1 | $x$", train: [layer1=digital, layer2=digital], published: 0.5, seeds: [0]}
  - {label: phase}
  - {label: 2 bits afterwards, evaluate: optical.slm.bits=2}
"""


def test_a_study_shares_training_resumes_and_reports(cli):
    (cli.folder / "mine.yaml").write_text(STUDY)
    cli("study", "mine.yaml", *SMALL)
    runs = cli.runs()
    assert [run.data.tags["optexp.kind"] for run in runs] == ["train"] * 3 + ["evaluate"] * 2
    (file,) = cli.results.glob("mine-*.csv")
    table = pd.read_csv(file)
    assert list(table["label"]) == ["'=1+1 | $x$", "phase", "2 bits afterwards"]
    assert list(table["seeds"]) == [1, 2, 2]
    accuracies = [run.data.metrics["val_accuracy"] for run in runs[3:]]
    assert table.loc[2, "val_accuracy_mean"] == pytest.approx(np.mean(accuracies))
    assert table.loc[2, "val_accuracy_std"] == pytest.approx(np.std(accuracies, ddof=1))
    assert "Run with overrides" in file.with_suffix(".md").read_text()
    assert r"=1+1 \| \$x\$" in file.with_suffix(".md").read_text()
    assert file.with_suffix(".png").exists()
    assert file.with_suffix(".pdf").exists()

    cli.client.set_terminated(runs[0].info.run_id, "KILLED")
    assert "Reusing 2 finished runs; 1 to run" in cli("study", "mine.yaml", *SMALL)
    assert len(cli.runs()) == 6
    assert pd.read_csv(file)["val_accuracy_mean"].equals(table["val_accuracy_mean"])


def test_reuse_depends_on_the_contents_of_data_and_tables(tmp_path):
    def key(pixel, stroke):
        np.savez(tmp_path / "d.npz", x=np.full((10, 8, 8), pixel), y=np.arange(10) % 2)
        (tmp_path / "t.csv").write_text(f"0,0\n255,{stroke}\n")
        load_dataset.cache_clear()
        overrides = ["data=custom", f"data.path={tmp_path}/d.npz", f"optical.slm.lut={tmp_path}/t.csv"]
        composer = Composer()
        return fingerprint(composer.compose(edits_of_one_job(composer, [*overrides, "optical.slm.lut_phase_unit=rad"])))

    assert key(1, 6) == key(1, 6)
    assert len({key(1, 6), key(2, 6), key(1, 5)}) == 3


@pytest.mark.parametrize("name", choices("study"))
def test_shipped_studies_are_valid(name):
    composer = Composer()
    rows = plan(
        read_study(choices("study")[name]), edits_of_one_job(composer, ["data=mnist"]), composer, check_memory=False
    )
    assert len(rows) > 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rows: [{label: a, trian: [seed=1]}]", "trian"),
        ("rows: [{label: a, train: [layer1=x]}]", "row 'a'.*preset"),
        ("rows: [{label: a, evaluate: [layer1.filters=2]}]", "does not fit the weights"),
        ("rows: [{label: a, evaluate: [optical.grid=100000]}]", "row 'a'.*GB"),
        ("rows: [{label: a, train: seed=3}]", "seeds="),
        ("rows: []", "rows"),
        ("rows: [", "s.yaml"),
    ],
)
def test_a_bad_study_is_refused_before_training(tmp_path, text, cause):
    (tmp_path / "s.yaml").write_text(text)
    with pytest.raises(BadInput, match=cause):
        plan(read_study(tmp_path / "s.yaml"), [], Composer(), check_memory=True)
