import shutil
from datetime import datetime
from importlib import metadata

import numpy as np
import pandas as pd
import pytest
from command_line import QUICKEST, SMALL, job_process

from optexp.config.choices import choices
from optexp.config.composer import Composer
from optexp.data.loading import load_dataset
from optexp.jobs.planning import training_job
from optexp.runs.record import RunRecord
from optexp.studies.definition import Row, Study, read_study
from optexp.studies.fingerprint import fingerprint
from optexp.studies.planning import edits_of_one_job, plan
from optexp.studies.report import readable, tabulate
from optexp.studies.running import RowResult
from optexp.support.errors import BadInput

STUDY = """
seeds: [0, 1]
rows:
  - {label: "=1+1 | $x$", train: [layer1=digital, layer2=digital], published: 0.5, seeds: [0]}
  - {label: phase}
  - {label: 2 bits afterwards, evaluate: optical.slm.bits=2}
"""


def test_a_study_shares_training_resumes_and_reports(lab):
    (lab.folder / "mine.yaml").write_text(STUDY)
    lab("study", "mine.yaml", *SMALL)
    runs = lab.runs()
    assert [run.data.tags["optexp.kind"] for run in runs] == ["train"] * 3 + ["evaluate"] * 2
    (file,) = lab.results.glob("mine-*.csv")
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

    assert f"Made with optexp {metadata.version('optexp')}" in file.with_suffix(".md").read_text()
    assert [run.info.run_name for run in runs[2:4]] == ["mine: phase, seed 1", "mine: 2 bits afterwards, seed 0"]
    assert [runs[1].data.tags[tag] for tag in ("optexp.study", "optexp.row")] == ["mine", "phase"]

    shutil.rmtree(lab.files(runs[0]))
    assert "Reusing 2 finished runs; 1 to run" in lab("study", "mine.yaml", *SMALL)
    assert len(lab.runs()) == 6
    assert pd.read_csv(file)["val_accuracy_mean"].equals(table["val_accuracy_mean"])


def test_a_row_may_train_another_rows_run_further(lab):
    (lab.folder / "s.yaml").write_text(
        "seeds: [0]\ntrain: layer1=digital\nrows: [{label: digital}, {label: tuned, fine_tune: layer1=real_bias}]"
    )
    lab("study", "s.yaml", *QUICKEST)
    digital, tuned = lab.runs()
    assert tuned.data.tags["optexp.start"] == digital.info.run_id
    assert tuned.info.run_name == "s: tuned, seed 0"
    table = pd.read_csv(next(lab.results.glob("s-*.csv")))
    assert list(table["run_ids"]) == [digital.info.run_id, tuned.info.run_id]
    assert table.loc[1, "frames_per_image"] == tuned.data.metrics["frames_per_image"] > 0


def test_a_study_resumes_by_itself_and_a_second_copy_reuses_its_runs(lab):
    (lab.folder / "s.yaml").write_text("seeds: [0]\nrows: [{label: a, evaluate: devices=2}]")
    arguments = ["study", "s.yaml", *QUICKEST, "train.batch_size=4", "train.epochs=10"]
    copies = []

    def kill():
        lab.wait_until_training(step=66)
        job_process(lab.results).kill()

    def start_a_second_copy():
        lab.wait_until_training(step=600)
        job = job_process(lab.results)
        job.suspend()
        try:
            copies.append(lab.start(*arguments))
            assert "Another copy" in copies[0].stdout.readline()
        finally:
            job.resume()

    lab(*arguments, status=1, meanwhile=kill)
    assert "going on from the checkpoint" in lab(*arguments, meanwhile=start_a_second_copy)
    assert "failed" not in copies[0].communicate()[0]
    assert copies[0].returncode == 0
    assert lab.statuses() == ["FINISHED"] * 2


def test_a_table_has_no_step_time_from_shared_cores_and_has_frames_where_they_differ():
    def table(*rows):
        results = []
        for frames, shared_cores in rows:
            metrics = {"val_accuracy": 0.5, "step_time_ms": 7.0, "frames_per_image": frames}
            tags = {"optexp.shared_cores": shared_cores, "version.optexp": "1"}
            runs = [RunRecord("id", "name", "FINISHED", datetime.now(), metrics=metrics, tags=tags)]
            results.append(RowResult(Row(label="row"), 1, runs, runs))
        return readable(Study(rows=[result.row for result in results]), tabulate(results))

    mixed = table((2, "false"), (2048, "true"))
    assert list(mixed["step (ms)"]) == ["7.0", ""]
    assert list(mixed["frames per image"]) == ["2", "2,048"]
    assert list(table((2, "true"), (2, "true"))) == ["row", "accuracy (mean ± sd)", "seeds"]


def test_reuse_depends_on_the_contents_of_data_and_tables(tmp_path):
    def key(pixel, stroke):
        np.savez(tmp_path / "d.npz", x=np.arange(640).reshape(10, 8, 8) + pixel, y=np.arange(10) % 2)
        (tmp_path / "t.csv").write_text(f"0,0\n255,{stroke}\n")
        load_dataset.cache_clear()
        overrides = ["data=custom", f"data.path={tmp_path}/d.npz", f"optical.slm.lut={tmp_path}/t.csv"]
        composer = Composer()
        config = composer.compose(edits_of_one_job(composer, [*overrides, "optical.slm.lut_phase_unit=rad"]))
        return fingerprint(training_job(config, [], check_memory=False))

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
        ("rows: [{label: a, fine_tune: [layer1.filters=2]}]", "does not fit the weights"),
        ("rows: [{label: a, train: seed=3}]", "seeds="),
        ("rows: [{label: a, train: name=b}]", "names its runs"),
        ("rows: []", "rows"),
        ("rows: [", "s.yaml"),
    ],
)
def test_a_bad_study_is_refused_before_training(tmp_path, text, cause):
    (tmp_path / "s.yaml").write_text(text)
    with pytest.raises(BadInput, match=cause):
        plan(read_study(tmp_path / "s.yaml"), [], Composer(), check_memory=True)
