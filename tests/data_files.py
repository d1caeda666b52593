"""Small datasets for the tests of the readers."""

import numpy as np
from PIL import Image

from optexp.data.loading import load_dataset
from optexp.data.settings import Data

IMAGES, LABELS = np.random.default_rng(0).integers(256, size=(40, 6, 8), dtype=np.uint8), np.arange(40) // 10


def load(path, **settings):
    load_dataset.cache_clear()
    return load_dataset(Data.checked({"name": "custom", "path": path} | settings))


def told(dataset):
    return "\n".join(dataset.description())


def noise(seed, shape=(6, 8), peak=255):
    return np.random.default_rng(seed).integers(peak + 1, size=shape).astype(np.min_scalar_type(peak))


def fill(root, classes=("a", "b"), count=5, suffix=".png", peak=255, seed=0):
    """A folder for each class, of pictures that all differ."""
    for label, name in enumerate(classes):
        (root / name).mkdir(parents=True, exist_ok=True)
        for number in range(count):
            Image.fromarray(noise([seed, label, number], peak=peak)).save(root / name / f"é {number}{suffix}")
    return root


def as_set(images):
    return {image.tobytes() for image in images}
