import pytest
from networks import compose

from optexp.analysis.dials import all_together, as_overrides, dials_of, with_prerequisites
from optexp.analysis.error_sources import BY_NAME, sources_named
from optexp.optics.settings import Noise
from optexp.support.errors import BadInput


def stages_of(*overrides):
    return compose(" ".join(overrides)).stages((28, 28, 1))


def dials(name, *overrides):
    return dials_of(stages_of(*overrides), sources_named([name]))


def test_every_noise_source_has_a_ladder():
    assert Noise.model_fields.keys() <= BY_NAME.keys()


def test_a_figure_that_the_run_has_gets_levels_on_both_sides_and_close_by():
    (dial,) = dials("crosstalk_px", "optical.slm.crosstalk_px=0.5")
    assert (dial.milder_levels()[0], dial.milder_levels()[-1], dial.severe_levels()[0]) == (0.49, 0, 0.51)
    (dial,) = dials("bits", "optical.slm.bits=4")
    assert (dial.milder_levels()[:2], dial.severe_levels()) == ([5, 6], [3, 2, 1])


def test_a_source_that_the_run_lacks_goes_only_away_from_the_ideal():
    (dial,) = dials("phase_range_rad")
    assert (dial.milder_levels(), dial.severe_levels()[:2]) == ([], [6, 5.5])


def test_the_rigs_input_depth_is_the_runs_own():
    (dial,) = dials("input_bits", "optical/slm=lcos_8bit", "rig=example", "optical.slm.macro_pixel=30")
    assert dial.own_level == 8


def test_layers_with_different_panels_get_a_dial_each():
    first, second = dials("crosstalk_px", "layer1.slm.crosstalk_px=0.5")
    assert (first.label, first.own_level, second.own_level) == ("crosstalk σ, layer1", 0.5, None)
    assert as_overrides(with_prerequisites(first.set_to(0.25), stages_of())) == ["layer1.slm.crosstalk_px=0.25"]


def test_the_zero_order_takes_its_light_from_the_fill_factor_only_when_it_must():
    stages = stages_of("layer1.slm.fill_factor=0.5")
    changes = with_prerequisites({"layer1": {"zero_order": 0.2}, "layer2": {"zero_order": 0.2}}, stages)
    assert as_overrides(changes) == ["optical.slm.zero_order=0.2", "layer2.slm.fill_factor=0.8"]


def test_all_together_starts_from_the_runs_own_levels():
    stages = stages_of("optical.slm.crosstalk_px=0.5", "optical.slm.bits=6")
    limits = {"bits": 2, "crosstalk_px": 0.7, "fill_factor": 0.6, "speckle": 0.16, "photons": 10, "read_noise_e": 40}
    found = dials_of(stages, sources_named(list(limits)))
    changes = all_together({dial: limits[dial.source.name] for dial in found}, 0.25, stages)
    assert changes["layer2"] == {
        "bits": 4,
        "crosstalk_px": 0.55,
        "fill_factor": 0.9,
        "speckle": 0.01,
        "photons": 160,
        "read_noise_e": 1.6,  # a quarter of 40 in 1,000
    }


def test_a_source_that_is_unknown_or_idle_is_refused():
    with pytest.raises(BadInput, match="Did you mean crosstalk_px"):
        sources_named(["crosstalk"])
    with pytest.raises(BadInput, match="scale_error has no effect on this run"):
        dials("scale_error")
