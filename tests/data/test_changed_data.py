"""No run is scored on what it trained on, whatever has become of its data."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from data_files import IMAGES, LABELS, as_set, fill, load, noise, told
from PIL import ExifTags, Image

from optexp.data.loading import load_dataset
from optexp.data.settings import Data
from optexp.experiment.schema import Config, Layer
from optexp.runs.files import IMAGE_RECORD, RunFiles
from optexp.support.errors import BadInput

NO_MODEL = SimpleNamespace(save=lambda path: path.touch())


def config_of(path, **data):
    load_dataset.cache_clear()
    return Config(layer1=Layer(), data=Data(name="custom", path=path, **data))


def stored(folder, config, dataset):
    RunFiles(folder).save(config, dataset, NO_MODEL)
    return RunFiles(folder)


def trained_on(tmp_path, path, **data):
    dataset = load(path, **data)
    return stored(tmp_path / "run", config_of(path, **data), dataset), dataset


@pytest.fixture
def root(tmp_path):
    return fill(tmp_path / "data", count=20)


@pytest.mark.parametrize("data", [{}, {"holdout": 6}, {"train_size": 10, "val_size": 4}, {"image_size": 4}])
def test_added_and_renamed_files_do_not_move_a_runs_validation_images(tmp_path, root, data):
    files, trained = trained_on(tmp_path, root, **data)
    assert files.load_dataset().digest == trained.digest
    for number in range(9):
        Image.fromarray(noise(number)).save(root / f"a/new {number}.png")
        (root / f"b/é {number}.png").rename(root / f"b/renamed {9 - number}.png")
    moved = root.rename(tmp_path / "moved")
    again = files.load_dataset(config_of(moved, **data))
    assert np.array_equal(again.validation.images, trained.validation.images)
    evaluation = stored(tmp_path / "evaluation", config_of(moved, **data), again)
    assert np.array_equal(evaluation.load_dataset().validation.images, trained.validation.images)


@pytest.mark.parametrize("seed", range(5))
def test_removed_files_let_no_training_image_in(tmp_path, root, seed):
    files, trained = trained_on(tmp_path, root)
    for file in np.random.default_rng(seed).choice(sorted(root.glob("*/*")), 9, replace=False):
        file.unlink()
    assert set() < as_set(files.load_dataset(config_of(root)).validation.images) <= as_set(trained.validation.images)


def test_without_its_holdout_a_run_is_scored_on_the_test_part(tmp_path, root):
    test = load(root).validation.images
    files, _ = trained_on(tmp_path, root, holdout=6)
    Image.fromarray(noise(1)).save(root / "a/new.png")
    assert np.array_equal(files.load_dataset(config_of(root)).validation.images, test)


def test_training_images_that_turn_up_in_a_test_part_are_left_out(tmp_path):
    fill(tmp_path / "data/train")
    fill(tmp_path / "data/test", seed=1)
    files, trained = trained_on(tmp_path, tmp_path / "data")
    (tmp_path / "data/train/a/é 0.png").rename(tmp_path / "data/test/a/moved.png")
    again = files.load_dataset(config_of(tmp_path / "data"))
    assert as_set(again.validation.images) == as_set(trained.validation.images)
    assert "left out 1 validation image" in told(again)
    shutil.rmtree(tmp_path / "data/test")
    with pytest.raises(BadInput, match="has trained on every image"):
        files.load_dataset(config_of(tmp_path / "data"))


def test_fine_tuning_remembers_every_run_before_it(tmp_path, root):
    first, first_data = trained_on(tmp_path, root)
    other = config_of(fill(tmp_path / "other", classes="xyz", seed=1))
    second_data = first.dataset_for_fine_tuning(other)
    assert second_data.preprocessing.class_names == ("x", "y", "z")
    second = stored(tmp_path / "second", other, second_data)
    shutil.copytree(tmp_path / "other", root, dirs_exist_ok=True)
    fill(root, classes=["new"], count=20, seed=2)
    third_data = second.dataset_for_fine_tuning(config_of(root, split_seed=3))
    earlier = as_set(first_data.train.images) | as_set(second_data.train.images)
    assert not as_set(third_data.validation.images) & (earlier | as_set(third_data.train.images))
    assert len(third_data.train.labels) + len(third_data.validation.labels) == 75
    with pytest.raises(BadInput, match="4×4×1, but the run was trained on 6×8×1"):
        first.dataset_for_fine_tuning(config_of(root, image_size=4))


def test_other_data_on_another_scale_is_refused_until_its_scale_is_given(tmp_path):
    np.savez(tmp_path / "unit.npz", x=IMAGES / 255, y=LABELS)
    np.savez(tmp_path / "bytes.npz", x=noise(1, IMAGES.shape) * 1.0, y=LABELS)
    files, _ = trained_on(tmp_path, tmp_path / "unit.npz")
    with pytest.raises(BadInput, match="full scale is 1"):
        files.load_dataset(config_of(tmp_path / "bytes.npz"))
    assert files.load_dataset(config_of(tmp_path / "bytes.npz", full_scale=255)).preprocessing.full_scale == 255


def as_before_0_3_0(files, digest):
    (files.folder / IMAGE_RECORD).unlink()
    return RunFiles(files.folder, digest)


def test_an_old_run_needs_its_own_unchanged_data(tmp_path, root):
    files, trained = trained_on(tmp_path, root)
    old = as_before_0_3_0(files, trained.digest)
    changed = shutil.copytree(root, tmp_path / "changed")
    Image.fromarray(noise(1)).save(changed / "a/new.png")
    assert as_set(old.load_dataset(config_of(changed)).validation.images) == as_set(trained.validation.images)
    moved = root.rename(tmp_path / "moved")
    assert old.load_dataset(config_of(moved)).digest == trained.digest
    for use in (old.load_dataset, old.dataset_for_fine_tuning):
        with pytest.raises(BadInput, match="have changed since it trained"):
            use(config_of(changed))
    assert "nothing shows that they are unchanged" in told(RunFiles(old.folder).load_dataset(config_of(moved)))


def test_an_old_run_whose_pictures_are_now_read_otherwise_is_told_so(tmp_path, root):
    files, trained = trained_on(tmp_path, root)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 3
    Image.open(root / "a/é 0.png").copy().save(root / "a/é 0.png", exif=exif)
    with pytest.raises(BadInput, match=r"read otherwise.*turned upright"):
        as_before_0_3_0(files, trained.digest).load_dataset(config_of(root))


@pytest.mark.parametrize(
    ("arrays", "full_scale", "digest"),
    [  # the digests are 0.2.0's own
        (
            {"x": np.tile(IMAGES, (2, 1, 1)), "y": np.tile(LABELS, 2)},
            255,
            "e8e9a5e708b1d39f4bb2a1dd9fc6134218b2bbae8eadf8f56bcdc4a9f1adf081",
        ),
        ({"x": IMAGES // 128, "y": LABELS}, 255, "3cf82017f78a9a9f5b90ceda8a7aab72d6d9778390ed8c89e7d646581d668886"),
        (
            {"x_train": IMAGES, "y_train": LABELS, "x_val": IMAGES[::-1] // 2, "y_val": LABELS},
            255,
            "6ac11fdeb648524261b6f0fe1441e239c7d191072fda59bed14810a0d468dec9",
        ),
        (
            {"x_train": IMAGES / 255, "y_train": LABELS, "x_test": IMAGES * 1.0, "y_test": LABELS},
            1,
            "b0cec907de9fcfb517dc91b7b0233697dcfedce0cf085c92c38d36738e747b64",
        ),
    ],
)
def test_an_old_run_gets_the_very_data_that_it_had(tmp_path, arrays, full_scale, digest):
    np.savez(tmp_path / "d.npz", **arrays)
    files = RunFiles(tmp_path / "run", digest)
    files.save_config(config_of(tmp_path / "d.npz"))
    stored_type = next(iter(arrays.values())).dtype
    (files.folder / "preprocessing.json").write_text(
        f'{{"class_names": ["0", "1", "2", "3"], "image_shape": [6, 8, 1], "stored_type": "{stored_type}", '
        f'"full_scale": {full_scale}, "encoding": "amplitude"}}'
    )
    assert files.load_dataset().digest == digest


@pytest.mark.parametrize("name", ["config.yaml", "preprocessing.json", IMAGE_RECORD])
def test_a_damaged_file_of_a_run_is_named(tmp_path, root, name):
    files, _ = trained_on(tmp_path, root)
    (files.folder / name).write_bytes((files.folder / name).read_bytes()[:25])
    with pytest.raises(BadInput, match=f"cannot read .*{name}"):
        files.load_dataset()
