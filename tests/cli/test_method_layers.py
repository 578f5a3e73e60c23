"""The parts of core/registration depend on each other in one direction, so each can be read by itself."""

import re

from conftest import ROOT

METHOD = ROOT / "core/registration"


def layers():
    """From the table in the manual, which starts with the lowest."""
    text = (ROOT / "docs/architecture.md").read_text().split("## The method's parts")[1].split("\n## ")[0]
    return [name for cell in re.findall(r"^\| (`.*?) \|", text, re.M) for name in re.findall(r"`(\w+)`", cell)]


def test_each_part_includes_only_those_below_it():
    rank = {name: index for index, name in enumerate(layers())}
    uses = {
        (path.relative_to(METHOD).parts[0].split(".")[0], used)
        for path in METHOD.rglob("*.*")
        for used in re.findall(r'#include "core/registration/(\w+)', path.read_text())
    }
    assert {user for user, _ in uses} == set(rank)
    assert not [(user, used) for user, used in uses if rank[used] > rank[user]]
