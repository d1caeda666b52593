import numpy as np
import pytest

from optexp import SLM

ROWS = [("0", "0.0"), ("100", "2.5"), ("255", "6.25")]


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
        ("0,0\n100,143.2394\n255,358.0986\n", "deg"),
        ("0,0\n100,0.397887\n255,0.994718\n", "waves"),
        ("0,0\n50,1.25\n100,2.5\n200,-1.363830\n255,-0.033185\n", "rad"),
    ],
)
def test_other_spellings_of_one_table(tmp_path, text, unit):
    expected = np.interp(range(256), [0, 100, 255], [0, 2.5, 6.25])
    assert levels(tmp_path, text, unit).phase_rad == pytest.approx(expected, abs=1e-4)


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
        ("grey,phase,std\n0,0,0.1\n255,6,0.1\n", "rad", "std"),
        ("grey,phase\n", "rad", "no rows"),
    ],
)
def test_broken_tables_are_refused_with_the_cause(tmp_path, text, unit, cause):
    with pytest.raises(ValueError, match=cause):
        levels(tmp_path, text, unit)
