"""Landmarks, labels, rigid bodies, one axis and further channels, each against known truth."""

import csv

import numpy as np
import pytest
from guidance_cases import (
    balls,
    dice,
    distorted_pair,
    loose_grains,
    miss,
    noisy,
    save_points,
    scattered,
    split_channels,
    wavy_pair,
)
from measures import jacobians
from scipy import ndimage
from scipy.spatial.transform import Rotation

from synthetic import Volume, deformed, grains, linear_map, rotation, smooth_noise


def landmarks(volmatch, fixed, moving):
    return "--landmarks", *(
        save_points(volmatch.folder / f"{n}.csv", p) for n, p in zip("pq", (fixed, moving), strict=True)
    )


def labels(volmatch, fixed, moving):
    return "--labels", volmatch.save("a.nrrd", fixed), volmatch.save("b.nrrd", moving)


def test_landmarks_choose_among_the_cells_of_a_lattice(volmatch):
    lattice = Volume(np.tile(grains((16, 16, 16), 2), (4, 4, 4)))
    mapping = linear_map(np.eye(3), np.zeros(3), (17.5, 0.5, 0))
    fixed = noisy(deformed(lattice, Volume(np.zeros((44, 60, 60))), mapping)[0], 1)
    marks, probes = scattered(fixed, 6), scattered(fixed, 200, 1)
    assert miss(volmatch.field(fixed, noisy(lattice, 2), status=None), mapping, probes) > 10
    field = volmatch.field(fixed, noisy(lattice, 2), *landmarks(volmatch, marks, mapping(marks)))
    assert miss(field, mapping, probes) < 0.1


def test_a_wrong_landmark_is_named_and_does_no_harm(volmatch):
    fixed, moving, mapping = wavy_pair()
    marks, probes = scattered(fixed, 20, margin=0.25), scattered(fixed, 500, 1)
    clean = miss(volmatch.field(fixed, moving, *landmarks(volmatch, marks, mapping(marks))), mapping, probes)
    assert volmatch.summary["landmarks"]["left_out"] == []
    spoiled = mapping(marks)
    spoiled[6] = (4, 42, 5)
    options = landmarks(volmatch, marks, spoiled)
    assert miss(volmatch.field(fixed, moving, *options), mapping, probes) < 1.05 * clean < 0.1
    described = volmatch.summary["landmarks"]
    assert described["left_out"] == [7]
    assert described["residuals"][6] == pytest.approx(np.linalg.norm(spoiled[6] - mapping(marks)[6]), abs=0.5)
    assert "landmark 7" in volmatch("fixed.nrrd", "moving.nrrd", "-o", "field.nrrd", *options).stderr


def test_lists_in_different_orders_are_told_of_and_do_no_harm(volmatch):
    fixed, moving, mapping = wavy_pair()
    marks = scattered(fixed, 20)
    options = landmarks(volmatch, marks, np.roll(mapping(marks), 1, 0))
    assert miss(volmatch.field(fixed, moving, *options), mapping, scattered(fixed, 500, 1)) < 0.1
    assert "same order" in volmatch("fixed.nrrd", "moving.nrrd", "-o", "field.nrrd", *options).stderr


def labelled_blobs(ground, here, there):
    maps = balls(ground, here, 7), balls(ground, there, 8)
    blobs = (ndimage.gaussian_filter(4.0 * (each.data > 0), 1) for each in maps)
    return [noisy(ground.with_data(ground.data + blob), seed) for seed, blob in enumerate(blobs)], maps


def test_labels_draw_structures_together_from_far_apart(volmatch):
    here, there = [(18, 20, 28), (50, 44, 28), (16, 46, 30), (62, 9, 9)], [(36, 18, 26), (50, 46, 30), (20, 48, 20)]
    pair, (a, b) = labelled_blobs(Volume(np.zeros((72, 64, 56))), here, there)
    options = labels(volmatch, a, b)
    field = volmatch.field(*pair, *options)
    described = volmatch.summary["labels"]
    assert (described["shared"], described["passed_over"], described["apart"]) == (3, 1, [])
    volmatch("warp", "b.nrrd", "field.nrrd", "--labels", "-o", "carried.nrrd")
    assert min(dice(a, volmatch.load("carried.nrrd"), label) for label in (1, 2, 3)) > 0.9
    assert described["overlap"]["min"] > 0.85
    assert jacobians(field).min() > 0
    assert "passed over: 4" in volmatch("fixed.nrrd", "moving.nrrd", "-o", "field.nrrd", *options).stderr


def test_a_label_that_the_images_contradict_is_named(volmatch):
    ground = Volume(smooth_noise((72, 64, 56), 2, 1))
    a, b = balls(ground, [(18, 20, 28), (50, 44, 28)], 7), balls(ground, [(42, 18, 26), (50, 44, 28)], 7)
    options = labels(volmatch, a, b)
    volmatch.field(noisy(ground, 1), noisy(ground, 2), *options)
    assert volmatch.summary["labels"]["apart"] == [1]
    assert "onto their partners: 1" in volmatch("fixed.nrrd", "moving.nrrd", "-o", "field.nrrd", *options).stderr


def test_grains_with_nothing_but_their_shape_each_get_their_own_motion(volmatch):
    fixed, moving, bodies, motions = loose_grains()
    field = volmatch.field(fixed, moving, "--bodies", volmatch.save("grains.nrrd", bodies), "--body-table", "table.csv")
    rows = list(csv.DictReader((volmatch.folder / "table.csv").open()))
    assert [int(row["label"]) for row in rows] == list(range(1, 28))
    angle_errors = []
    for row, (centre, turn, shift) in zip(rows, motions, strict=True):
        place, angles, move = ([float(row[f"{n}_{a}"]) for a in "xyz"] for n in ("centre", "rotation", "translation"))
        angle_errors.append(
            np.degrees((Rotation.from_euler("xyz", angles, True).inv() * Rotation.from_matrix(turn)).magnitude())
        )
        mapping = linear_map(turn, centre, shift)
        assert np.linalg.norm(mapping(np.array(place)) - place - move) < 0.03
        assert miss(field, mapping, bodies.points()[bodies.data == int(row["label"])]) < 0.05
        assert float(row["similarity"]) > 0.9
    assert np.mean(angle_errors) < 0.25 and max(angle_errors) < 0.6
    assert jacobians(field).min() > 0


def test_a_body_keeps_its_volume_while_its_surroundings_shrink(volmatch):
    source = Volume(grains((56, 56, 56), 4))
    fixed = noisy(deformed(source, source, linear_map(np.diag([1, 1, 0.92]), source.centre()))[0], 1)
    bone = balls(source, [source.centre()], 9)
    field = volmatch.field(fixed, noisy(source, 2), "--bodies", volmatch.save("bone.nrrd", bone))
    distance = np.linalg.norm(source.points() - source.centre(), axis=-1)
    assert np.abs(jacobians(field)[distance < 8] - 1).max() < 0.01
    assert np.median(jacobians(field)[(distance > 18) & (distance < 22)]) == pytest.approx(0.92, abs=0.01)


def test_along_one_axis_nothing_deforms_across_it(volmatch):
    fixed, moving, mapping = distorted_pair()
    field = volmatch.field(fixed, moving, "--along", "j")
    assert miss(field, mapping, scattered(fixed, 500, 1, 0.3)) < 0.4
    pose = volmatch.summary["pose"]
    turn = Rotation.from_euler("xyz", pose["rotation_degrees"], True).as_matrix()
    beyond_pose = (
        fixed.points() + field.data - linear_map(turn, fixed.centre(), pose["translation"])(fixed.points())
    ) @ turn
    assert np.abs(beyond_pose[..., [0, 2]]).max() < 1e-3 < 8 < np.ptp(beyond_pose[..., 1])


def save_channels(volmatch, name, volumes):
    header = volumes[0].nrrd_header().replace(b"dimension: 3", b"dimension: 4").decode().splitlines()
    more = {"sizes": f" {len(volumes)}", "space directions": " none", "kinds": " list"}
    text = "".join(line + more.get(line.split(":")[0], "") + "\n" for line in header)
    (volmatch.folder / name).write_bytes(text.encode() + b"".join(volume.data.tobytes("F") for volume in volumes))
    return name


def test_two_channels_with_half_the_texture_each_are_as_good_as_their_sum(volmatch):
    (first, second), sums, mapping = split_channels()
    probes = scattered(sums[0], 1000, 1, 0.15)
    summed, alone = (miss(volmatch.field(*pair), mapping, probes) for pair in (sums, first))
    also = volmatch.field(*first, "--also", volmatch.save("c.nrrd", second[0]), volmatch.save("d.nrrd", second[1]))
    assert miss(also, mapping, probes) < 1.2 * summed < alone / 3
    files = [save_channels(volmatch, f"{side}.nrrd", [first[side], second[side]]) for side in (0, 1)]
    volmatch(*files, "-o", "all.nrrd", "--channel", "all")
    assert np.array_equal(volmatch.load("all.nrrd").data, also.data)


def test_a_channel_that_shows_nothing_is_told_of_and_does_little_harm(volmatch):
    fixed, moving, mapping = wavy_pair()
    probes = scattered(fixed, 500, 1)
    alone = miss(volmatch.field(fixed, moving), mapping, probes)
    noise = [volmatch.save(f"{seed}.nrrd", Volume(smooth_noise(fixed.data.shape, 1, seed))) for seed in (5, 6)]
    assert miss(volmatch.field(fixed, moving, "--also", *noise), mapping, probes) < 1.2 * alone
    assert "had no say" in volmatch("fixed.nrrd", "moving.nrrd", "-o", "field.nrrd", "--also", *noise).stderr


@pytest.mark.parametrize("option", ["--channel", "--frame"])
def test_each_volume_can_have_its_own_pick(volmatch, option):
    fixed, moving, _ = wavy_pair(32)
    plain, other = volmatch.field(fixed, moving), fixed.with_data(fixed.data[::-1].copy())
    files = save_channels(volmatch, "a.nrrd", [other, fixed]), save_channels(volmatch, "b.nrrd", [moving, other])
    volmatch(*files, "-o", "picked.nrrd", option, "1,0")
    assert np.array_equal(volmatch.load("picked.nrrd").data, plain.data)


@pytest.fixture(params=["landmarks", "labels", "bodies", "along", "also"])
def guided(request, volmatch):
    """A pair, the options of one kind of guidance, and the true map."""
    source = Volume(grains((72, 64, 56), 3))
    mapping = linear_map(rotation((1, 1, 0), 3), source.centre(), (1, -1.5, 0.5))
    fixed, moving = noisy(deformed(source, source, mapping)[0], 1), noisy(source, 2)
    marks, centres = scattered(fixed, 12), np.array([(20, 20, 20), (50, 40, 30)])
    options = {
        "landmarks": lambda: landmarks(volmatch, marks, mapping(marks)),
        "labels": lambda: labels(volmatch, balls(fixed, centres, 9), balls(fixed, mapping(centres), 9)),
        "bodies": lambda: ("--bodies", volmatch.save("bodies.nrrd", balls(fixed, centres, 9))),
        "along": lambda: ("--along", "k"),
        "also": lambda: ("--also", volmatch.save("c.nrrd", noisy(fixed, 3)), volmatch.save("d.nrrd", noisy(moving, 4))),
    }
    return fixed, moving, options[request.param](), mapping


def test_tiles_threads_and_the_processor_change_no_byte(volmatch, guided):
    fixed, moving, options, mapping = guided
    whole = volmatch.field(fixed, moving, *options, "--device", "cpu", "--threads", 1).data.copy()
    assert miss(fixed.with_data(whole), mapping, scattered(fixed, 500, 1)) < 0.1
    assert np.array_equal(volmatch.field(fixed, moving, *options).data, whole)
    assert np.array_equal(volmatch.field(fixed, moving, *options, "--memory", "14M").data, whole)
    assert volmatch.summary["tiles"] > 1


def test_a_region_takes_guidance(volmatch, guided):
    fixed, moving, options, mapping = guided
    field = volmatch.field(fixed, moving, *options, "--region", "10:40,10:40,10:40")
    assert miss(field, mapping, scattered(field.with_data(field.data[..., 0]), 200, 1)) < 0.15


def test_a_batch_gives_the_bytes_of_a_single_run(volmatch, guided):
    fixed, moving, options, _ = guided
    single = volmatch.field(fixed, moving, *options)
    columns = {"--landmarks": "fixed_points,moving_points", "--labels": "fixed_labels,moving_labels"}
    heading = (columns | {"--bodies": "bodies", "--also": "fixed_also,moving_also"}).get(options[0])
    row = ",".join(map(str, options[1:])) if heading else ""
    (volmatch.folder / "list.csv").write_text(f"name,fixed,moving,{heading or ''}\none,fixed.nrrd,moving.nrrd,{row}\n")
    arguments = "batch", "list.csv", "-o", "out", *(() if heading else options)
    assert [volmatch.json(*arguments)["skipped"] for _ in range(2)] == [0, 1]
    assert np.array_equal(volmatch.load("out/one/field.nrrd").data, single.data)
    assert (volmatch.folder / "out/one/bodies.csv").exists() == (heading == "bodies")
    if heading:
        options[-1].write_bytes(options[-1].read_bytes() + b"\n")
        assert volmatch.json(*arguments)["skipped"] == 0
