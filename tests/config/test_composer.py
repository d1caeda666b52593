import pytest

from optexp.config.choices import LAYER_GROUPS, choices
from optexp.config.composer import Composer
from optexp.config.launcher import Launcher
from optexp.experiment.description import describe_layer
from optexp.jobs.planning import setup_of, training_job
from optexp.support.errors import BadInput

COMPOSER = Composer()


def compose(overrides, composer=COMPOSER):
    (edits,) = composer.expand(overrides.split())
    return composer.compose(edits)


def on_other_hardware(trained, overrides):
    return setup_of("evaluate", COMPOSER, compose(trained), COMPOSER.expand(overrides.split())[0]).config


def test_the_default_is_row_8():
    first, second = compose("").layers.values()
    assert [(layer.slm.mode, layer.activation, layer.bias) for layer in (first, second)] == [
        ("phase", "sru", "none"),
        ("phase", "sru", "additive"),
    ]


@pytest.mark.parametrize("group", ["layer", *(f"layer/{name}" for name in LAYER_GROUPS), "train", "model"])
def test_every_shipped_file_composes_and_changes_something(group):
    key, base = group.replace("layer", "layer1"), "" if group == "layer" else "layer1=sru"
    configs = [compose(f"{base} {key}={name}") for name in choices(group)]
    assert len(set(configs)) == len(configs)


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ("layer2.noise=lab", {"layer2.noise.photons": "10700.0", "layer1.noise.photons": "null"}),
        ("layer2.slm.bits=4 layer2/slm=lcos_8bit layer2=sru", {"layer2.slm.bits": "4", "layer2.slm.mode": "phase"}),
        ("layer1.slm.bits=2 optical.slm.bits=6", {"layer1.slm.bits": "2", "layer2.slm.bits": "6"}),
        ("layer1=digital optical/noise=low_light", {"layer1.noise.photons": "null", "layer2.noise.photons": "30.0"}),
        ("+layer3=phase_sru optical.filters=8", {"layer3.filters": "8"}),
        ("layer1.differential=no data.train_size=1e3", {"layer1.differential": "false", "data.train_size": "1000"}),
        ("layer1.filters=5 layer2.filters=${layer1.filters}", {"layer2.filters": "5"}),
        ("layer1.kernel_size=[3,5] layer1.activation=magnitude", {"layer1.kernel_size": "[3,5]"}),
        ("data.path=/é(1)", {"data.path": "/é(1)"}),
    ],
)
def test_overrides(overrides, expected):
    assert compose(overrides).dotted().items() >= expected.items()


def test_sweeps():
    assert len(COMPOSER.expand(["optical.slm.bits=1,2,4,8"])) == 4
    assert len(COMPOSER.expand(["seed=range(3)", "layer1=glob(phase_sru*)"])) == 6


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ("layer1=phase_srv", "Did you mean phase_sru.*digital"),
        ("+layer2.slm.bitz=4", "layer2.slm.*bitz.*bits"),
        ("train.epochs=0", "train.epochs"),
        ("train.epochs=true", "needs a number"),
        ("train.learning_rate=nan", "finite"),
        ("layer1.kernel_size=29", "layer1.*larger than its 28×28"),
        ("layer1=digital layer1/noise=lab", "type=optical"),
        ("layer1=digital layer2=digital optical.slm.bits=2", "no optical layer"),
        ("layer1/slm=dmd layer1.slm.bits=2", "two levels"),
        ("layer1=sru layer1.slm.phase_range_rad=3", "mode=phase"),
        ("layer1.noise.read_noise_e=2", "photons"),
        ("layer3.filters=2", "no layer3"),
        ("layer4=sru", "gaps"),
        ("layer9=sru", "unknown setting"),
        ("data=custom", "data.path"),
        ("data.train_size=70000", "only 60000"),
        ("layer1.grid=4096 layer1.filters=256 layer2.grid=4096 layer2.filters=256", "GB.*lower"),
        ("oops", "key=value"),
    ],
)
def test_bad_input_names_the_cause(overrides, cause):
    with pytest.raises(BadInput, match=cause):
        training_job(compose(overrides), [], check_memory=True)


def test_a_users_folder(tmp_path):
    (tmp_path / "layer/slm").mkdir(parents=True)
    (tmp_path / "layer/slm/mine.yaml").write_text("mode: phase\nbits: 5\n")
    (tmp_path / "layer/my_layer.yaml").write_text(
        "defaults:\n  - slm: mine\n  - activation: sru\n  - _self_\nfilters: 7\n"
    )
    (tmp_path / "layer/typo.yaml").write_text("filtres: 7\n")
    (tmp_path / "config.yaml").write_text("seed: 9\n")
    config = compose("layer1=my_layer layer1/noise=lab", Composer(tmp_path))
    assert (config.seed, config.layer1.slm.bits, config.layer1.filters, config.layer1.noise.speckle) == (9, 5, 7, 0.01)
    with pytest.raises(BadInput, match="filtres"):
        compose("layer1=typo", Composer(tmp_path))


def test_a_picked_file_replaces_a_stored_group_and_keeps_the_shape():
    config = on_other_hardware("optical/noise=lab layer1.filters=3", "layer2/noise=none layer1=sru")
    assert not config.layer2.noise.changed()
    assert (config.layer1.filters, config.layer1.slm.mode) == (3, "complex")


@pytest.mark.parametrize(
    "override",
    [
        "layer1.filters=3",
        "layer2.bias=dc",
        "layer1.differential=true",
        "model.pooling=none",
        "train.epochs=2",
        "layer3=sru",
    ],
)
def test_what_does_not_fit_the_weights_is_refused_by_name(override):
    with pytest.raises(BadInput, match=override.partition("=")[0]):
        on_other_hardware("", override)


def test_the_hardware_line_shows_the_table_and_inactive_noise(tmp_path):
    (tmp_path / "t.csv").write_text("0,0\n255,270\n")
    config = compose(f"optical/noise=lab layer1.slm.lut={tmp_path}/t.csv layer1.slm.lut_phase_unit=deg")
    first, second = map(describe_layer, config.stages((28, 28, 1)))
    assert "1.50π, 256 levels" in first
    assert "channel_phase_rad=0.1 (inactive)" in first
    assert "channel_phase_rad=0.1 shift_px" in second


def test_launcher_settings():
    assert Launcher(["hydra/launcher=joblib", "hydra.launcher.n_jobs=3"], None).jobs_at_once(9) == 3
    assert not Launcher(["hydra/launcher=slurm_example"], None).is_on_this_machine
    for override in ("hydra/launcher=nope", "hydra.launcher.n_jbos=2", "hydra.run.dir=x"):
        with pytest.raises(BadInput):
            Launcher([override], None)
