import numpy as np
import pytest
from data_files import as_set, load, noise, told
from PIL import Image

from optexp.support.errors import BadInput

SQUARES = noise(0, (10, 4, 4))
NAMES = ["cat", "dog"] * 5
PIXELS = [f"pixel{number}" for number in range(16)]


def labelled(dataset):
    splits = (dataset.train, dataset.validation)
    names = dataset.preprocessing.class_names
    return {image.tobytes(): names[label] for split in splits for image, label in zip(*split, strict=True)}


EXPECTED = {image.tobytes(): name for image, name in zip(SQUARES, NAMES, strict=True)}


@pytest.fixture
def pictures(tmp_path):
    (tmp_path / "images").mkdir()
    for number, image in enumerate(SQUARES):
        Image.fromarray(image).save(tmp_path / f"images/{number}.png")
    return tmp_path


def write_labels(folder, above, row, below=""):
    rows = "".join(row.format(number=number, name=name) + "\n" for number, name in enumerate(NAMES))
    (folder / "labels.csv").write_text(above + rows + below, encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    ("above", "row"),
    [
        ("file,label\n", "{number}.png,{name}"),
        ("", "{number}.png,{name}"),
        ("\ufeffMy pictures, 2026\n\nClass;Note;File name\n", " {name} ;;images\\{number}.png"),
        (",id,breed\n", '{number},{number},"{name}"'),
        ("label\timage\n", "{name}\t./images/{number}.png"),
    ],
)
def test_labels_as_people_list_them(pictures, above, row):
    write_labels(pictures, above, row)
    assert labelled(load(pictures)) == labelled(load(pictures / "labels.csv")) == EXPECTED


def test_numbers_as_labels_are_not_taken_for_file_names(pictures):
    (pictures / "labels.csv").write_text("".join(f"{number % 2}.0,{number}.png\n" for number in range(9)))
    dataset = load(pictures)
    assert labelled(dataset) == {image.tobytes(): str(number % 2) for number, image in enumerate(SQUARES[:9])}
    assert "9.png: given no label" in told(dataset)


def test_a_column_or_a_second_file_gives_the_test_part(pictures):
    rows = [f"{number}.png,{name},{'train' if number < 6 else 'test'}\n" for number, name in enumerate(NAMES)]
    (pictures / "labels.csv").write_text("file,label,split\n" + "".join(rows))
    assert as_set(load(pictures).validation.images) == as_set(SQUARES[6:])
    for name, part in {"train": range(8), "test": range(8, 10)}.items():
        (pictures / f"{name}.csv").write_text("".join(f"{number}.png,{NAMES[number]}\n" for number in part))
    assert as_set(load(pictures).validation.images) == as_set(SQUARES[8:])


@pytest.mark.parametrize(
    ("below", "cause"),
    [
        ("77.png,cat\n", "line 12: there is no picture '77.png'"),
        ("3.png,\n", "line 12: there is no label"),
        ("3.png,cat\n", "both 'cat' and 'dog'"),
        ("3.png,dog, small\n", "line 12: there are 3 cells"),
    ],
)
def test_faulty_labels_are_refused(pictures, below, cause):
    with pytest.raises(BadInput, match=cause):
        load(write_labels(pictures, "file,label\n", "{number}.png,{name}", below))


def write_pixels(folder, columns, has_header=True, separator=",", below=""):
    rows = [columns] if has_header else []
    for number, (image, name) in enumerate(zip(SQUARES, NAMES, strict=True)):
        cells = {"label": name, "id": number} | dict(zip(PIXELS, image.ravel(), strict=True))
        rows.append([str(cells[column]) for column in columns])
    (folder / "pixels.csv").write_text("".join(separator.join(row) + "\n" for row in rows) + below)
    return folder / "pixels.csv"


@pytest.mark.parametrize(
    ("columns", "has_header", "separator"),
    [
        (["label", *PIXELS], True, ","),
        (["id", *sorted(PIXELS), "label"], True, ";"),
        (["label", *PIXELS], False, ","),
        ([*PIXELS, "label"], False, "\t"),
    ],
)
def test_pixels_as_people_list_them(tmp_path, columns, has_header, separator):
    dataset = load(write_pixels(tmp_path, columns, has_header, separator))
    assert (labelled(dataset), dataset.preprocessing.image_shape) == (EXPECTED, (4, 4, 1))


@pytest.mark.parametrize(
    ("columns", "below", "cause"),
    [
        (["label", *PIXELS[1:]], "", "15 columns of pixels"),
        (PIXELS, "", "no column of labels"),
        (["label", *PIXELS], "cat,1,,3" + ",0" * 13, "line 12: column 3"),
        (["label", *PIXELS], "cat" + ",0" * 15, "line 12: column 17"),
        (["label", *PIXELS], "cat" + ",0" * 17, "line 12: there are 18 cells"),
        (["label", *PIXELS], "cat" + ",1.023" * 16, "line 12: is '1.023' in thousands"),
        (["label", *PIXELS], "cat" + ",nan" * 16, "line 12"),
    ],
)
def test_faulty_pixels_are_refused(tmp_path, columns, below, cause):
    with pytest.raises(BadInput, match=cause):
        load(write_pixels(tmp_path, columns, below=below))


def test_a_label_that_could_be_at_either_end_is_refused(tmp_path):
    np.savetxt(tmp_path / "d.csv", noise(0, (10, 17)), "%d", ",")
    with pytest.raises(BadInput, match="first column or the last"):
        load(tmp_path / "d.csv")
