"""The command line only parses and prints, so that C++ and Python can do all that it does."""

import re

from conftest import ROOT

COMPUTING = "core/compute/", "core/fields/", "core/registration/", "core/search/", "cuda/"
# Beside its own and the public headers: how values are spelled, how messages are worded, and how --json is written.
SHARED = {
    "app/library/jobs/exit_status.h",
    "app/library/jobs/option_values.h",
    "app/library/jobs/stopwatch.h",
    "app/library/jobs/wording.h",
    "io/output_file.h",
    "io/printable.h",
}
SOURCES = [path for path in (ROOT / "app/cli").rglob("*") if path.suffix in (".h", ".cpp")]


def includes(file):
    return set(re.findall(r'^#include "(.+)"', file.read_text(), re.MULTILINE))


def test_the_command_line_includes_only_the_public_interface():
    named = set().union(*map(includes, SOURCES))
    assert "volmatch/series.h" in named
    assert {name for name in named if not name.startswith(("app/cli/", "volmatch/"))} <= SHARED


def test_what_it_shares_with_the_library_computes_nothing():
    reached, waiting = set(), set(SHARED)
    while waiting:
        reached |= waiting
        waiting = set().union(*(includes(ROOT / name) for name in waiting)) - reached
    assert "core/errors.h" in reached
    assert not [name for name in reached if name.startswith(COMPUTING)]
