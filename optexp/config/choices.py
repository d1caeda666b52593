"""Which YAML files there are to choose from. Needs no Hydra, so that `--help` is quick."""

from pathlib import Path

from optexp.support.files import shipped_conf

TOP_GROUPS = ("network", "rig", "data", "model", "train")
LAYER_GROUPS = ("type", "slm", "activation", "bias", "noise")


def choices(group: str, config_dir: Path | None = None) -> dict[str, Path]:
    """By name. A user's file hides ours of the same name."""
    folders = [shipped_conf(), config_dir] if config_dir else [shipped_conf()]
    return dict(sorted({file.stem: file for folder in folders for file in (folder / group).glob("*.yaml")}.items()))
