import numpy as np
import pytest
import tifffile
from data_files import fill, load, noise
from PIL import Image

from optexp.data.dataset import Preprocessing
from optexp.data.inputs import InputReader
from optexp.support.errors import BadInput

EIGHT_BITS = Preprocessing(
    class_names=("a", "b"), image_shape=(12, 12, 1), stored_type="uint8", full_scale=255, encoding="amplitude"
)
TWELVE_BITS = EIGHT_BITS.replace(stored_type="uint16", full_scale=4095)
BLOT = np.pad(noise(0, (8, 8)) / 255, 2)


def read(tmp_path, pixels, preprocessing=EIGHT_BITS, **options):
    tifffile.imwrite(tmp_path / "p.tif", pixels)
    amplitudes, remarks = InputReader(preprocessing, (0, 0), **options).read(tmp_path / "p.tif")
    return amplitudes[..., 0], "; ".join(remarks)


def test_a_training_picture_is_prepared_as_it_was_in_training(tmp_path):
    fill(tmp_path / "test", peak=4095, seed=1)
    dataset = load(fill(tmp_path / "train", peak=4095).parent, encoding="intensity", image_size=4)
    amplitudes, remarks = InputReader(dataset.preprocessing).read(tmp_path / "train/a/é 0.png")
    assert np.array_equal(amplitudes, dataset.preprocessing.amplitudes(dataset.train.images[0]))
    assert remarks == ("resized from 6×8",)


@pytest.mark.parametrize("run", [EIGHT_BITS, TWELVE_BITS])
@pytest.mark.parametrize(("peak", "dtype"), [(255, "u1"), (4095, "u2"), (65535, "u2"), (1, "f4"), (255, "f4")])
def test_every_depth_gives_the_same_input(tmp_path, run, peak, dtype):
    amplitudes, remarks = read(tmp_path, (BLOT * peak).astype(dtype), run)
    assert amplitudes == pytest.approx(BLOT, abs=0.005)
    assert remarks == ("" if peak == run.full_scale else f"read with a full scale of {peak}")


def test_a_dim_picture_from_the_runs_camera_stays_dim_unless_its_scale_is_given(tmp_path):
    dim = (BLOT * 255).astype("u2")
    amplitudes, remarks = read(tmp_path, dim, TWELVE_BITS)
    assert amplitudes == pytest.approx(dim / 4095)
    assert "--full-scale" in remarks
    assert read(tmp_path, dim, TWELVE_BITS, full_scale=255)[0] == pytest.approx(dim / 255)


def test_a_hot_pixel_does_not_darken_the_rest(tmp_path):
    pixels = (BLOT * 4095).astype("u2")
    pixels[5, 5] = 65535
    amplitudes, remarks = read(tmp_path, pixels, TWELVE_BITS)
    assert (amplitudes, remarks) == (pytest.approx(np.minimum(pixels / 4095, 1)), "clipped at 4095")


def test_dark_on_light_is_pointed_out_and_can_be_inverted(tmp_path):
    paper = (255 - BLOT * 255).round().astype("u1")
    assert "bright where the training images are dark" in read(tmp_path, paper)[1]
    assert "with --invert" in read(tmp_path, paper)[1]
    assert read(tmp_path, paper, invert=True) == (pytest.approx(BLOT, abs=1e-6), "")


def test_channels_are_converted_with_a_word_or_refused(tmp_path):
    Image.new("RGB", (12, 12), (255, 0, 0)).save(tmp_path / "red.png")
    amplitudes, remarks = InputReader(EIGHT_BITS).read(tmp_path / "red.png")
    assert (amplitudes[0, 0, 0], remarks) == (pytest.approx(0.299), ("colour made grey",))
    with pytest.raises(BadInput, match="in 30 pages"):
        read(tmp_path, noise(0, (30, 12, 12)))
