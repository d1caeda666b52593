"""The hardware that an export is for: the run's, with what the options and a real panel add to it."""

import math

from optexp.experiment.checks import require_buildable
from optexp.experiment.evaluation import take_statistics
from optexp.experiment.settings import Layer
from optexp.layers.walking import optical_layers
from optexp.optics.settings import SLM, Rig
from optexp.rig.depths import DEFAULT_BITS
from optexp.rig.export_options import ExportOptions
from optexp.rig.replays import rebuilt
from optexp.runs.loaded import LoadedRun
from optexp.support.errors import BadInput

DEFAULT_RESOLUTION_PX = (1920, 1080)


def with_datasheet(trained: LoadedRun, options: ExportOptions) -> LoadedRun:
    """The same model, with the options' figures in its config. Refuses hardware that cannot exist."""
    trained.require_optics()
    if waiting := [layer.name for layer in optical_layers(trained.model) if layer.awaits_holograms]:
        raise BadInput(f"{waiting[0]} has no holograms yet: `optexp evaluate` fits them; export that run")
    panels = [stage.layer.slm for stage in trained.optical_stages]
    _require_use(options, panels)
    if trained.config.rig:
        _require_agreement(options, trained.config.rig, panels)
    elif (options.wavelength_nm is None) != (options.focal_length_mm is None):
        raise BadInput("--wavelength-nm and --focal-length-mm go together")
    elif options.input_panel_mm and not options.wavelength_nm:
        raise BadInput("--input-panel-mm needs --wavelength-nm and --focal-length-mm, which set the input's size")
    layers = {stage.name: _described(stage.layer, options) for stage in trained.optical_stages}
    config = trained.config.replace(**layers)
    require_buildable(config, trained.dataset)
    return LoadedRun(config, trained.dataset, trained.model)


def on_real_panels(run: LoadedRun, options: ExportOptions) -> LoadedRun:
    """The same weights on panels whose pixels are square, and which have a finite number of levels."""
    changed = {}
    for stage in run.optical_stages:
        slm = stage.layer.slm
        if slm.is_continuous:
            slm = slm.replace(bits=options.bits or slm.frame_bits or DEFAULT_BITS)
        if (real := stage.layer.replace(slm=slm, pixels="square")) != stage.layer:
            changed[stage.name] = real
    if tiled := {name: layer for name, layer in changed.items() if layer.is_tiled}:
        run = rebuilt(run, tiled, {})  # `with_layers` would drop their holograms
        take_statistics(run.model, run.config, run.dataset)
    return run.with_layers(changed) if changed.keys() - tiled.keys() else run


def _described(layer: Layer, options: ExportOptions) -> Layer:
    slm = layer.slm.replace(
        resolution_px=options.resolution or layer.slm.resolution_px or DEFAULT_RESOLUTION_PX,
        pitch_um=options.pitch_um or layer.slm.pitch_um,
        frame_rate_hz=options.frame_rate_hz or layer.slm.frame_rate_hz,
        frame_bits=options.frame_bits or layer.slm.frame_bits,
    )
    return layer.replace(slm=slm)


def _require_use(options: ExportOptions, panels: list[SLM]) -> None:
    changes_phase = options.carrier or options.flatness or options.phase_sign < 0
    if changes_phase and not any(slm.has_phase_response for slm in panels):
        raise BadInput("--carrier, --flatness and --phase-sign need a layer in phase or complex mode")
    if options.bits and not any(slm.is_continuous for slm in panels):
        raise BadInput("--bits: every layer has its levels already. `optexp evaluate` changes them; export that run")


def _require_agreement(options: ExportOptions, rig: Rig, panels: list[SLM]) -> None:
    input_panel_mm = [side * rig.input.pitch_um / 1e3 for side in rig.input.resolution_px]
    figures = [
        ("--wavelength-nm", options.wavelength_nm, "rig.wavelength_nm", rig.wavelength_nm),
        ("--focal-length-mm", options.focal_length_mm, "rig.f1_mm", rig.f1_mm),
        *(("--pitch-um", options.pitch_um, "slm.pitch_um", slm.pitch_um) for slm in panels),
        *(
            ("--input-panel-mm", given_mm, "rig.input", side_mm)
            for given_mm, side_mm in zip(options.input_panel_mm or (None, None), input_panel_mm, strict=True)
        ),
    ]
    for option, given, setting, figure in figures:
        if given and figure and not math.isclose(given, figure):
            raise BadInput(
                f"{option} {given:g} contradicts the run's rig, where {setting} gives {figure:g}: drop the option, "
                f"or change {setting} with `optexp evaluate` and export that run"
            )
