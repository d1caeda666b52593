"""`optexp export`: frames, alignment images, electronic weights and a manifest. This is a stored format."""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from optexp.experiment.workload import workload_of
from optexp.optics.settings import Convolution, Rig
from optexp.rig.added_phase import AddedPhase
from optexp.rig.demands import Demands, demands_of
from optexp.rig.drawing import draw_bench
from optexp.rig.export_options import ExportOptions
from optexp.rig.exported_layer import ALIGNMENT_IMAGES, ExportedLayer
from optexp.rig.filter_window import FilterWindow
from optexp.rig.frames import FilterFrames
from optexp.rig.hardware import on_real_panels, with_datasheet
from optexp.rig.notes import accuracy_notes, bench_notes
from optexp.rig.rasters import Raster
from optexp.rig.replays import Replays, norms
from optexp.rig.separate import SeparateExport
from optexp.rig.tiled import TiledExport
from optexp.runs.loaded import LoadedRun
from optexp.support.errors import named

MANIFEST_VERSION = 2
MANIFEST, WEIGHTS, DRAWING = "manifest.json", "weights.npz", "bench.png"


def export_run(trained: LoadedRun, run_id: str, options: ExportOptions, out: Path) -> str:
    """Write the export into `out`, whole or not at all. Returns the notes for the bench."""
    trained = with_datasheet(trained, options)
    run = on_real_panels(trained, options)
    added, demands = _planned(run, options)
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=out) as scratch_name:
        scratch = Path(scratch_name)
        written = {name: FilterFrames(run.model.get_layer(name), added[name]).write(scratch) for name in added}
        has_plain_replay = not run.config.rig and all(each.is_empty for each in added.values())
        replays = Replays.of(trained, run, written, has_plain_replay)
        kinds = {name: TiledExport if run.config.layers[name].is_tiled else SeparateExport for name in added}
        layers = {name: kind(added[name], demands[name], written[name], replays) for name, kind in kinds.items()}
        manifest = {
            "version": MANIFEST_VERSION,
            "run_id": run_id,
            "val_accuracy": replays.val_accuracy,
            "flawless_accuracy": replays.flawless_accuracy,
            "point_accuracy": replays.point_accuracy,
            "images_per_second": workload_of(run.config, run.dataset.preprocessing).images_per_second,
            "input": run.dataset.preprocessing.model_dump(mode="json"),
            "options": options.model_dump(mode="json"),
            "rig": run.config.rig and _rig_entry(run.config.rig),
            "layers": [_layer_entry(run, name, layers.get(name), scratch) for name in run.config.layers],
            "classifier": {"weights": WEIGHTS, "pooling": run.config.model.pooling, "head": run.config.model.head},
            "alignment": _write_alignment(replays.flawless, list(layers.values()), scratch),
        }
        _write_electronics(replays, scratch / WEIGHTS)
        if run.config.rig:
            draw_bench(run.config.rig, [stage.layer.slm for stage in run.optical_stages], demands, scratch / DRAWING)
        notes = bench_notes(run, added, demands) + accuracy_notes(trained, run, replays)
        (scratch / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")
        (scratch / "bench.txt").write_text("\n".join(notes) + "\n", encoding="utf-8")
        _move_in(scratch, out)
    return "\n".join([*notes, f"Wrote {out / MANIFEST} and the files that it lists."])


def _planned(run: LoadedRun, options: ExportOptions) -> tuple[dict[str, AddedPhase], dict[str, Demands]]:
    """Every refusal of a layer comes from here, before anything is written."""
    added, demands = {}, {}
    for stage in run.optical_stages:
        with named(stage.name):
            window = FilterWindow(stage, options)
            added[stage.name], demands[stage.name] = AddedPhase.of(window), demands_of(window)
    return added, demands


def _rig_entry(rig: Rig) -> dict[str, Any]:
    entry = rig.model_dump(mode="json")
    entry["input"]["axis_px"] = Raster.of_input(rig).axis_px
    entry["camera"] |= {"axis_px": Raster.of_camera(rig).axis_px, "sample_px": rig.camera_sample_px}
    return entry | {"drawing": DRAWING}


def _layer_entry(run: LoadedRun, name: str, optical: ExportedLayer | None, folder: Path) -> dict[str, Any]:
    layer = run.config.layers[name]
    if optical:
        entry = optical.entry(folder)
    else:
        entry = {"type": "electronic", **layer.model_dump(mode="json", include=set(Convolution.model_fields))}
    electronics = {
        "activation": layer.optics.activation,
        "pool": layer.pool,
        "norm": layer.norm,
        "norm_epsilon": None if layer.norm == "none" else run.model.get_layer(f"{name}_norm").epsilon,
        "rectifier": "relu" if layer.rectifies else "none",
    }
    return {"name": name} | entry | electronics


def _write_electronics(replays: Replays, path: Path) -> None:
    run = replays.on_device
    optical = {stage.name for stage in run.optical_stages}
    weights: dict[str, Any] = {
        f"{layer.name}/{weight.name}": np.asarray(weight)
        for layer in run.model.layers
        if layer.name not in optical
        for weight in layer.weights
    }
    for norm in norms(replays.point) if replays.point else ():
        weights[f"{norm.name}/point_mean"] = np.asarray(norm.moving_mean)
        weights[f"{norm.name}/point_variance"] = np.asarray(norm.moving_variance)
    np.savez(path, **weights)


def _write_alignment(flawless: LoadedRun, layers: list[ExportedLayer], folder: Path) -> list[dict[str, Any]]:
    light = flawless.light(flawless.dataset.validation.images[:ALIGNMENT_IMAGES])
    return [
        {"layer": layer.stage.name, "image": number, "folder": place}
        for layer in layers
        for number, place in enumerate(layer.write_alignment(*light[layer.stage.name], folder))
    ]


def _move_in(scratch: Path, out: Path) -> None:
    """The old manifest goes first and the new one comes last, so that a manifest never lists missing frames."""
    if _names_drawing(out / MANIFEST):  # it would show another export's rig
        (out / DRAWING).unlink(missing_ok=True)
    (out / MANIFEST).unlink(missing_ok=True)
    for entry in sorted(scratch.iterdir(), key=lambda entry: entry.name == MANIFEST):
        if (out / entry.name).is_dir():
            shutil.rmtree(out / entry.name)
        entry.replace(out / entry.name)


def _names_drawing(manifest: Path) -> bool:
    return manifest.is_file() and json.dumps(DRAWING).encode() in manifest.read_bytes()
