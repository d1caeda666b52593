"""Making and saving Matplotlib figures, with no window and no global state."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from optexp.support.files import whole_file

matplotlib.rcParams["text.parse_math"] = False  # a $ in a user's label is a dollar sign


def new_figure(width_in: float, height_in: float) -> Figure:
    """An empty figure that lays its parts out by itself."""
    return Figure(figsize=(width_in, height_in), dpi=110, layout="constrained")


def save_figure(figure: Figure, path: Path) -> None:
    """In the format that the path's suffix names."""
    with whole_file(path) as scratch:
        figure.savefig(scratch, metadata={"CreationDate": None} if path.suffix == ".pdf" else None)


def save_png_and_pdf(figure: Figure, folder: Path, name: str) -> None:
    """One for the screen, and one for a paper."""
    save_figure(figure, folder / f"{name}.png")
    figure.set_layout_engine(None)  # laying out takes longer than drawing, and is done
    save_figure(figure, folder / f"{name}.pdf")
