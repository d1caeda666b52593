import numpy as np
import pytest

from optexp import SLM

ROWS = [("0", "0.0"), ("100", "2.5"), ("255", "6.25")]
POWER_CURVE = "".join(f"{grey},{400 * np.sin(grey / 60) ** 2:.2f}\n" for grey in range(0, 256, 5))


def levels(tmp_path, text, unit="rad", **settings):
    (tmp_path / "lut.csv").write_bytes(text.encode())
    return SLM(mode="phase", lut=tmp_path / "lut.csv", lut_phase_unit=unit, **settings).measured_levels()


@pytest.mark.parametrize("separator", [",", ", ", ";", "\t", " ", "   "])
@pytest.mark.parametrize("above", ["", "\ufeff", "Grey{0}Phase (rad)\n", "633 nm, 21 °C\n\n# grey{0}phase\n"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r\n\r\n"])
def test_tables_as_labs_save_them(tmp_path, separator, above, line_end):
    found = levels(tmp_path, above.format(separator) + "".join(separator.join(row) + line_end for row in ROWS))
    assert list(found.grey) == list(range(256))
    assert (found.stroke_rad, found.phase_rad[50]) == (6.25, 1.25)


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("0;0\n100;2,5\n255;6,25\n;\n", "rad"),
        ('"0","0"\n"255","6.25"\n"100","2.5"\n', "rad"),
        ("grey,phase,remark\n0,0,ok\n100,2.5,\n255,6.25,measured twice\n", "rad"),
        ("phase,gray\n0,0\n2.5,100\n6.25,255\n", "rad"),
        ("Wavelength,633\ngrey,phase\n0,0\n100,2.5\n255,6.25\n", "rad"),
        ("633,21\ngrey,phase (0-2π)\n0,0\n100,2.5\n255,6.25\n", "rad"),
        ("#7,7\n0,0\n100,2.5\n# again\n255,6.25\n", "rad"),
        (",grey,volts,phase,phase error\n0,0,1,0,0.1\n1,100,2,2.5,0.1\n2,255,3,6.25,0.1\n", "rad"),
        ('grey,phase\n0,0\n100,"2,5"\n255,"6,25"\n', "rad"),
        ("0 0\n100 2,5\n255 6,25\n", "rad"),
        ("Measured at 633 nm and 21 C\n0 0\n100 2.5\n255 6.25\n", "rad"),
        ("grey phase remark\n0 0 ok\n100 2.5\n255 6.25 took 2 tries\n", "rad"),
        ("x,y\n0,0\n100,2.5\n255,6.25\n", "rad"),
        ("0,0\n100,143.2394\n255,358.0986\n", "deg"),
        ("0,0\n100,0.397887\n255,0.994718\n", "waves"),
        ("0,0\n50,1.25\n100,2.5\n200,-1.363830\n255,-0.033185\n", "rad"),
    ],
)
def test_other_spellings_of_one_table(tmp_path, text, unit):
    expected = np.interp(range(256), [0, 100, 255], [0, 2.5, 6.25])
    assert levels(tmp_path, text, unit).phase_rad == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("header", ["Grey level  Amplitude  Phase (waves)", "# gray level amplitude phase [waves]"])
def test_spaced_columns_are_found_by_their_header(tmp_path, header):
    found = levels(tmp_path, f"{header}\n0 1.0 0\n100 0.8 0.5\n255 0.7 0.99\n", "waves")
    assert (found.amplitude[100], found.phase_rad[100]) == pytest.approx((0.8, np.pi))


def test_noise_across_a_wrap_adds_no_turn(tmp_path):
    phase_rad = np.linspace(0, 7, 200)
    phase_rad[[178, 179]] = 6.29, 6.27
    found = levels(tmp_path, "".join(f"{grey},{phase % (2 * np.pi)}\n" for grey, phase in enumerate(phase_rad)))
    assert found.stroke_rad == pytest.approx(7)


def test_a_table_stored_before_the_checks_still_opens():
    stored = {"source": "old.csv", "grey": [0, 100, 200, 255], "phase": [0, 2, 0.5, 3], "amplitude": None}
    assert SLM(mode="phase", lut=stored, lut_phase_unit="rad").measured_levels().phase_rad[200] == 0.5


def test_bits_thin_the_table_and_only_the_first_turn_is_used(tmp_path):
    assert list(levels(tmp_path, "0,0\n255,6\n", bits=2).grey) == [0, 64, 128, 192]
    assert levels(tmp_path, "0,0\n1000,10\n").grey[-1] == 628


@pytest.mark.parametrize(
    ("text", "unit", "cause"),
    [
        ("0,0\n255,360\n", "rad", "cannot be a panel's phase stroke"),
        ("0,0\n255,4095\n", "deg", "voltage code"),
        ("0,0\n255,6.2\n", "deg", "cannot be a panel's phase stroke"),
        ("0,0\n255,6\n", None, "lut_phase_unit"),
        ("0,0\n9,oops\n255,6\n", "rad", "line 2"),
        ("0,nan\n255,6\n", "rad", "line 1"),
        ("0,0\n9\n255,6\n", "rad", "line 2"),
        ("0,0\n0,1\n255,6\n", "rad", "twice"),
        ("0.5,0\n255,6\n", "rad", "whole numbers"),
        ("0,0,1\n255,6,90\n", "rad", "amplitudes"),
        ("grey,phase,gain\n0,0,0.1\n255,6,0.1\n", "rad", "'gain' the field amplitude"),
        ("grey,phase,power\n0,0,0.9\n255,6,0.8\n", "rad", "square root"),
        ("grey,phase,amplitude\n0,,1.0\n64,,0.9\n255,,0.2\n", "waves", "no phases"),
        ("0,,1.0\n64,,0.9\n255,,0.2\n", "waves", "no phases"),
        ("grey\tphase\tamplitude\n0\t0\t1\n64\t\t0.9\n255\t6\t0.8\n", "rad", "line 3"),
        ("grey phase amplitude\n0 1.0\n64 0.9\n255 0.2\n", "waves", "line 2"),
        ("grey,amplitude\n0,1.0\n255,0.2\n", "waves", "no phase"),
        ("grey,phase 532,phase 633\n0,0,0\n255,7,6\n", "rad", "could both be the phase"),
        ("grey,phase\n0,0,0\n64,1,5\n255,6,2\n", "rad", "line 2"),
        ("grey,phase\nO,0\n64,1.5\n255,6.2\n", "rad", "line 2"),
        ("0;0\n500;3,1\n1,000;6,2\n", "rad", "line 3"),
        ("# grey level\tphase [pi rad]\n0\t0\n255\t2.2\n", "rad", "units disagree: set lut_phase_unit=pi"),
        ("grey,phase_rad\n0,0\n255,6\n", "pi", "lut_phase_unit=rad"),
        ("grey,phase\n,waves\n0,0\n255,1\n", "rad", "lut_phase_unit=waves"),
        ("grey,phase/2π\n0,0\n255,1\n", "pi", "lut_phase_unit=waves"),
        (POWER_CURVE, "deg", "rises and falls"),
        ("0,400,0\n100,380,2.5\n255,334,5.5\n", "rad", "column 2 as the phase, column 3 as the amplitude.*header"),
        ("grey,phase\n", "rad", "no rows"),
    ],
)
def test_broken_tables_are_refused_with_the_cause(tmp_path, text, unit, cause):
    with pytest.raises(ValueError, match=cause):
        levels(tmp_path, text, unit)
