"""Many labelled picture files, brought to one shape and one type."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from optexp.data.pictures import read_picture
from optexp.data.resizing import as_type, empty_stack, require_room, resized
from optexp.data.scale import OTHER_SCALE_RATIO, scale_holding, top_of_type
from optexp.data.settings import Data
from optexp.data.source import Part, Role, Source, numbered_classes
from optexp.data.survey import CHANGE_SEPARATOR, CachedSurvey, Survey
from optexp.optics.geometry import Size, size_text
from optexp.support.errors import BadInput
from optexp.support.text import counted, listed


def picture_source(root: Path, files: dict[Role, list[str]], labels: dict[Role, np.ndarray], data: Data) -> Source:
    """A source from each part's files and their labels."""
    every_file = [file for part in files.values() for file in part]
    size, first = data.image_size, read_picture(Path(every_file[0]))
    needed = min(data.train_size or len(every_file), len(files["train"]))
    require_room(needed, (*(size or first.shape[:2]), first.shape[2]), first.dtype)  # before the long read
    cache = CachedSurvey(root, every_file, size)
    pictures = PictureSet(every_file, cache.survey, size)
    pictures.require_one_shape()
    class_names, numbers = numbered_classes(labels)
    parts, start = {}, 0
    for role, part_files in files.items():
        rows = np.arange(start, start + len(part_files))
        parts[role] = Part(pictures.fetch, rows, numbers[role], cache.survey.ids[rows])
        start += len(part_files)
    return Source(parts, class_names, pictures.notes(), pictures.depth_objections(), on_accepted=cache.save)


@dataclass(frozen=True)
class PictureSet:
    """Surveyed files, whose pixels can be fetched in any order."""

    files: list[str]
    survey: Survey
    size: Size | None

    @cached_property
    def shape(self) -> tuple[int, int, int]:
        """Of every image that is fetched. Grey pictures among colour ones become colour."""
        rows, columns = self.size or self.survey.shapes[0, :2]
        return int(rows), int(columns), int(self.survey.shapes[:, 2].max())

    @cached_property
    def dtype(self) -> np.dtype:
        """The widest of the files' types."""
        return np.result_type(*set(self.survey.types.tolist()))

    def fetch(self, rows: np.ndarray) -> np.ndarray:
        """These files' pixels, as (image, row, column, channel)."""
        stack = empty_stack(len(rows), self.shape, self.dtype)
        types, starts = self.survey.types.tolist(), self.survey.starts.tolist()
        shapes = [(*self.shape[:2], channels) for channels in self.survey.shapes[:, 2].tolist()]
        for index, row in enumerate(rows.tolist()):
            if self.survey.kept.size:
                pixels = np.ndarray(shapes[row], types[row], self.survey.kept, offset=starts[row])
            else:
                pixels = resized(read_picture(Path(self.files[row])), self.size)
            if pixels.dtype != self.dtype:
                pixels = as_type(pixels * self._widening(pixels.dtype), self.dtype)
            stack[index] = pixels
        return stack

    def require_one_shape(self) -> None:
        """Refuse pictures that cannot be stacked, naming one of the odd ones."""
        shapes, pages = self.survey.shapes, self.survey.pages
        channels = np.where((pages == 1) & (shapes[:, 2] == 3), 1, shapes[:, 2])  # grey and colour do mix
        if pair := _odd_and_usual(pages):
            odd, usual = (f"{self.files[row]} has {counted(pages[row], 'page')}" for row in pair)
            raise BadInput(
                f"{odd}, but {usual}. Pages are read as one image's channels: "
                "if these are separate images, save each as a file of its own"
            )
        if pair := _odd_and_usual(channels):
            odd, usual = (f"{self.files[row]} has {counted(shapes[row, 2], 'channel')}" for row in pair)
            raise BadInput(f"{odd}, but {usual}: every image needs the same channels")
        if not self.size and (pair := _odd_and_usual(shapes[:, :2])):
            odd, usual = (f"{self.files[row]} is {size_text(shapes[row, :2].tolist())}" for row in pair)
            raise BadInput(f"{odd}, but {usual}: set data.image_size to resize them all")

    def depth_objections(self) -> list[str]:
        """Files of two types share a scale only if each kind fills its own type."""
        types, peaks = self.survey.types, self.survey.peaks
        if not (pair := _odd_and_usual(types)):
            return []
        typical_shares, all_fill_their_type = [], True
        for name in np.unique(types):
            dtype, type_peaks = np.dtype(name), peaks[types == name]
            typical_shares.append(np.median(type_peaks) / top_of_type(dtype))
            all_fill_their_type &= scale_holding(abs(type_peaks.max()), dtype) == top_of_type(dtype)
        if all_fill_their_type and max(typical_shares) <= OTHER_SCALE_RATIO * min(typical_shares):
            return []
        odd, usual = (f"{self.files[row]} is {types[row]} and reaches {peaks[row]:g}" for row in pair)
        return [f"{odd}, but {usual}, so they share no scale: save all at one depth"]

    def notes(self) -> list[str]:
        """Each thing that was done to any file, with the files."""
        survey = self.survey
        rows_by_change: dict[str, list[int]] = defaultdict(list)
        for place, wording in enumerate(survey.wordings):
            for change in filter(None, wording.split(CHANGE_SEPARATOR)):
                rows_by_change[change] += np.flatnonzero(survey.changes == place).tolist()
        rows_by_change["grey, and read as colour like the rest"] += np.flatnonzero(
            survey.shapes[:, 2] < self.shape[2]
        ).tolist()
        is_resized = (survey.shapes[:, :2] != self.shape[:2]).any(axis=1)
        rows_by_change[f"resized to {size_text(self.shape[:2])}"] += np.flatnonzero(is_resized).tolist()
        for name in sorted(set(survey.types.tolist()) - {self.dtype.name}):
            change = f"{name}, multiplied by {self._widening(np.dtype(name)):g} to match the {self.dtype} pictures"
            rows_by_change[change] += np.flatnonzero(survey.types == name).tolist()
        return [self._note(change, rows) for change, rows in rows_by_change.items() if rows]

    def _note(self, change: str, rows: list[int]) -> str:
        if len(rows) == len(self.files):
            return f"every picture: {change}"
        first = Path(*Path(self.files[rows[0]]).parts[-2:])
        return f"{listed([first, *rows[1:]], most=1)}: {change}"

    def _widening(self, dtype: np.dtype) -> float:
        return top_of_type(self.dtype) / top_of_type(dtype)


def _odd_and_usual(values: np.ndarray) -> tuple[int, int] | None:
    """The first place of the rarest value and of the commonest, or None if all are alike."""
    if (values == values[0]).all():
        return None
    texts = [str(value) for value in values.tolist()]
    ranked = Counter(texts).most_common()
    return texts.index(ranked[-1][0]), texts.index(ranked[0][0])
