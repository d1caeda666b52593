"""`optexp bench` prints what it timed. How long anything takes is not tested."""

import re

import pytest


def test_bench_times_each_case_and_gives_their_ratio(lab):
    *_, ours, theirs = re.findall(
        r"^(\S.*?) {2,}([\d.]+) +([\d.]+)$", lab("bench", "deep", "--rounds", "1"), re.MULTILINE
    )
    assert (ours[0], theirs[0], theirs[2]) == ("optexp train", "Keras's fit", "1.00")
    assert float(ours[2]) == pytest.approx(float(ours[1]) / float(theirs[1]), abs=0.01)
