import hcipy
import numpy as np
import pytest
from keras import ops
from networks import untrained
from small_bench import NETWORK, ON_IT, PANEL, RIG, connection

from optexp import Noise
from optexp.config.composer import Composer
from optexp.config.overrides import Edit
from optexp.experiment.evaluation import on_hardware
from optexp.loop.bench import connected
from optexp.loop.calibrating import calibrate, calibration_patterns
from optexp.loop.calibration_files import write_twin
from optexp.loop.calibration_report import report_lines
from optexp.loop.measuring import Measurement
from optexp.loop.photon_transfer import fit_camera
from optexp.loop.settings import connection_of
from optexp.loop.virtual.camera import Camera
from optexp.loop.virtual.faults import Faults
from optexp.loop.virtual.panels import phase_response_rad
from optexp.numerics.arrays import Complex, constant
from optexp.numerics.draws import Draws
from optexp.optics.calibrated import turned
from optexp.optics.camera import measure_intensity
from optexp.optics.surfaces import surface
from optexp.rig.demands import demands_of
from optexp.rig.export_options import ExportOptions
from optexp.rig.filter_window import FilterWindow
from optexp.runs.files import RunFiles
from optexp.runs.loaded import LoadedRun
from optexp.support.errors import BadInput

SEED = 0
FAULTS = Faults.drawn(SEED)


@pytest.fixture(scope="module")
def found():
    with connected(connection(faults_seed=SEED), RIG, PANEL) as bench:
        return calibrate(bench, calibration_patterns(RIG, PANEL), lambda *progress: None)


def test_it_recovers_the_hidden_faults(found):
    unknowns, camera, grid = found.unknowns, Camera(RIG, FAULTS, 12, 0), hcipy.make_uniform_grid([50, 50], 2)
    map_error_px = (unknowns.camera_map - np.column_stack([camera.to_pixels, camera.axis_px])) @ [50, 50, 1]
    assert np.hypot(*map_error_px) / RIG.camera_sample_px < 0.05
    assert np.std(unknowns.response_rad - phase_response_rad(PANEL, FAULTS)) < 0.1
    assert np.std(surface(unknowns.aberration_rad, *grid.separated_coords) - FAULTS.aberration.on(grid)) < 0.1
    assert unknowns.crosstalk_px == pytest.approx(FAULTS.crosstalk_px, rel=0.05)
    assert (unknowns.scale, unknowns.rotation_rad) == pytest.approx(
        (FAULTS.f1_factor, FAULTS.filter_turn_rad), abs=3e-4
    )
    assert found.noise == pytest.approx((4095 / FAULTS.full_well_e, FAULTS.read_noise_e), rel=0.1)
    assert found.correlation > 0.99
    assert found.frames_grabbed <= 300
    assert f"f1 acts as {24 * FAULTS.f1_factor:.1f}" in "\n".join(report_lines(found))


def test_the_twin_is_an_ordinary_rig_file(found, tmp_path):
    write_twin(tmp_path / "rig" / "calibrated.yaml", found, connection(faults_seed=SEED))
    composer = Composer(tmp_path)
    (edits,) = composer.expand(["rig=calibrated", "optical=one_panel", "optical/noise=lab", "layer2.slm.bits=4"])
    config, devices = composer.compose_with_devices(edits)
    assert config == composer.compose(edits)
    assert config.layer1.slm.crosstalk_px == pytest.approx(FAULTS.crosstalk_px, rel=0.05)
    assert (config.layer1.slm.bits, config.layer2.slm.bits, config.layer1.noise.photons) == (8, 4, 10700)
    assert composer.compose(edits[:2]).layer1.noise.photons == pytest.approx(FAULTS.full_well_e, rel=0.1)
    stage = config.stages((8, 8, 1))[0]
    assert demands_of(FilterWindow(stage, ExportOptions())).input_pitch_um == (13.68, 13.68)
    with pytest.raises(BadInput, match="brings its own, measured panel"):
        composer.compose(composer.expand(["rig=calibrated", "optical/slm=lcos_8bit"])[0])
    again = connection_of(devices, None)
    assert (again.faults_seed, again.drawing.rig, again.drawing.slm) == (SEED, RIG, PANEL)


def test_an_untiled_layer_agrees_with_the_faulty_bench_only_after_calibration(found, tmp_path):
    write_twin(tmp_path / "rig" / "calibrated.yaml", found, connection(faults_seed=SEED))
    model, config, dataset = untrained(f"{NETWORK} {ON_IT} layer2=none layer1.filters=2 layer1.slm.macro_pixel=9")
    composer, errors = Composer(tmp_path), []
    for each in (config, composer.compose([Edit("rig", "calibrated")], config)):
        run = LoadedRun(each, dataset, on_hardware(model, config.replace(rig=None), each, dataset))
        with connected(connection(faults_seed=SEED), RIG, PANEL) as bench:
            measurement = Measurement(bench, run, RunFiles(tmp_path / str(len(errors))), False, lambda *progress: None)
            errors.append(measurement.metrics()["layer1.relative_error"])
    assert errors[1] < 0.15 < errors[0]


def test_only_a_phase_panel_is_calibrated():
    with pytest.raises(BadInput, match="fits a phase panel"):
        calibration_patterns(RIG, PANEL.replace(mode="amplitude"))


def test_the_camera_fit_finds_the_camera_model():
    photons, noise = 14_000, Noise(photons=14_000, read_noise_e=11, camera_bits=12)
    levels = np.array([100, 600, 3000, 6000, 9000, 13_990])
    light = constant(np.tile(levels / photons, (200_000, 1)))
    counts = 4095 * ops.convert_to_numpy(
        measure_intensity(light, constant(1), noise, Draws("", ops.convert_to_tensor(0)))
    )
    gain = 4095 / photons
    found = fit_camera(
        counts.mean(axis=0, dtype=float), counts.var(axis=0, dtype=float), (11 * gain) ** 2 + 1 / 12, 4095
    )
    assert found == pytest.approx((gain, 11), rel=0.01)


def test_turning_a_filter_moves_a_smooth_spot_round_the_axis():
    rows, columns = np.meshgrid(*[np.fft.fftfreq(64, 1 / 64)] * 2, indexing="ij")

    def spot(angle_rad):
        return np.exp(-((columns - 20 * np.cos(angle_rad)) ** 2 + (rows - 20 * np.sin(angle_rad)) ** 2) / 8)

    assert np.abs(turned(Complex(constant(spot(0.3))), constant(0.1)).numpy() - spot(0.4)).max() < 1e-4
