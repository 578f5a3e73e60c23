"""`volmatch template`, on populations whose mean is known. Lengths are in voxels."""

import csv
import json
import subprocess

import numpy as np
import pytest
from guidance_cases import noisy
from measures import jacobians
from scipy import ndimage

from synthetic import Volume, deformed, grains, linear_map, rotation, smooth_noise, with_waves

GRID = Volume(np.zeros((48, 44, 40)))
RADIUS = np.linalg.norm((GRID.points() - GRID.centre()) / (19, 17, 15), axis=-1)
INSIDE = RADIUS < 0.9
SUBJECT = GRID.with_data(ndimage.gaussian_filter(1.0 * (RADIUS < 1), 1) * (100 + 200 * grains(GRID.data.shape, 1)))


def warps(count):
    """They come in opposite pairs, so their mean is none."""
    return [with_waves(lambda p: p, 1.5 * (-1) ** index, 60, index // 2) for index in range(count)]


def population(volmatch, count=4):
    members = [noisy(deformed(SUBJECT, GRID, warp)[0], seed, 0.02) for seed, warp in enumerate(warps(count))]
    return [volmatch.save(f"s{index}.nrrd", member).name for index, member in enumerate(members)]


def table(volmatch, folder="out"):
    return list(csv.DictReader((volmatch.folder / folder / "summary.csv").open()))


def files_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.nrrd")}


def test_known_warps_give_the_shape_back(volmatch):
    summary = volmatch.json("template", *population(volmatch, 6), "-o", "out", "--warped", "--inverse")
    assert summary["left_out"] == [] and summary["movements"][-1] < 0.1 < 1 < summary["movements"][0]
    template = volmatch.load("out/template.nrrd")
    assert np.abs(template.data - SUBJECT.data)[INSIDE].mean() < 0.1 * SUBJECT.data[INSIDE].std()
    fields = [volmatch.load(f"out/s{index}/field.nrrd") for index in range(6)]
    points = GRID.points()[INSIDE]
    for field, warp in zip(fields, warps(6), strict=True):
        assert np.linalg.norm(warp(points + field.data[INSIDE]) - points, axis=-1).mean() < 0.2
        assert jacobians(field).min() > 0
    assert np.linalg.norm(np.mean([field.data[INSIDE] for field in fields], 0), axis=-1).mean() < 0.05
    assert np.corrcoef(volmatch.load("out/s2/warped.nrrd").data[INSIDE], template.data[INSIDE])[0, 1] > 0.98
    moved = points + fields[2].data[INSIDE]
    assert np.abs(moved + volmatch.load("out/s2/inverse.nrrd").sample(moved) - points).mean() < 0.02
    assert [(row["name"], row["status"]) for row in table(volmatch)] == [(f"s{i}", "matched") for i in range(6)]
    assert not list((volmatch.folder / "out").glob(".*"))


def test_pose_size_and_range_of_values_do_not_matter(volmatch):
    scales, to_subject = (0.9, 1.1, 1.05, 0.95), []
    for index, (scale, degrees, gain) in enumerate(zip(scales, (4, -4, 120, 0), (1, 1, 0.001, 40), strict=True)):
        grid = Volume(np.zeros((50 + index, 50, 50)), np.eye(3), np.array([30.0 * index, 0, 0]))
        to_subject.append(
            linear_map(rotation((1, 2, 3), degrees) / scale, grid.centre(), GRID.centre() - grid.centre())
        )
        member = noisy(deformed(SUBJECT, grid, to_subject[-1])[0], index, 0.02)
        volmatch.save(f"s{index}.nrrd", member.with_data(gain * member.data + 50 * (gain != 1)))
    assert volmatch.json("template", *(f"s{index}.nrrd" for index in range(4)), "-o", "out")["left_out"] == []
    template = volmatch.load("out/template.nrrd")
    fields = [volmatch.load(f"out/s{index}/field.nrrd") for index in range(4)]
    places = [back(field.points() + field.data) for back, field in zip(to_subject, fields, strict=True)]
    inside = np.linalg.norm((places[0] - GRID.centre()) / (19, 17, 15), axis=-1) < 0.9
    assert max(np.linalg.norm(place - places[0], axis=-1)[inside].mean() for place in places) < 0.2
    # It has the mean size, and the pose of the three that are turned alike.
    slopes = np.linalg.lstsq(np.c_[template.points()[inside], np.ones(inside.sum())], places[0][inside], None)[0]
    assert slopes[:3] == pytest.approx(np.eye(3), abs=0.015)
    assert np.corrcoef(template.data[inside], SUBJECT.sample(places[0][inside], 3))[0, 1] > 0.98


def test_order_workers_and_processor_change_no_byte(volmatch):
    names = population(volmatch)
    volmatch("template", *names, "-o", "one", "--device", "cpu", "--workers", 1)
    volmatch("template", *names[::-1], "-o", "other", "--workers", 3)
    assert files_of(volmatch.folder / "one") == files_of(volmatch.folder / "other")
    assert [row["name"] for row in table(volmatch, "other")] == ["s3", "s2", "s1", "s0"]


def test_volumes_that_do_not_belong_are_named_and_left_out(volmatch):
    names = population(volmatch)
    strangers = {
        "<i>noise": smooth_noise(GRID.data.shape, 2, 8),
        "blank": GRID.data,
        "negative": 300 - volmatch.load("s0.nrrd").data,
    }
    volmatch("template", *names, "-o", "clean")
    volmatch.save("blank.nrrd", SUBJECT)
    volmatch("template", *names, "blank.nrrd", "-o", "out")
    others = [volmatch.save(f"{name}.nrrd", GRID.with_data(data)).name for name, data in strangers.items()]
    result = volmatch("template", *others, *names, "-o", "out", "--report", "--json", "-")
    assert [each["name"] for each in json.loads(result.stdout)["left_out"]] == list(strangers)
    assert all(f"{name} is left out" in result.stderr for name in others)
    assert [row["status"] for row in table(volmatch)] == 3 * ["not matched"] + 4 * ["matched"]
    assert files_of(volmatch.folder / "out") == files_of(volmatch.folder / "clean")
    page = (volmatch.folder / "out/report.html").read_text()
    assert "&#60;i&#62;noise" in page and "<i>" not in page and "another contrast" in page
    assert page.count("<img") == 3 * (3 + 3 + 2)


@pytest.mark.parametrize("model", ["rigid", "affine"])
def test_a_linear_model_gives_the_mean_pose(volmatch, model):
    poses = [linear_map(rotation((1, 2, 3), 6 * sign), GRID.centre(), (2 * sign, 0, 0)) for sign in (1, -1)]
    names = [volmatch.save(f"s{i}.nrrd", noisy(deformed(SUBJECT, GRID, p)[0], i, 0.02)) for i, p in enumerate(poses)]
    volmatch("template", *names, "-o", "out", "--model", model)
    points = GRID.points()[INSIDE]
    for index, pose in enumerate(poses):
        assert np.abs(pose(points + volmatch.load(f"out/s{index}/field.nrrd").data[INSIDE]) - points).max() < 0.2
        assert (volmatch.folder / f"out/s{index}/transform.tfm").exists()


def test_a_killed_run_goes_on_and_gives_the_same_bytes(volmatch):
    arguments = "template", *population(volmatch, 6), "-o"
    volmatch(*arguments, "whole")
    with subprocess.Popen(volmatch.command(*arguments, "out"), cwd=volmatch.folder, stderr=subprocess.PIPE) as run:
        while not list((volmatch.folder / "out").glob(".unfinished/*_template")):
            assert run.poll() is None
        run.kill()
    assert volmatch.json(*arguments, "out")["resumed_rounds"] >= 1
    assert files_of(volmatch.folder / "out") == files_of(volmatch.folder / "whole")


@pytest.mark.parametrize(
    ("volumes", "status", "words"),
    [
        ("s0.nrrd", 2, "2 to 65535 volumes"),
        ("s0.nrrd absent.nrrd", 3, "absent.nrrd"),
        ("s0.nrrd noise.nrrd", 3, "no two of the volumes match"),
        ("s0.nrrd s1.nrrd out/template.nrrd", 2, "template.nrrd"),
    ],
)
def test_what_cannot_be_a_template_is_refused(volmatch, volumes, status, words):
    population(volmatch, 2)
    volmatch.save("noise.nrrd", GRID.with_data(smooth_noise(GRID.data.shape, 2, 8)))
    (volmatch.folder / "out").mkdir()
    earlier = volmatch.save("out/template.nrrd", SUBJECT).read_bytes()
    assert words in volmatch("template", *volumes.split(), "-o", "out", status=status).stderr
    assert (volmatch.folder / "out/template.nrrd").read_bytes() == earlier
