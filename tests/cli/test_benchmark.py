"""scripts/benchmark: that it leaves out no command or output, and that its tables are filled. No time is judged."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT

from benchmarking.commands import ON_DEVICE, ON_HOST
from benchmarking.process import Failure, measure


def test_every_command_and_output_is_timed():
    help_text = subprocess.check_output([PROGRAM, "--help"], text=True)
    outputs, commands = (re.search(rf"^{title}.*?\n\n", help_text, re.M | re.S)[0] for title in ("Outputs", "Other"))
    names = set(re.findall(r"^  (-o|[a-z-]+)", outputs + commands, re.M))
    assert {"-o", "--report", "warp"} < names <= set(" ".join(ON_DEVICE + ON_HOST).split())


def test_a_row_has_its_figures_beside_the_older_release():
    programs = Path(PROGRAM).parent
    options = "--programs", programs, "--older", programs, "--parts", "commands", "--scale", "0.15", "--only", "^invert"
    output = subprocess.check_output([sys.executable, ROOT / "scripts/benchmark", *options], text=True)
    headings, _, row = ([cell.strip() for cell in line.split("|")] for line in re.findall(r"^\|.*", output, re.M))
    cells = dict(zip(headings, row, strict=True))
    assert cells["volmatch"].startswith("invert")
    assert all(float(cells[f"{size} {unit}"]) > 0 for size in ("Usual", "Large", "Older") for unit in ("s", "MiB"))


def test_the_peak_memory_is_the_commands_own():
    held = b"x" * (200 << 20)
    run = measure(sys.executable, "-c", "print(len(b'x' * (100 << 20)))")
    assert run.output.strip() == str(100 << 20)
    assert 100 < run.host_mib < len(held) / 2**20


def test_a_failed_command_gives_no_figure():
    with pytest.raises(Failure, match="status 3.*absent.nrrd"):
        measure(PROGRAM, "info", "absent.nrrd")
