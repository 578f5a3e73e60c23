"""Guidance and templates give the command line's bytes."""

import csv
from pathlib import Path

import numpy as np
import pytest
import volmatch
from conftest import assert_same_bytes, command, load, save

MARKS = np.array([[8.0, 9, 7], [26, 10, 12], [12, 24, 20], [25, 22, 15]])


@pytest.fixture
def ball(pair):
    distance = np.linalg.norm(np.indices(pair[0].shape) - 14, axis=0)
    return (distance < 7).astype("u1")


def test_all_guides_at_once(pair, result, ball):
    partners, carried = result.map_points(MARKS), np.roll(ball, 1, 2)
    for name, points in {"p.csv": MARKS, "q.csv": partners}.items():
        np.savetxt(name, points, "%.17g", ",", header="x,y,z", comments="")
    further = [127 - volume for volume in pair]
    a, b, c, d, e, f = (save(f"{n}.nrrd", v) for n, v in zip("abcdef", [*pair, ball, carried, *further], strict=True))
    guides = "--landmarks", "p.csv", "q.csv", "--labels", c, d, "--also", e, f, "--bodies", c
    summary = command(a, b, "-o", "field.nrrd", *guides, "--body-table", "bodies.csv")
    found = volmatch.register(
        *pair, spacing=1, landmarks=(MARKS, partners), labels=(ball, carried), also=[further], bodies=ball
    )
    assert_same_bytes(found.field, load("field.nrrd"))
    assert found.summary["landmarks"] == summary["landmarks"]
    row = next(csv.DictReader(Path("bodies.csv").open()))
    assert {name: found.bodies[name][0] for name in row} == {name: float(cell) for name, cell in row.items()}


def test_one_axis_and_all_channels(pair):
    further = [127 - volume for volume in pair]
    a, b, c, d = (save(f"{name}.nrrd", volume) for name, volume in zip("abcd", [*pair, *further], strict=True))
    command(a, b, "-o", "field.nrrd", "--along", "k", "--also", c, d)
    stacked = (np.stack(channels, -1) for channels in zip(pair, further, strict=True))
    assert_same_bytes(volmatch.register(*stacked, spacing=1, along="k", channel="all").field, load("field.nrrd"))


@pytest.mark.parametrize(
    "keywords",
    [{"landmarks": MARKS}, {"landmarks": (MARKS, MARKS[1:])}, {"landmarks": (MARKS, MARKS * np.nan)}, {"along": "x"}],
)
def test_bad_guidance_is_an_input_error(pair, keywords):
    with pytest.raises(volmatch.InputError):
        volmatch.register(*pair, **keywords)


def test_a_template_in_memory_and_in_a_folder(pair):
    volumes = [*pair, np.roll(pair[0], 2, 0), np.zeros_like(pair[0])]
    files = [save(f"s{index}.nrrd", volume) for index, volume in enumerate(volumes)]
    command("template", *files, "-o", "out")
    found = volmatch.template(volumes, spacing=1)
    assert_same_bytes(found.image.voxels, load("out/template.nrrd"))
    assert [result.matched for result in found.results] == [True, True, True, False]
    for index, result in enumerate(found.results[:3]):
        assert_same_bytes(result.field, load(f"out/s{index}/field.nrrd"))
    assert (
        np.corrcoef(
            found.results[1].warp(volumes[1])[5:-5, 5:-5, 5:-5].flat, found.image.voxels[5:-5, 5:-5, 5:-5].flat
        )[0, 1]
        > 0.95
    )
    assert volmatch.template(files, out="again", report=True).results == []
    assert Path("again/s1/field.nrrd").read_bytes() == Path("out/s1/field.nrrd").read_bytes()
    with pytest.raises(volmatch.InputError, match="folder"):
        volmatch.template(volumes, report=True)
