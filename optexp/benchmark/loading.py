"""Loading a folder of pictures: for the first time, and again from the cache, as a sweep's later jobs do."""

import os
import statistics
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import pandas as pd

from optexp.data.loading import load_dataset
from optexp.data.settings import Data


def load_times(pictures: Path, rounds: int) -> pd.DataFrame:
    """With a cache of its own, which starts empty."""
    data, times_s = Data(name="custom", path=pictures.resolve()), []
    with tempfile.TemporaryDirectory(prefix="optexp-bench-") as results, patch.dict(os.environ, OPTEXP_RESULTS=results):
        for _ in range(1 + rounds):
            load_dataset.cache_clear()
            start = time.perf_counter()
            dataset = load_dataset(data)
            times_s.append(time.perf_counter() - start)
    count = len(dataset.train.labels) + len(dataset.validation.labels)
    lines = [["the first job", f"{times_s[0]:.2f}"], ["each later job", f"{statistics.median(times_s[1:]):.2f}"]]
    return pd.DataFrame(lines, columns=[f"loading {count:,} pictures", "s"])
