"""`optexp export`: frames, alignment images, electronic weights and a manifest. This is a stored format."""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from optexp.rig import demands
from optexp.rig.export_options import ExportOptions
from optexp.rig.frames import PanelLayout
from optexp.runs.loaded import LoadedRun
from optexp.support.console import progress_bars
from optexp.support.errors import BadInput

MANIFEST_VERSION = 1
DEFAULT_BITS = 8
ALIGNMENT_IMAGES = 3


def export_run(trained: LoadedRun, run_id: str, options: ExportOptions, out: Path) -> str:
    """Returns the notes for the bench."""
    trained.require_optics()
    run = _quantised(trained, options)
    layouts = [PanelLayout(stage, options) for stage in run.optical_stages]
    accuracy = run.classifier().accuracy(run.dataset.validation)
    notes = demands.in_words(layouts, run)
    notes += [f"{name} is electronic." for name, layer in run.config.layers.items() if not layer.is_optical]
    if run is not trained:
        before = trained.classifier().accuracy(trained.dataset.validation)
        notes.append(
            f"The run was quantised to {options.bits or DEFAULT_BITS} bits; before that it scored {before:.4f}."
        )
    notes.append(f"Validation accuracy of these frames: {accuracy:.4f}" + " (one device)" * run.config.is_noisy + ".")
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=out) as scratch_name:
        scratch = Path(scratch_name)
        optical = {layout.stage.name: _optical_entry(run, layout, scratch) for layout in layouts}
        manifest = {
            "version": MANIFEST_VERSION,
            "run_id": run_id,
            "val_accuracy": accuracy,
            "images_per_second": demands.images_per_second(layouts),
            "input": run.dataset.preprocessing.model_dump(mode="json"),
            "options": options.model_dump(mode="json"),
            "layers": [optical.get(name) or _electronic_entry(run, name) for name in run.config.layers],
            "classifier": _write_electronics(run, scratch),
            "alignment": _write_alignment(run.without_noise(), scratch),
        }
        (scratch / "manifest.json").write_text(json.dumps(manifest, indent=1), encoding="utf-8")
        (scratch / "bench.txt").write_text("\n".join(notes) + "\n", encoding="utf-8")
        _move_in(scratch, out)
    return "\n".join([*notes, f"Wrote {out / 'manifest.json'} and the files that it lists."])


def _quantised(trained: LoadedRun, options: ExportOptions) -> LoadedRun:
    panels = {stage.name: stage.layer.slm for stage in trained.optical_stages}
    if (options.adds_phase or options.phase_sign < 0) and not any(slm.has_phase_response for slm in panels.values()):
        raise BadInput("--carrier, --flatness and --phase-sign need a layer in phase or complex mode")
    continuous = {name: slm for name, slm in panels.items() if not (slm.bits or slm.lut or slm.is_binary)}
    if not continuous and options.bits:
        raise BadInput("--bits: every layer has its levels already. `optexp evaluate` changes them; export that run")
    bits, layers = options.bits or DEFAULT_BITS, trained.config.layers
    changed = {name: layers[name].replace(slm=slm.replace(bits=bits)) for name, slm in continuous.items()}
    return trained.with_layers(changed) if changed else trained


def _optical_entry(run: LoadedRun, layout: PanelLayout, folder: Path) -> dict[str, Any]:
    stage = layout.stage
    name, settings, geometry, channels = stage.name, stage.layer, stage.geometry, stage.channels
    layer = run.model.get_layer(name)
    filters, frames = layer.fourier_filter(), []
    count = channels * settings.filters * settings.filters_per_output * len(layout.levels())
    with progress_bars() as bars:
        for f, channel, part, codes in bars.track(layout.frames(filters.target), count, description=name):
            file = f"frames/{name}/filter{f:03d}_channel{channel:03d}_{part}.{layout.options.image_format}"
            _write_picture(folder / file, codes)
            frames.append({"file": file, "filter": f, "channel": channel, "part": part})
    state = {weight.name: np.asarray(weight).tolist() for weight in layer.weights if weight.name != "kernel"}
    return {
        "name": name,
        **settings.model_dump(mode="json", exclude={"bias", "gain", "grid", "weight_domain"}),
        "channels": channels,
        "grid": geometry.grid,
        "gain": float(filters.gain),
        "bias_mode": settings.bias,
        "bias": state.get("bias"),
        "camera_full_scale": state.get("camera_exposure", [None])[0],
        "input_full_scale": state.get("input_exposure", [None])[0],
        "input_is_signed": run.input_is_signed[name],
        "camera_rows": [-row % geometry.rows.grid for row in geometry.rows.samples],
        "camera_columns": [-column % geometry.columns.grid for column in geometry.columns.samples],
        "panel": {
            "resolution_px": layout.resolution,
            "centre_px": layout.centre,
            "corner_px": layout.corner,
            "size_px": layout.size,
        },
        "input_pitch_um": layout.input_pitch_um,
        "frames_per_image": stage.layout.frames_per_image,
        "levels": layout.levels(),
        "frames": frames,
        "extra_hardware": stage.layout.extra_hardware(run.input_is_signed[name]),
    }


def _electronic_entry(run: LoadedRun, name: str) -> dict[str, Any]:
    shape = {"filters", "kernel_size", "strides", "padding", "activation"}
    return {"name": name, "type": "electronic", **run.config.layers[name].model_dump(mode="json", include=shape)}


def _write_electronics(run: LoadedRun, folder: Path) -> dict[str, Any]:
    optical = {stage.name for stage in run.optical_stages}
    weights: dict[str, Any] = {
        f"{layer.name}/{weight.name}": np.asarray(weight)
        for layer in run.model.layers
        if layer.name not in optical
        for weight in layer.weights
    }
    np.savez(folder / "weights.npz", **weights)
    return {"weights": "weights.npz", "pooling": run.config.model.pooling}


def _write_alignment(run: LoadedRun, folder: Path) -> list[dict[str, Any]]:
    """Inputs, and what a noise-free camera sees of them: upside down, as behind two lenses."""
    light, entries = run.light(run.dataset.validation.images[:ALIGNMENT_IMAGES]), []
    for stage in run.optical_stages:
        inputs = light[stage.name][0]
        for number, cameras in enumerate(run.camera_frames(stage.name, inputs)[:, :, ::-1, ::-1]):
            place = f"alignment/{stage.name}/image{number}"
            for stem, planes in (("input_channel", inputs[number]), ("camera_filter", cameras[0])):
                for index, plane in enumerate(np.moveaxis(_as_grey(planes), 2, 0)):
                    _write_picture(folder / place / f"{stem}{index:03d}.png", plane)
            np.savez(folder / place / "values.npz", input=inputs[number], camera=cameras)
            entries.append({"layer": stage.name, "image": number, "folder": place})
    return entries


def _as_grey(planes: np.ndarray) -> np.ndarray:
    """One scale for all the planes. Signed light has its zero at mid-grey."""
    shares = planes / (np.abs(planes).max() or 1)
    return np.round(255 * (shares / 2 + 0.5 if shares.min() < 0 else shares)).astype(np.uint8)


def _write_picture(path: Path, codes: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, codes)[1].tobytes())


def _move_in(scratch: Path, out: Path) -> None:
    """The old manifest goes first and the new one comes last, so that a manifest never lists missing frames."""
    (out / "manifest.json").unlink(missing_ok=True)
    for entry in sorted(scratch.iterdir(), key=lambda entry: entry.name == "manifest.json"):
        if (out / entry.name).is_dir():
            shutil.rmtree(out / entry.name)
        entry.replace(out / entry.name)
