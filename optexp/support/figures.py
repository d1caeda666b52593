"""Making and saving Matplotlib figures, with no window and no global state."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from optexp.support.files import whole_file

matplotlib.rcParams["text.parse_math"] = False  # a $ in a user's label is a dollar sign


def new_figure(width_in: float, height_in: float) -> Figure:
    return Figure(figsize=(width_in, height_in), dpi=110, layout="constrained")


def save_figure(figure: Figure, path: Path) -> None:
    with whole_file(path) as scratch:
        figure.savefig(scratch, metadata={"CreationDate": None} if path.suffix == ".pdf" else None)
