import struct
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from data_files import noise
from PIL import ExifTags, Image, ImageOps

from optexp.data.pictures import open_picture, read_picture
from optexp.support.errors import BadInput

GREY = noise(0)
BANDS = noise(1, (6, 8, 5), peak=4095)


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "LA", "P"])
@pytest.mark.parametrize("suffix", [".PNG", ".tif"])
def test_every_way_to_save_grey_gives_the_same(tmp_path, mode, suffix):
    Image.fromarray(GREY).convert(mode).save(tmp_path / f"p{suffix}")
    picture = open_picture(tmp_path / f"p{suffix}")
    assert (picture.pixels.dtype, picture.changes) == (np.uint8, ())
    assert np.array_equal(picture.pixels, GREY[..., None])


@pytest.mark.parametrize("suffix", [".png", ".tif", ".bmp"])
def test_one_bit_is_black_and_white(tmp_path, suffix):
    Image.fromarray(GREY > 99).save(tmp_path / f"p{suffix}")
    assert np.array_equal(read_picture(tmp_path / f"p{suffix}")[..., 0], np.where(GREY > 99, 255, 0))


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_colour_order_and_transparency(tmp_path, suffix):
    Image.new("RGBA", (4, 4), (255, 102, 0, 128)).save(tmp_path / f"p{suffix}")
    picture = open_picture(tmp_path / f"p{suffix}")
    assert (list(picture.pixels[0, 0]), picture.changes) == ([128, 51, 0], ("transparent pixels made dark",))


@pytest.mark.parametrize("suffix", [".png", ".tif", ".ppm"])
def test_colour_keeps_its_sixteen_bits(tmp_path, suffix):
    cv2.imwrite(str(tmp_path / f"p{suffix}"), BANDS[..., 2::-1])
    assert np.array_equal(read_picture(tmp_path / f"p{suffix}"), BANDS[..., :3])


@pytest.mark.parametrize(
    ("channels", "channels_first", "options"),
    [
        (3, True, {"photometric": "rgb", "planarconfig": "separate"}),
        (4, False, {"photometric": "rgb", "extrasamples": ["unspecified"]}),
        (4, False, {"photometric": "rgb"}),  # which calls the fourth band alpha
        (5, False, {}),
        (3, True, {"imagej": True}),
        (2, True, {"photometric": "minisblack", "byteorder": ">", "compression": "lzw"}),
    ],
)
def test_a_tiff_keeps_every_band_and_page(tmp_path, channels, channels_first, options):
    bands = BANDS[..., :channels]
    tifffile.imwrite(tmp_path / "p.tif", np.moveaxis(bands, 2, 0) if channels_first else bands, **options)
    assert np.array_equal(read_picture(tmp_path / "p.tif"), bands)


def test_pages_written_one_by_one_are_channels_and_a_thumbnail_is_not(tmp_path):
    with tifffile.TiffWriter(tmp_path / "p.tif") as file:
        file.write(BANDS[..., 0])
        file.write(BANDS[..., 1])
        file.write(GREY[:3, :4], subfiletype=1)
    assert np.array_equal(read_picture(tmp_path / "p.tif"), BANDS[..., :2])
    tifffile.imwrite(tmp_path / "p.tif", GREY[:2], append=True)
    with pytest.raises(BadInput, match="3 pages that differ"):
        read_picture(tmp_path / "p.tif")


def test_a_tiff_whose_zero_is_white(tmp_path):
    tifffile.imwrite(tmp_path / "p.tif", GREY, photometric="miniswhite")
    assert np.array_equal(read_picture(tmp_path / "p.tif")[..., 0], 255 - GREY)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp", ".tif"])
def test_pictures_are_turned_as_a_viewer_shows_them(tmp_path, orientation, suffix):
    path, exif = tmp_path / f"p{suffix}", Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(GREY).save(path, exif=exif, lossless=True)
    with path.open("rb") as file:
        shown = np.asarray(ImageOps.exif_transpose(Image.open(file)).convert("L"))
    picture = open_picture(path)
    assert picture.pixels[..., 0] == pytest.approx(shown.astype(int), abs=1)
    assert bool(picture.changes) == (orientation > 1)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".bmp"])
def test_a_cut_off_picture_is_refused(tmp_path, suffix):
    path = tmp_path / f"p{suffix}"
    Image.fromarray(noise(0, (40, 48))).save(path)
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(BadInput, match=rf"p\{suffix} is not a readable image"):
        read_picture(path)


def test_an_animation_is_refused(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "p.gif", append_images=[Image.fromarray(255 - GREY)], save_all=True)
    with pytest.raises(BadInput, match="2 frames"):
        read_picture(tmp_path / "p.gif")


@pytest.mark.parametrize("side", [13_000, 20_000])
def test_a_huge_picture_is_refused_by_its_header(tmp_path, side):
    Image.fromarray(GREY).save(tmp_path / "p.png")
    small = (tmp_path / "p.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
    (tmp_path / "p.png").write_bytes(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])
    with pytest.raises(BadInput, match="150 million pixels"):
        read_picture(tmp_path / "p.png")
