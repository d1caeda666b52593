"""From YAML groups and edits to a checked config.

Hydra composes each file with its defaults list. The edits are applied here, so that `optical`, a slash
and a dot mean the same on a fresh config as on a run's stored one.
"""

import copy
import re
import warnings
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from optexp.config.choices import LAYER_GROUPS, TOP_GROUPS, choices
from optexp.config.overrides import Edit, expand
from optexp.experiment.schema import LAYER_NAMES, Config
from optexp.experiment.settings import Electronics
from optexp.optics.settings import Convolution
from optexp.support.errors import BadInput, not_among
from optexp.support.files import shipped_conf

Tree = dict[str, Any]
LAYER_SETS = ("layers", "optical")
SHAPE_SETTINGS = (*Convolution.model_fields, *Electronics.model_fields, "trainable")
DENSE_HEAD_SETTINGS = ("model.dense_units", "train.dense_dropout")
DEVICE_KEYS = ("devices", "faults_seed")
EXAMPLE_RIG = Edit("rig", "example")
COMPOSE_ERRORS = (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError)

# Without `_self_`, a file's own values win over its defaults list, which is what its author expects.
warnings.filterwarnings("ignore", ".*Defaults list is missing `_self_`")


class NoOpticalLayer(BadInput):
    """`optical` stands for no layer of this network."""


def config_loader(config_dir: Path | None) -> ConfigLoaderImpl:
    """Hydra's, with a user's folder ahead of the shipped one."""
    search_path = create_config_search_path(f"file://{shipped_conf()}")
    if config_dir:
        search_path.prepend("user", f"file://{config_dir.absolute()}")
    return ConfigLoaderImpl(search_path)


class Composer:
    """Makes configs from the shipped YAML files, and from those in `config_dir`."""

    def __init__(self, config_dir: Path | None = None) -> None:
        self.config_dir = config_dir
        self._files: dict[str, Tree] = {}

    def expand(self, overrides: Sequence[str]) -> list[list[Edit]]:
        return expand(overrides, lambda key: choices(_group(key) or key, self.config_dir))

    def compose(self, edits: Sequence[Edit], stored: Config | None = None) -> Config:
        """The default config, or a stored one, with the edits made."""
        for edit in edits:
            if edit.root == "rig" and edit.changes(*DEVICE_KEYS):
                raise BadInput(f"{edit}: only measure, calibrate and adapt use a rig's devices")
        return self.compose_with_devices(edits, stored)[0]

    def compose_with_devices(self, edits: Sequence[Edit], stored: Config | None = None) -> tuple[Config, Tree | None]:
        """And apart from it, so that no run stores them, the settings of any devices that the rig names."""
        tree = stored.as_dict() if stored else self._defaults()
        keeps_shapes = stored is not None or any(edit.key == "network" for edit in edits)
        after_layers = [edit for edit in edits if edit.root == "rig" or edit.key.endswith(".pixels")]
        self._apply_all([edit for edit in edits if edit not in after_layers], tree, keeps_shapes)
        optical = _optical_layers(tree).values()
        if not optical:
            tree["rig"] = None
        if any(layer.get("layout") == "tiled" for layer in optical) and not tree.get("rig"):
            after_layers.insert(0, EXAMPLE_RIG)
        for layer in optical:  # from the panel that a layer's own file picks
            if isinstance(layer.get("slm"), dict) and "pixels" in layer["slm"]:
                layer.setdefault("pixels", layer["slm"].pop("pixels"))
        self._apply_all(after_layers, tree, keeps_shapes)
        self._hand_out_the_twin(edits, tree, keeps_shapes)
        try:
            resolved: Any = OmegaConf.to_container(OmegaConf.create(tree), resolve=True)
        except OmegaConfBaseException as error:
            raise BadInput(first_lines(error)) from None
        devices = _taken_devices(resolved.get("rig"))
        config = Config.checked(resolved)
        for edit in edits:
            if edit.key in DENSE_HEAD_SETTINGS and config.model.head != "dense":
                raise BadInput(f"{edit}: model.head={config.model.head} has no hidden dense layer. Drop one of the two")
        return config, devices

    def _hand_out_the_twin(self, edits: Sequence[Edit], tree: Tree, keeps_shapes: bool) -> None:
        """Give every optical layer the panel and the noise that a rig's file may bring. Edits have the last word."""
        rig = tree.get("rig") or {}
        brought = {group: rig.pop(group) for group in ("slm", "noise") if group in rig}
        own_edits = [edit for edit in edits if edit.root != "rig" and edit.changes(*brought)]
        for edit in own_edits:
            if _picks_a_file(edit) and edit.changes("slm"):
                raise BadInput(f"{edit}: this rig brings its own, measured panel. Drop one of the two")
        for layer in _optical_layers(tree).values():
            if "noise" in brought:
                layer["noise"] = {}
            for group, settings in brought.items():
                _merge(layer, group, settings)
        self._apply_all(own_edits, tree, keeps_shapes)

    def _defaults(self) -> Tree:
        tree = self._load("config", None)
        if self.config_dir and (self.config_dir / "config.yaml").exists():
            for key, value in self._load("config", self.config_dir).items():
                _merge(tree, key, value)
        return tree

    def _apply_all(self, edits: Sequence[Edit], tree: Tree, keeps_shapes: bool) -> None:
        for edit in sorted(edits, key=_precedence):
            for root in _roots(edit, tree):
                self._apply(edit._replace(key=root + edit.key.removeprefix(edit.root)), tree, keeps_shapes)

    def _apply(self, edit: Edit, tree: Tree, keeps_shapes: bool) -> None:
        *parents, name = re.split(r"[./]", edit.key)
        if "/" in edit.key and not _group(edit.key):
            raise not_among("group", edit.key, [f"{edit.root}/{group}" for group in LAYER_GROUPS])
        if parents and parents[0] in LAYER_NAMES and not tree.get(parents[0]):
            raise BadInput(f"{edit}: there is no {parents[0]}. Add one first, as in {parents[0]}=phase_sru")
        if parents[:1] == ["rig"] and not tree.get("rig"):
            raise BadInput(f"{edit}: there is no rig. Pick one first, as in rig=example")
        for parent in parents:
            tree = tree.setdefault(parent, {})
            if not isinstance(tree, dict):
                raise BadInput(f"{edit}: {parent} is a single value, with no settings under it")
        if not _picks_a_file(edit):
            _merge(tree, name, edit.value)
        elif name in (*LAYER_NAMES, "rig") and edit.value in ("none", None):
            tree[name] = None
        elif name == "network":
            tree |= dict.fromkeys(LAYER_NAMES) | self._pick("network", str(edit.value))
        else:
            picked = self._pick(_group(edit.key) or "", str(edit.value))
            if keeps_shapes and name in LAYER_NAMES and tree.get(name):  # a preset changes only the hardware
                picked = {key: tree[name][key] for key in SHAPE_SETTINGS if key in tree[name]} | picked
            tree[name] = picked
            _pick_square_pixels(tree, name)

    def _pick(self, group: str, name: str) -> Any:
        if name not in (known := choices(group, self.config_dir)):
            kind = "layer preset" if group == "layer" else group.removeprefix("layer/")
            raise not_among(kind, name, [*known, "none"] if group == "layer" else known)
        tree = self._load(f"{group}/{name}.yaml", self.config_dir)
        for part in group.split("/"):
            if tree.keys() - {part}:
                raise BadInput(f"{known[name]} sets things outside its group: remove its @package line")
            tree = tree.get(part, {})
        return tree

    def _load(self, name: str, config_dir: Path | None) -> Tree:
        if config_dir is None:
            return copy.deepcopy(_shipped_file(name))
        if name not in self._files:
            self._files[name] = _file(name, config_dir)
        return copy.deepcopy(self._files[name])


def _file(name: str, config_dir: Path | None) -> Tree:
    try:
        composed = config_loader(config_dir).load_configuration(name, [], RunMode.RUN, from_shell=False)
    except COMPOSE_ERRORS as error:
        raise BadInput(f"{name}: {first_lines(error)}") from None
    tree: Any = OmegaConf.to_container(composed)
    del tree["hydra"]
    return _with_plain_words(tree)


@cache
def _shipped_file(name: str) -> Tree:
    """A user's files may change while a process lives, but ours do not."""
    return _file(name, None)


def _group(key: str) -> str | None:
    """The folder of YAML files that this key chooses from."""
    if key in TOP_GROUPS:
        return key
    root, *rest = re.split(r"[./]", key)
    if root in (*LAYER_NAMES, *LAYER_SETS) and len(rest) <= 1 and set(rest) <= set(LAYER_GROUPS):
        return "/".join(["layer", *rest])
    return None


def _picks_a_file(edit: Edit) -> bool:
    return _group(edit.key) is not None and not isinstance(edit.value, dict)


def _precedence(edit: Edit) -> tuple[int, int]:
    """Whatever the order on the command line: a network, presets, groups, values; within each, the narrowest last."""
    narrowness = LAYER_SETS.index(edit.root) if edit.root in LAYER_SETS else len(LAYER_SETS)
    if not _picks_a_file(edit):
        return 5, narrowness
    if edit.key == "network":
        return 0, 0
    if _group(edit.key) == "layer":
        return 3 if edit.root == "optical" else 1, narrowness  # it waits for all that say which layers are optical
    return 2 if _group(edit.key) == "layer/type" and edit.root != "optical" else 4, narrowness


def _roots(edit: Edit, tree: Tree) -> list[str]:
    """What the edit's first word stands for."""
    if edit.root not in LAYER_SETS:
        return [edit.root]
    if edit.root == "layers":
        if not _layer_names(tree):
            raise BadInput(f"{edit}: the network has no layer. Add one first, as in layer1=phase_sru")
        return _layer_names(tree)
    if optical := _optical_layers(tree):
        return list(optical)
    raise NoOpticalLayer(
        f"{edit}: the network has no optical layer. Make one first, as in layer2/type=optical, or write `layers`"
    )


def _pick_square_pixels(tree: Tree, picked: str) -> None:
    """A rig has square pixels, in every optical layer. So has a panel whose file says so, in its own layer."""
    if picked == "rig":
        for layer in _optical_layers(tree).values():
            layer["pixels"] = "square"
    if picked == "slm" and "pixels" in tree["slm"]:
        tree["pixels"] = tree["slm"].pop("pixels")


def _taken_devices(rig: Tree | None) -> Tree | None:
    devices, faults_seed = ((rig or {}).pop(key, None) for key in DEVICE_KEYS)
    if not isinstance(devices, dict | None):
        raise BadInput(f"rig.devices holds settings, as in rig.devices.driver={devices}")
    return devices and devices | ({} if faults_seed is None else {"faults_seed": faults_seed})


def _optical_layers(tree: Tree) -> dict[str, Tree]:
    return {name: tree[name] for name in _layer_names(tree) if tree[name].get("type") != "digital"}


def _layer_names(tree: Tree) -> list[str]:
    return [name for name in LAYER_NAMES if isinstance(tree.get(name), dict)]


def _merge(tree: Tree, key: str, value: Any) -> None:
    if isinstance(value, dict) and isinstance(tree.get(key), dict):
        for inner_key, inner_value in value.items():
            _merge(tree[key], inner_key, inner_value)
    else:
        tree[key] = copy.deepcopy(value)


def _with_plain_words(tree: Tree) -> Tree:
    """A Hydra file must be a mapping, so the one-word groups say `name: sru`. The schema wants the word."""
    for key, value in tree.items():
        if isinstance(value, dict):
            is_word = key in ("type", "activation", "bias") and value.keys() == {"name"}
            tree[key] = value["name"] if is_word else _with_plain_words(value)
    return tree


def first_lines(error: Exception) -> str:
    """Hydra's message without its search path."""
    return " ".join(str(error).split("Config search path")[0].split("full_key")[0].split())
