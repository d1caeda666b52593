import io
import tarfile

import numpy as np
import pytest
from data_files import IMAGES, LABELS, as_set, load, noise, told

from optexp.data.loading import load_dataset
from optexp.data.settings import Data
from optexp.support.errors import BadInput

OTHERS = noise(1, IMAGES.shape)


@pytest.fixture
def saved(tmp_path):
    def save(**arrays):
        np.savez(tmp_path / "d.npz", **arrays)
        return tmp_path / "d.npz"

    return save


def test_mnist_is_as_it_was_in_0_2_0():
    dataset = load_dataset(Data())
    assert (dataset.train.images.shape, len(dataset.validation.labels)) == ((60000, 28, 28, 1), 10000)
    assert dataset.digest == "1838c105856cffc78ffb7504cabb04d3dda024bdd9de705f3fd76de699722fb4"


def test_a_subset_is_taken_before_resizing():
    dataset = load_dataset(Data(train_size=10, val_size=10, image_size=1024))  # all 70,000 would take 73 GB
    assert dataset.train.images.shape == (10, 1024, 1024, 1)
    load_dataset.cache_clear()


def test_splits_and_subsets_are_stratified_seeded_and_disjoint(saved):
    path = saved(x_train=IMAGES, y_train=LABELS)
    whole, again = load(path), load(path)
    assert list(np.bincount(whole.validation.labels)) == [2, 2, 2, 2]
    assert whole.digest == again.digest != load(path, split_seed=1).digest
    small = load(path, train_size=4, holdout=8)
    assert sorted(small.train.labels) == [0, 1, 2, 3]
    assert len(as_set(small.train.images) | as_set(small.validation.images) | as_set(whole.validation.images)) == 20


@pytest.mark.parametrize(
    "labels", [LABELS[:, None] + 1, np.eye(4)[LABELS], np.array(list("abcd"))[LABELS], LABELS * 1.0]
)
def test_labels_as_people_store_them(saved, labels):
    path = saved(X_train=IMAGES, Y_train=labels, X_test=OTHERS, Y_test=labels)
    assert np.array_equal(load(path).validation.labels, LABELS)


@pytest.mark.parametrize("names", ["x_train y_train x_val y_val", "trainX trainY testX testY", "x y x_test y_test"])
def test_a_files_own_parts_are_used(saved, names):
    arrays = dict(zip(names.split(), [IMAGES, LABELS, OTHERS, LABELS], strict=True))
    dataset = load(saved(**arrays, weights=LABELS))
    assert (as_set(dataset.train.images), as_set(dataset.validation.images)) == (as_set(IMAGES), as_set(OTHERS))
    assert "passed over weights" in told(dataset)


def test_of_three_parts_val_is_the_holdout(saved):
    parts = {"train": IMAGES, "val": OTHERS, "test": noise(2, IMAGES.shape)}
    path = saved(**{f"{name}_images": parts[name] for name in parts}, **{f"{name}_labels": LABELS for name in parts})
    assert as_set(load(path).validation.images) == as_set(parts["test"])
    assert as_set(load(path, holdout="val").validation.images) == as_set(OTHERS)
    assert "data.holdout=val" in told(load(path))


def test_a_file_for_each_array_or_each_class(tmp_path):
    for folder in ("arrays", "classes"):
        (tmp_path / folder).mkdir()
    for name, array in {
        "train-imgs": IMAGES,
        "train-labels": LABELS,
        "test-imgs": OTHERS,
        "test-labels": LABELS,
    }.items():
        np.savez(tmp_path / f"arrays/k-{name}.npz", array)
    assert np.array_equal(load(tmp_path / "arrays").validation.images[..., 0], OTHERS)
    squares = noise(0, (2, 10, 5, 5))
    for name, images in zip(("cat", "dog"), squares, strict=True):
        np.save(tmp_path / f"classes/{name}.npy", images.reshape(10, 25))
    dataset = load(tmp_path / "classes")
    assert dataset.preprocessing.class_names == ("cat", "dog")
    assert as_set(dataset.train.images[dataset.train.labels == 1]) < as_set(squares[1])


def test_test_images_are_counted_and_left_out_of_training(saved):
    dataset = load(saved(x_train=IMAGES, y_train=LABELS, x_test=IMAGES[::5], y_test=LABELS[::5]))
    assert as_set(dataset.validation.images) == as_set(IMAGES[::5])
    assert as_set(dataset.train.images) == as_set(IMAGES) - as_set(IMAGES[::5])
    assert "8 test images also found among the training images" in told(dataset)


def test_copies_never_straddle_a_split(saved):
    dataset = load(saved(x=np.tile(IMAGES, (3, 1, 1)), y=np.tile(LABELS, 3)))
    assert not as_set(dataset.train.images) & as_set(dataset.validation.images)
    assert (len(dataset.train.labels), len(dataset.validation.labels)) == (3 * 32, 8)
    assert "64 duplicates" in told(dataset)


def test_one_template_for_each_class_is_said_to_be_no_test(saved):
    assert "8 validation images also among the training" in told(load(saved(x=IMAGES[LABELS], y=LABELS)))


def with_hot(images, where):
    images = images.copy()
    images[where] = 65535
    return images


TEN_BITS = noise(0, (40, 20, 20), peak=1023)
SPOTS = np.where(np.eye(40, 400).reshape(40, 20, 20), 4000, TEN_BITS // 100).astype(np.uint16)


@pytest.mark.parametrize(
    ("images", "full_scale", "clipped"),
    [
        (IMAGES // 2, 255, False),
        (IMAGES // 128, 1, False),
        (IMAGES > 99, 1, False),
        (IMAGES / 255, 1, False),
        (IMAGES * 1.0, 255, False),
        (IMAGES / 2**28, 2**-20, False),
        (TEN_BITS, 1023, False),
        *[(with_hot(TEN_BITS, (image, 3, 3)), 1023, True) for image in range(8)],  # in either part
        (with_hot(TEN_BITS, (..., 3, [3, 9])), 1023, True),
        (SPOTS, 4095, False),  # a lone bright pixel that moves is the signal
    ],
)
def test_the_full_scale_fits_the_images(saved, images, full_scale, clipped):
    dataset = load(saved(x=images, y=LABELS))
    assert (dataset.preprocessing.full_scale, "clipped" in told(dataset)) == (full_scale, clipped)
    assert dataset.preprocessing.amplitudes(images) == pytest.approx(np.minimum(images / full_scale, 1))


def test_the_full_scale_can_be_set(saved):
    dataset = load(saved(x=IMAGES, y=LABELS), full_scale=100)
    assert dataset.preprocessing.amplitudes(IMAGES) == pytest.approx(np.minimum(IMAGES / 100, 1))
    assert f"{(IMAGES > 100).sum():,} pixels beyond the full scale" in told(dataset)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x_train": np.where(IMAGES == 7, np.nan, 0)}, "NaN"),
        ({"x_train": IMAGES.astype(object)}, "pickled"),
        ({"x_train": IMAGES[1:]}, "39 images for 40 labels"),
        ({"pictures": IMAGES}, "x_train"),
        ({"x_train": IMAGES, "x_test": OTHERS, "y_test": LABELS + 1}, "class '4'"),
        ({"x_train": IMAGES, "x_test": IMAGES, "y_test": LABELS}, "also among those held out"),
        ({"x_train": IMAGES / 255, "x_test": OTHERS * 1.0, "y_test": LABELS}, "from 0 to 1, but .* from 0 to 255"),
        ({"x_train": IMAGES / 127.5 - 1, "x_test": OTHERS / 255, "y_test": LABELS}, "from -1 to 1, but .* from 0 to 1"),
        ({"x_train": np.concatenate([TEN_BITS[:2] * 64, TEN_BITS[2:]])}, "within 1023, except for [12] image"),
    ],
)
def test_bad_npz_files(saved, arrays, cause):
    with pytest.raises(BadInput, match=rf"d\.npz.*{cause}"):
        load(saved(**arrays, y_train=LABELS))


def test_cifar_archive(tmp_path):
    with tarfile.open(tmp_path / "cifar-10-binary.tar.gz", "w:gz") as archive:
        for red, name in enumerate(("data_batch_1.bin", "test_batch.bin"), start=10):
            pixels = bytes([red] * 1024 + [20] * 1024 + [30] * 1024)
            member = tarfile.TarInfo(f"cifar-10-batches-bin/{name}")
            member.size = 2 * (1 + len(pixels))
            archive.addfile(member, io.BytesIO(b"\1" + pixels + b"\0" + pixels[::-1]))
    dataset = load(tmp_path, name="cifar10")
    assert (list(dataset.train.labels), list(dataset.train.images[0, 3, 4])) == ([1, 0], [10, 20, 30])
