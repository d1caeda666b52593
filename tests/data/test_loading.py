import gzip
import hashlib
import http.server
import io
import tarfile
import threading
from functools import partial

import cv2
import idx2numpy
import numpy as np
import pytest
from PIL import Image

from optexp.data import standard
from optexp.data.loading import load_dataset
from optexp.data.pictures import read_input
from optexp.data.settings import Data
from optexp.support.errors import BadInput

GREY = np.arange(48, dtype=np.uint8).reshape(6, 8) * 5
IMAGES, LABELS = np.random.default_rng(0).integers(256, size=(40, 6, 8), dtype=np.uint8), np.arange(40) // 10


def load(path, **settings):
    load_dataset.cache_clear()
    return load_dataset(Data(**{"name": "custom", "path": path} | settings))


def fill(root, picture=None, suffix=".png", classes=("a", "b"), count=5):
    for name in classes:
        (root / name).mkdir(parents=True, exist_ok=True)
        for number in range(count):
            (picture or Image.fromarray(GREY)).save(root / name / f"é {number}{suffix}")
    return root


def amplitudes(dataset):
    return dataset.preprocessing.amplitudes(dataset.train.images)


def test_mnist_is_complete():
    dataset = load_dataset(Data())
    assert (dataset.train.images.shape, len(dataset.validation.labels)) == ((60000, 28, 28, 1), 10000)
    assert list(dataset.train.labels[:5]) == [5, 0, 4, 1, 9]


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "LA", "P"])
@pytest.mark.parametrize("suffix", [".png", ".PNG", ".tif"])
def test_every_way_to_save_grey_gives_the_same(tmp_path, mode, suffix):
    dataset = load(fill(tmp_path, Image.fromarray(GREY).convert(mode), suffix))
    assert dataset.train.images.dtype == np.uint8
    assert amplitudes(dataset)[0, ..., 0] == pytest.approx(GREY / 255)


def test_colour_order_and_transparency(tmp_path):
    fill(tmp_path, Image.new("RGBA", (4, 4), (255, 102, 0, 128)))
    assert amplitudes(load(tmp_path))[0, 0, 0] == pytest.approx([0.5, 0.2, 0], abs=0.005)


@pytest.mark.parametrize("channels", [1, 3])
def test_a_cameras_twelve_bits_keep_their_range(tmp_path, channels):
    frame = np.linspace(0, 4095, 48 * channels).astype(np.uint16).reshape(6, 8, channels)
    for name in "ab":
        (tmp_path / name).mkdir()
        for number in range(3):
            cv2.imwrite(str(tmp_path / name / f"{number}.TIF"), frame[..., ::-1])
    dataset = load(tmp_path, encoding="intensity")
    assert np.array_equal(dataset.train.images[0], frame)
    assert amplitudes(dataset)[0] == pytest.approx(np.sqrt(frame / 4095))
    assert np.array_equal(read_input(tmp_path / "a/0.TIF", dataset.preprocessing), amplitudes(dataset)[0])


def test_real_folders(tmp_path):
    root = tmp_path / "unpacked"
    fill(root / "Train", classes=("Ölfilm", "two words"))
    fill(root / "TEST", classes=("two words",), count=2)
    (root / "Train/.ipynb_checkpoints").mkdir()
    for stray in (".DS_Store", "Train/Ölfilm/._é 0.png", "Train/Ölfilm/Thumbs.db", "Train/notes.txt"):
        (root / stray).write_text("x")
    dataset = load(tmp_path)
    assert dataset.preprocessing.class_names == ("two words", "Ölfilm")
    assert (len(dataset.train.labels), list(dataset.validation.labels)) == (10, [0, 0])


def test_faults_in_a_folder_name_the_file(tmp_path):
    fill(tmp_path / "train")
    Image.new("L", (9, 9)).save(tmp_path / "train/b/odd.jpg")
    with pytest.raises(BadInput, match=r"odd\.jpg is 9×9.*image_size"):
        load(tmp_path)
    assert load(tmp_path, image_size=(5, 4)).preprocessing.image_shape == (5, 4, 1)
    fill(tmp_path / "test", classes=("c",))
    with pytest.raises(BadInput, match=r"test/c/.*none to train on"):
        load(tmp_path, image_size=5)


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_a_cut_off_image_is_refused(tmp_path, suffix):
    fill(tmp_path, Image.fromarray(IMAGES.reshape(40, 48)), suffix)
    broken = tmp_path / "a" / f"é 3{suffix}"
    broken.write_bytes(broken.read_bytes()[:-300])
    with pytest.raises(BadInput, match="é 3"):
        load(tmp_path)


def test_splits_and_subsets_are_stratified_seeded_and_disjoint(tmp_path):
    np.savez(tmp_path / "d.npz", x_train=IMAGES, y_train=LABELS)
    whole, again = load(tmp_path / "d.npz"), load(tmp_path / "d.npz")
    assert list(np.bincount(whole.validation.labels)) == [2, 2, 2, 2]
    assert whole.digest == again.digest != load(tmp_path / "d.npz", split_seed=1).digest
    small = load(tmp_path / "d.npz", train_size=4, holdout=8)
    assert sorted(small.train.labels) == [0, 1, 2, 3]
    parts = [{image.tobytes() for image in split.images} for split in (small.train, small.validation, whole.validation)]
    assert len(set.union(*parts)) == 4 + 8 + 8


@pytest.mark.parametrize(
    "labels", [LABELS[:, None] + 1, np.eye(4)[LABELS], np.array(list("abcd"))[LABELS], LABELS * 1.0]
)
def test_labels_as_people_store_them(tmp_path, labels):
    np.savez(tmp_path / "d.npz", X_train=IMAGES, Y_train=labels, X_test=IMAGES, Y_test=labels)
    assert np.array_equal(load(tmp_path / "d.npz").validation.labels, LABELS)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"x_train": np.where(IMAGES == 7, np.nan, 0), "y_train": LABELS}, "NaN"),
        ({"x_train": IMAGES.astype(object), "y_train": LABELS}, "pickled"),
        ({"x_train": IMAGES, "y_train": LABELS[1:]}, "40 images for 39 labels"),
        ({"pictures": IMAGES}, "x_train"),
        ({"x_train": IMAGES, "y_train": LABELS, "x_test": IMAGES, "y_test": LABELS + 1}, "class '4'"),
    ],
)
def test_bad_npz_files(tmp_path, arrays, cause):
    np.savez(tmp_path / "d.npz", **arrays)
    with pytest.raises(BadInput, match=rf"d\.npz.*{cause}"):
        load(tmp_path / "d.npz")


def test_cifar_archive(tmp_path):
    record = bytes([1]) + bytes([10] * 1024 + [20] * 1024 + [30] * 1024)
    with tarfile.open(tmp_path / "cifar-10-binary.tar.gz", "w:gz") as archive:
        for name in ("data_batch_1.bin", "test_batch.bin"):
            member = tarfile.TarInfo(f"cifar-10-batches-bin/{name}")
            member.size = 2 * len(record)
            archive.addfile(member, io.BytesIO(record + bytes([0]) + record[1:]))
    dataset = load(tmp_path, name="cifar10")
    assert (list(dataset.train.labels), list(dataset.train.images[0, 3, 4])) == ([1, 0], [10, 20, 30])


def test_downloads_once_with_checksums_and_explains_when_offline(tmp_path, monkeypatch):
    arrays = {"train-images-idx3-ubyte.gz": IMAGES, "train-labels-idx1-ubyte.gz": (np.arange(40) % 10).astype("uint8")}
    checksums = {}
    for name, array in arrays.items():
        (tmp_path / name).write_bytes(gzip.compress(idx2numpy.convert_to_string(array)))
        checksums[name] = "md5:" + hashlib.md5((tmp_path / name).read_bytes()).hexdigest()
    server = http.server.HTTPServer(("127.0.0.1", 0), partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/"
    monkeypatch.setenv("OPTEXP_DATA", str(tmp_path / "cache"))
    monkeypatch.setitem(standard.DOWNLOADS, "fashion_mnist", (url, dict.fromkeys(arrays, "md5:00")))
    with pytest.raises(BadInput, match="downloading it failed"):
        load(None, name="fashion_mnist")
    monkeypatch.setitem(standard.DOWNLOADS, "fashion_mnist", (url, checksums))
    first = load(None, name="fashion_mnist")
    server.shutdown()
    server.server_close()
    assert load(None, name="fashion_mnist").digest == first.digest
    assert first.preprocessing.class_names[9] == "Ankle boot"
    monkeypatch.setenv("OPTEXP_DATA", str(tmp_path / "empty"))
    with pytest.raises(BadInput, match=r"Put train-images.* in .*empty"):
        load(None, name="fashion_mnist")
