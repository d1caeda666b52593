import pytest

from optexp.studies.definition import read_study
from optexp.support.errors import BadInput


def read(tmp_path, text):
    (tmp_path / "study.yaml").write_text(text, encoding="utf-8")
    return read_study(tmp_path / "study.yaml")


def test_labels_stay_text_and_numbers_are_decimal(tmp_path):
    labels = ["1.10", "010", "1:30", "no", "null", "2026-01-02", "1e3", "0x10"]
    rows = "".join(f"  - label: {label}\n" for label in labels)
    study = read(tmp_path, f"title: 2026\nseeds: [010, 2]\nshow_efficiency: yes\nrows:\n{rows}    published: 0.50\n")
    assert [row.label for row in study.rows] == labels
    assert (study.title, study.seeds, study.show_efficiency, study.rows[-1].published) == ("2026", (10, 2), True, 0.5)


def test_a_repeated_key_is_refused_but_a_merged_one_may_be_replaced(tmp_path):
    with pytest.raises(BadInput, match="line 4 repeats the 'train' of line 3"):
        read(tmp_path, "rows:\n  - label: a\n    train: [seed=1]\n    train: [seed=2]\n")
    study = read(
        tmp_path, "rows:\n  - &first {label: a, train: [devices=2], evaluate: null}\n  - {<<: *first, label: b}\n"
    )
    assert (study.rows[1].label, study.rows[1].train, study.rows[1].evaluate) == ("b", ("devices=2",), None)


def test_a_line_of_overrides_keeps_a_windows_path(tmp_path):
    study = read(tmp_path, "train: data.path=C:\\lab\\new optical.slm.lut='my 2.csv'\nrows: [{label: a}]\n")
    assert study.train == ("data.path=C:\\lab\\new", "optical.slm.lut=my 2.csv")
