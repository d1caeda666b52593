"""`optexp bench` prints what it timed. How long anything takes is not tested."""

import re
import shlex
import sys

import pytest


def test_bench_times_every_case_beside_a_peer(cli):
    output = cli("bench", "--rounds", "1", "--peer", shlex.join([sys.executable, "-c", "print(4321.0)"]))
    rows = {
        cells[0]: cells[1:]
        for cells in (re.split(r" {2,}", line) for line in output.split("inference")[0].splitlines())
    }
    assert rows["row 1 (digital)"][1] == rows["row 8"][2] == "1.00"
    assert rows["peer"][0] == "4321.0"
    assert float(rows["peer"][2]) == pytest.approx(4321 / float(rows["row 8"][0]), rel=0.02)
    assert output.count("row 8, frozen") == 2
