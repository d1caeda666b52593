import os
import shutil
import sys

import numpy as np
import pytest
import tifffile
from data_files import as_set, fill, load, noise, told
from PIL import Image

from optexp.data import survey
from optexp.support.errors import BadInput


def test_real_folders(tmp_path):
    root = tmp_path / "unpacked"
    fill(root / "Train", classes=("Ölfilm", "two words"))
    fill(root / "TEST", classes=("two words",), count=2, seed=1)
    (root / "Train/.ipynb_checkpoints").mkdir()
    (root / "extra").mkdir()
    for stray in (
        ".DS_Store",
        "Train/Ölfilm/._é 0.png",
        "Train/Ölfilm/Thumbs.db",
        "Train/notes.txt",
        "Train/Ölfilm/x.heic",
    ):
        (root / stray).write_text("x")
    dataset = load(tmp_path)
    assert dataset.preprocessing.class_names == ("two words", "Ölfilm")
    assert (len(dataset.train.labels), list(dataset.validation.labels)) == (10, [0, 0])
    assert dataset.description()[:2] == [
        "data: 10 training and 2 validation images, 6×8×1 uint8, full scale 255",
        "data: 2 classes: two words (5), Ölfilm (5)",
    ]
    assert all(name in told(dataset) for name in ("x.heic", "notes.txt", "extra"))
    assert "Thumbs" not in told(dataset)


@pytest.mark.parametrize(
    ("train", "test"),
    [("seg_train", "seg_test"), ("seg_train/seg_train", "seg_test/seg_test"), ("TrainingSet", "Validation set")],
)
def test_parts_are_known_by_their_names(tmp_path, train, test):
    fill(tmp_path / train, classes="abc")
    fill(tmp_path / test, classes="abc", count=2, seed=1)
    dataset = load(tmp_path)
    assert (dataset.preprocessing.class_names, len(dataset.validation.labels)) == (("a", "b", "c"), 6)


def test_train_may_be_a_class_but_not_beside_test(tmp_path):
    assert load(fill(tmp_path / "1", classes=("car", "train"))).preprocessing.class_names == ("car", "train")
    with pytest.raises(BadInput, match="no classes within"):
        load(fill(tmp_path / "2", classes=("test", "train")))


def test_inner_folders_are_pooled_with_a_word(tmp_path):
    fill(tmp_path / "a", classes=("monday", "friday"))
    dataset = load(fill(tmp_path, classes=["b"], seed=1))
    assert len(dataset.train.labels) + len(dataset.validation.labels) == 15
    assert "data: a: the pictures of inner folders are pooled" in told(dataset)


def test_val_serves_where_test_has_no_labels(tmp_path):
    fill(tmp_path / "train")
    fill(tmp_path / "val", count=3, seed=1)
    fill(tmp_path, classes=["test"], seed=2)
    dataset = load(tmp_path)
    assert len(dataset.validation.labels) == 6
    assert "passed over test" in told(dataset)


def test_faults_in_a_folder_name_the_file(tmp_path):
    fill(tmp_path / "train")
    Image.new("L", (9, 9)).save(tmp_path / "train/b/odd.jpg")
    with pytest.raises(BadInput, match=r"odd\.jpg is 9×9.*image_size"):
        load(tmp_path)
    assert load(tmp_path, image_size=(5, 4)).preprocessing.image_shape == (5, 4, 1)
    fill(tmp_path / "test", classes=("c",))
    with pytest.raises(BadInput, match=r"test/c/.*none to train on"):
        load(tmp_path, image_size=5)


def test_pictures_that_cannot_fit_are_refused_before_they_are_read(tmp_path):
    (fill(tmp_path) / "b/é 4.png").write_text("never reached")
    with pytest.raises(BadInput, match="10 images of 1000000×1000000×1 would need"):
        load(tmp_path, image_size=10**6)


def test_two_spellings_of_a_class_are_refused(tmp_path):
    with pytest.raises(BadInput, match="'Big cat' and 'big_cat'"):
        load(fill(tmp_path, classes=("big_cat", "Big cat", "dog")))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_latin_1_is_refused_in_a_class_but_not_in_a_file(tmp_path):
    fill(tmp_path)
    (tmp_path / "a/é 0.png").rename(tmp_path / "a" / os.fsdecode(b"\xe9.png"))
    (tmp_path / "a" / os.fsdecode(b"\xe9.txt")).write_text("x")
    assert r"\xe9.txt" in told(load(tmp_path))
    (tmp_path / "a").rename(latin := tmp_path / os.fsdecode(b"caf\xe9"))
    for path in (tmp_path, latin):
        with pytest.raises(BadInput, match=r"caf\\xe9 is not UTF-8"):
            load(path)


def test_pages_are_channels_unless_one_file_alone_has_them(tmp_path):
    images = noise(0, (10, 6, 8, 3), peak=4095)
    for number, image in enumerate(images):
        (tmp_path / "ab"[number // 5]).mkdir(exist_ok=True)
        tifffile.imwrite(tmp_path / "ab"[number // 5] / f"{number}.tif", np.moveaxis(image, 2, 0), imagej=True)
    dataset = load(tmp_path, encoding="intensity")
    assert as_set(dataset.train.images) | as_set(dataset.validation.images) == as_set(images)
    assert dataset.preprocessing.amplitudes(images) == pytest.approx(np.sqrt(images / 4095))
    tifffile.imwrite(fill(tmp_path / "other") / "a/stack.tif", noise(0, (30, 6, 8)))
    with pytest.raises(BadInput, match=r"stack\.tif has 30 pages"):
        load(tmp_path / "other")


def test_two_depths_mix_only_if_each_fills_its_type(tmp_path):
    for peak in (4095, 65535):
        Image.fromarray(noise(99)).save(fill(tmp_path / f"{peak}/train", peak=peak) / "a/eight.png")
        fill(tmp_path / f"{peak}/test", peak=peak, seed=1)
    with pytest.raises(BadInput, match=r"eight\.png is uint8"):
        load(tmp_path / "4095")
    dataset = load(tmp_path / "65535")
    assert dataset.preprocessing.amplitudes(dataset.train.images)[0, ..., 0] == pytest.approx(noise(99) / 255)
    assert "eight.png: uint8, multiplied by 257" in told(dataset)


def test_pictures_too_many_to_keep_are_read_again_for_the_subset(tmp_path, monkeypatch):
    Image.fromarray(noise(7, (9, 9, 3))).save(fill(tmp_path) / "b/colour.png")
    kept = load(tmp_path, image_size=16, train_size=4)
    monkeypatch.setattr(survey, "MOST_KEPT_BYTES", 5000)
    assert load(tmp_path, image_size=16, train_size=4).digest == kept.digest


@pytest.fixture
def cached(tmp_path, monkeypatch):
    """A folder that is large enough to be cached, a results folder, and a list of the files that get decoded."""
    decoded, open_picture = [], survey.open_picture
    monkeypatch.setattr(survey, "open_picture", lambda path: decoded.append(path) or open_picture(path))
    monkeypatch.setattr(survey, "LEAST_CACHED_FILES", 1)
    monkeypatch.setattr(survey, "SPARE_DISK_BYTES", 0)
    monkeypatch.setenv("OPTEXP_RESULTS", str(tmp_path / "results"))
    (tmp_path / "results").mkdir()
    return fill(tmp_path / "data", suffix=".bmp"), tmp_path / "results", decoded


def test_the_cache_spares_decoding_and_is_never_stale(cached):
    root, results, decoded = cached
    first = load(root)
    assert (load(root).digest, len(decoded)) == (first.digest, 10)
    file = root / "a/é 0.bmp"
    before = file.stat()
    Image.fromarray(noise(99)).save(file)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size
    changed = load(root)
    assert noise(99).tobytes() in as_set(changed.train.images) | as_set(changed.validation.images)
    (cache,) = (results / "cache").iterdir()
    cache.write_bytes(cache.read_bytes()[:-200])
    assert load(root).digest == changed.digest


def test_the_cache_is_not_made_for_refused_input_or_without_room(cached, monkeypatch):
    root, results, _ = cached
    with pytest.raises(BadInput):
        load(root, train_size=99)
    with monkeypatch.context() as full_disk:
        full_disk.setattr(survey, "SPARE_DISK_BYTES", shutil.disk_usage(results).total)
        digest = load(root).digest
    assert not any(results.iterdir())
    (results / "cache").write_text("nothing can be written under a file")
    assert load(root).digest == digest
    shutil.rmtree(results)
    load(root)
    assert not results.exists()
