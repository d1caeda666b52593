"""A stored run's data: prepared as it was, and validated only on images that the run never trained on."""

from dataclasses import dataclass, replace

from optexp.data.dataset import Dataset, Preprocessing
from optexp.data.history import History
from optexp.data.loading import Purpose, load_dataset
from optexp.data.scale import OTHER_SCALE_RATIO, typical_range
from optexp.data.settings import Data
from optexp.optics.geometry import size_text
from optexp.support.errors import BadInput

AS_AN_OLD_RUN_TRAINED = Purpose(is_for_an_old_run=True)
UNCHECKED = "the run has no record of its images, so nothing shows that they are unchanged"


@dataclass(frozen=True)
class RunImages:
    """What a run knows of its images. One from before 0.3.0 has no history, and at most a digest."""

    data: Data
    preprocessing: Preprocessing
    history: History | None
    digest: str | None

    def for_scoring(self, data: Data) -> Dataset:
        """These images, prepared as the run's own were."""
        history, own_data = (self.history, None) if self.history else self._recovered(data)
        is_old_data = own_data is not None and (own_data.name, own_data.path) == (data.name, data.path)
        dataset = load_dataset(data, Purpose(history, is_training=False, is_for_an_old_run=is_old_data))
        found, trained = dataset.preprocessing, self.preprocessing
        if found.image_shape != trained.image_shape or (
            found.stored_type != trained.stored_type and not self._rescales(data)
        ):
            raise BadInput(
                f"data: the images are {size_text(found.image_shape)} {found.stored_type}, "
                f"but the run was trained on {size_text(trained.image_shape)} {trained.stored_type}"
            )
        if found.class_names != trained.class_names:
            raise BadInput(f"data: the classes are not those that the run learned ({', '.join(trained.class_names)})")
        if not self._rescales(data):
            dataset = self._on_the_runs_scale(dataset)
        if self.history and not data.full_scale:
            _require_within_scale(dataset)
        return self._noting_any_doubt(dataset, data)

    def for_fine_tuning(self, data: Data) -> Dataset:
        """These images, which may be of other classes. Those that seem to be from the run's camera keep its scale."""
        dataset = load_dataset(data, Purpose(self.history or self._recovered(data)[0]))
        found, trained = dataset.preprocessing, self.preprocessing
        if found.image_shape != trained.image_shape:
            raise BadInput(
                f"data: the images are {size_text(found.image_shape)}, "
                f"but the run was trained on {size_text(trained.image_shape)}"
            )
        smaller, larger = sorted((found.full_scale, trained.full_scale))
        if not found.clipped and found.stored_type == trained.stored_type and larger < OTHER_SCALE_RATIO * smaller:
            dataset = self._on_the_runs_scale(dataset)
        return self._noting_any_doubt(dataset, data)

    def _rescales(self, data: Data) -> bool:
        return data.full_scale not in (None, self.data.full_scale)

    def _on_the_runs_scale(self, dataset: Dataset) -> Dataset:
        trained = self.preprocessing
        return replace(
            dataset, preprocessing=dataset.preprocessing.replace(full_scale=trained.full_scale, clipped=trained.clipped)
        )

    def _recovered(self, asked: Data) -> tuple[History, Data | None]:
        """An old run's history, from splitting its data again, and where that data was found."""
        own_places = [self.data]
        if asked.path and asked.path != self.data.path:
            moved = self.data.replace(path=asked.path)
            own_places = [moved, self.data] if self.digest else [self.data, moved]  # only a digest can confirm a move
        causes = []
        for own_data in own_places:
            try:
                dataset = load_dataset(own_data, AS_AN_OLD_RUN_TRAINED)
            except BadInput as error:
                causes.append(str(error))
                continue
            if self.digest in (None, self._on_the_runs_scale(dataset).digest):
                return dataset.history, own_data
            read_now = "; ".join(line.removeprefix("data: ") for line in dataset.description())
            causes.append(
                f"the images at {own_data.path or own_data.name} have changed since it trained, "
                f"or are now read otherwise ({read_now})"
            )
        if self.digest is None:
            return History(), None
        raise BadInput(
            f"data: this run is from before 0.3.0, so only its own, unchanged data shows which images it trained on. "
            f"But {'; and '.join(causes)}. Give the path of that data, or train again. `optexp predict` still works"
        )

    def _noting_any_doubt(self, dataset: Dataset, data: Data) -> Dataset:
        is_known = self.history or self.digest or not (data.path or self.data.path)
        return dataset if is_known else replace(dataset, notes=(*dataset.notes, UNCHECKED))


def _require_within_scale(dataset: Dataset) -> None:
    low, high = typical_range(dataset.validation.images)
    full_scale = dataset.preprocessing.full_scale
    if max(high, -low) > OTHER_SCALE_RATIO * full_scale and not dataset.preprocessing.clipped:
        raise BadInput(
            f"data: the images run from {low:g} to {high:g}, but the run's full scale is {full_scale:g}: "
            "scale them as the training images were, or set data.full_scale"
        )
