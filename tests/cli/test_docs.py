"""Runs the commands that the README and docs/ show.

The ```sh blocks of a page run in order, as one bash script that stops at the first failure. They run in an empty
folder that holds data/, with volmatch on the PATH. A command that cannot run there, because it builds, installs or
needs the reader's own files, goes in a ```text block; there, only the names of volmatch's options are checked.
"""

import os
import re
import subprocess

import pytest
from conftest import PROGRAM, ROOT

PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])


def blocks(page, kind):
    return "".join(re.findall(rf"^```{kind}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.name)
def test_the_commands_run(page, tmp_path):
    (tmp_path / "data").symlink_to(ROOT / "data")
    (tmp_path / "build").mkdir()
    (tmp_path / "build" / "volmatch").symlink_to(os.path.abspath(PROGRAM))
    environment = os.environ | {"PATH": f"{tmp_path / 'build'}:{os.environ['PATH']}"}
    script = ["bash", "-euxo", "pipefail", "-c", blocks(page, "sh")]
    result = subprocess.run(script, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_the_commands_that_cannot_run_use_options_that_exist():
    text = "".join(blocks(page, "text") for page in PAGES).replace("\\\n", " ")
    for line in re.findall(r"^(?:build/)?volmatch (.*)", text, re.MULTILINE):
        first = line.split()[0]
        help_text = subprocess.check_output([PROGRAM, first, "--help"], text=True)
        assert set(re.findall(r"--[a-z-]+", line)) <= set(re.findall(r"--[a-z-]+", help_text)), line
