import gzip
import os
import re
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT
from test_docs import blocks

BUILD = Path(PROGRAM).parent
pytestmark = pytest.mark.skipif(not (BUILD / "cmake_install.cmake").exists(), reason="there is no build folder")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    # A component has its own manifest, so that of the user's real installation stays.
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder, "--component", "Unspecified"], check=True)
    return folder


def test_the_installed_program_registers_an_installed_sample(prefix, tmp_path):
    program, sample = prefix / "bin/volmatch", prefix / "share/volmatch/data/micro_ct"
    subprocess.run([program, sample / "fixed.nrrd", sample / "moving.nrrd", "-o", "f.nrrd"], cwd=tmp_path, check=True)
    compare = [program, "compare", sample / "truth.nrrd", "f.nrrd", "--by", "mean", "--tolerance", "0.002"]
    assert subprocess.run(compare, cwd=tmp_path).returncode == 0


def test_the_manuals_program_builds_against_the_installed_library(prefix, tmp_path):
    for name, kind in ("CMakeLists.txt", "cmake"), ("main.cpp", "cpp"):
        (tmp_path / name).write_text(blocks(ROOT / "docs/library.md", kind))
    (tmp_path / "data").symlink_to(ROOT / "data")
    files = "data/micro_ct/fixed.nrrd", "data/micro_ct/moving.nrrd"
    for command in (
        [
            "cmake",
            "-B",
            "build",
            "-G",
            "Ninja",
            f"-DCMAKE_PREFIX_PATH={prefix}",
            "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror",
        ],
        ["cmake", "--build", "build"],
        ["build/example", *files],
        [PROGRAM, *files, "-o", "expected.nrrd", "--step", "2"],
    ):
        subprocess.run(command, cwd=tmp_path, check=True)
    assert (tmp_path / "field.nrrd").read_bytes() == (tmp_path / "expected.nrrd").read_bytes()


def test_the_library_shows_nothing_but_its_interface(prefix):
    (library,) = prefix.glob("lib*/**/libvolmatch.so")
    symbols = subprocess.check_output(["nm", "-DC", "--defined-only", library], text=True).splitlines()
    assert symbols and all(re.match(r"\w+ \w (\w[\w ]+ for )?volmatch::api::", symbol) for symbol in symbols)
    headers = "".join(header.read_text() for header in (prefix / "include").rglob("*.h"))
    assert all(re.fullmatch(r'<\w+>|"volmatch/\w+\.h"', name) for name in re.findall(r"#include (\S+)", headers))


def test_the_man_page_has_every_option_of_every_command(prefix):
    page = gzip.decompress((prefix / "share/man/man1/volmatch.1.gz").read_bytes()).decode().replace("\\-", "-")
    sections = dict(re.findall(r"^\.SH VOLMATCH (\w+)\n(.*?)(?=^\.SH)", page, re.MULTILINE | re.DOTALL))
    assert {"MATCH", "WARP", "POINTS", "INVERT", "STRAIN", "COMPARE", "BATCH", "INFO"} <= set(sections)
    for command, section in sections.items():
        for option in re.findall(r"--[a-z-]+", subprocess.check_output([PROGRAM, command.lower(), "-h"], text=True)):
            assert option in section


@pytest.mark.parametrize(
    "line, offered",
    [
        ("st", ["strain", "stack.tif"]),
        ("a b --smo", ["--smoothness"]),
        ("a b --unc", ["--uncertainty", "--uncertainty-axes"]),
        ("batch a --unc", ["--uncertainty", "--uncertainty-axes"]),
        ("warp a b --l", ["--labels", "--like"]),
        ("strain a --measure ", ["green", "small", "jacobian", "equivalent", "hencky", "principal", "log-jacobian"]),
        ("batch a --device c", ["cpu", "cuda"]),
        ("warp st", []),
    ],
)
def test_completion(prefix, tmp_path, line, offered):
    (tmp_path / "stack.tif").touch()
    script = """. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _volmatch volmatch "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    command = "bash", "-c", script, prefix / "share/bash-completion/completions/volmatch", "volmatch", *line.split(" ")
    environment = os.environ | {"PATH": f"{prefix / 'bin'}:{os.environ['PATH']}"}
    assert subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split() == offered
