"""`batch` on the frames of a 4D volume."""

import csv
import json

import nibabel
import numpy as np
import pytest
import tifffile
from field_cases import field_of

from benchmark_series import POSE_COLUMNS
from moving_head import MovingHead
from synthetic import Volume, deformed, grains, with_waves

RIGID = "-o", "out", "--model", "rigid"


@pytest.fixture
def head(volmatch):
    head = MovingHead((48, 48, 32), 5)
    head.poses[1:] = np.random.default_rng(0).uniform(-4, 4, (4, 6))
    head.save(volmatch.folder / "series.nrrd")
    return head


def summary(volmatch):
    with (volmatch.folder / "out" / "summary.csv").open() as file:
        return list(csv.DictReader(file))


def poses(volmatch):
    return np.array([[row[column] for column in POSE_COLUMNS] for row in summary(volmatch)], float)


def test_rigid_motion_is_found_and_undone(volmatch, head):
    head.poses[4] = [0, 0, 25, 30, -25, 0]
    head.save(volmatch.folder / "series.nrrd")
    volmatch("batch", "series.nrrd", *RIGID, "--warped", "--interpolation", "cubic", "--background", -5)
    found = poses(volmatch)
    assert not found[0].any() and max(head.error(frame, pose) for frame, pose in enumerate(found)) < 0.05
    assert {path.name for path in (volmatch.folder / "out" / "frame_0003").iterdir()} == {
        "result.json",
        "transform.tfm",
    }
    options = "--like", "series.nrrd", "--frame", 3, "--interpolation", "cubic", "--background", -5
    volmatch("warp", "series.nrrd", "out/frame_0003/transform.tfm", "-o", "one.nrrd", *options)
    volmatch("compare", "out/warped.nrrd", "one.nrrd", "--frame", 3)


def test_another_reference_workers_and_a_second_run_change_nothing_else(volmatch, head):
    volmatch("batch", "series.nrrd", *RIGID, "--reference", 2, "--report")
    first = poses(volmatch)
    assert not first[2].any() and summary(volmatch)[0]["fixed"] == "frame 2"
    assert np.allclose(
        head.moved(first[0], head.moved(head.poses[2], head.grid.centre())), head.grid.centre(), atol=0.2
    )
    assert volmatch.json("batch", "series.nrrd", *RIGID, "--reference", 2, "--report")["skipped"] == 5
    for _ in range(2):
        assert (
            volmatch.json("batch", "series.nrrd", *RIGID, "--reference", 2, "--warped", "--workers", 3)["skipped"] == 0
        )
    assert np.array_equal(poses(volmatch), first)


def test_each_phase_gets_the_field_of_a_single_run_and_all_channels_follow(volmatch):
    solid = Volume((1000 * grains((36, 32, 28), 0)).astype("f4"))
    phases = [solid.data, *(deformed(solid, solid, with_waves(lambda p: p, size, 40))[0].data for size in (0.7, 1.4))]
    stack = np.stack([np.stack([-phase.T, phase.T], 1) for phase in phases]).astype("f4")
    tifffile.imwrite(volmatch.folder / "in.tif", stack, imagej=True, metadata={"axes": "TZCYX"})
    assert "--channel" in volmatch("batch", "in.tif", "-o", "out", status=3).stderr
    volmatch("batch", "in.tif", "-o", "out", "--channel", 1, "--warped", "--step", 2, "--background", 0)
    pair = volmatch.save("a.nrrd", solid), volmatch.save("b.nrrd", Volume(stack[2, :, 1].T))
    volmatch(*pair, "-o", "field.nrrd", "--warped", "warped.nrrd", "--step", 2)
    assert np.array_equal(volmatch.load("out/frame_0002/field.nrrd").data, volmatch.load("field.nrrd").data)
    corrected = tifffile.imread(volmatch.folder / "out" / "warped.tif")
    assert np.array_equal(corrected[2, :, 1].T, volmatch.load("warped.nrrd").data)
    assert np.array_equal(corrected[:, :, 0], -corrected[:, :, 1])


def test_a_blank_frame_is_flagged_and_kept(volmatch, head):
    frames = np.stack([head.frame(0), head.grid.data, head.frame(2)], -1)
    nibabel.save(nibabel.Nifti1Image(frames, np.eye(4)), volmatch.folder / "in.nii")
    volmatch("batch", "in.nii", *RIGID, "--warped", status=1)
    assert [row["status"] for row in summary(volmatch)] == ["matched", "not matched", "matched"]
    assert np.array_equal(nibabel.load(volmatch.folder / "out" / "warped.nii").dataobj[..., :2], frames[..., :2])
    assert "nothing to match" in json.loads((volmatch.folder / "out/frame_0001/result.json").read_text())["reason"]


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        ("series.nrrd --reference 5", 3, "frames 0 to 4"),
        ("series.nrrd --channel 1", 3, "--channel"),
        ("series.nrrd --frame 1", 2, "--reference"),
        ("series.nrrd --warped --shard 1/2", 2, "--shard"),
        ("series.nrrd --warped --background 0.5", 2, "cannot hold"),
        ("one.nrrd", 3, "one frame"),
        ("series.nrrd --reference mean --incremental", 2, "--reference must be a number"),
        ("pairs.csv --reference 1", 2, "for a 4D volume"),
    ],
)
def test_what_cannot_be_done_gets_one_line_before_any_work(volmatch, head, arguments, status, message):
    volmatch.save("one.nrrd", head.grid)
    (line,) = volmatch("batch", *arguments.split(), "-o", "out", status=status).stderr.splitlines()
    assert message in line and not (volmatch.folder / "out").exists()


def test_the_corrected_series_does_not_replace_the_input(volmatch, head):
    (volmatch.folder / "series.nrrd").rename(volmatch.folder / "warped.nrrd")
    assert "would overwrite" in volmatch("batch", "warped.nrrd", "-o", ".", "--warped", status=2).stderr


@pytest.fixture
def slab(volmatch):
    """Frames that are cut from one solid, each up to a slice higher or lower than the first. No voxel is dark."""
    solid = Volume((1000 * grains((32, 32, 24), 0) + 2000).astype("f4"))
    view = Volume(np.zeros((32, 32, 14)), solid.axes, solid.origin + [0, 0, 5])
    frames = [deformed(solid, view, lambda p, z=z: p + [0, 0, z])[0].data for z in (0, 0.6, -0.9, 0.3)]
    nibabel.save(
        nibabel.Nifti1Image(np.stack(frames, -1).astype("f4"), np.diag([-1, -1, 1, 1])), volmatch.folder / "in.nii"
    )
    return frames


def voxels_of(volmatch, name):
    return nibabel.load(volmatch.folder / name).get_fdata()


def test_motion_correction_leaves_no_gaps_in_the_edge_slices(volmatch, slab):
    volmatch("batch", "in.nii", *RIGID, "--warped")
    corrected = voxels_of(volmatch, "out/warped.nii")
    assert corrected.min() >= np.min(slab)
    volmatch("batch", "in.nii", *RIGID, "--warped", "--background", 0)
    with_gaps = voxels_of(volmatch, "out/warped.nii")
    assert not with_gaps[:, :, 0, 1].any() and np.array_equal(with_gaps[with_gaps > 0], corrected[with_gaps > 0])


@pytest.mark.parametrize("model", ["rigid", "deformable"])
def test_warp_undoes_each_frames_motion_in_one_interpolation(volmatch, slab, model):
    volmatch("batch", "in.nii", "-o", "out", "--model", model, "--warped")
    volmatch("warp", "in.nii", "--motion", "out", "-o", "alone.nii")
    volmatch("compare", "alone.nii", "out/warped.nii")

    template = Volume(np.zeros((20, 20, 24)), np.eye(3) * 0.9, np.array([6.0, 6, -4]))
    volmatch.save("to_epi.nrrd", field_of(with_waves(lambda points: points, 0.4, 40), template))
    volmatch("warp", "in.nii", "to_epi.nrrd", "--motion", "out", "-o", "all.nii")
    own = "out/frame_0002/" + ("field.nrrd" if model == "deformable" else "transform.tfm")
    volmatch("warp", "in.nii", "to_epi.nrrd", own, "--frame", 2, "-o", "listed.nii")
    volmatch("warp", "in.nii", "to_epi.nrrd", "--motion", "out", "--frame", 2, "-o", "one.nii")
    volmatch("warp", "in.nii", "to_epi.nrrd", "--frame", 0, "-o", "reference.nii")
    found, listed, covered = (
        voxels_of(volmatch, "all.nii"),
        voxels_of(volmatch, "listed.nii"),
        voxels_of(volmatch, "reference.nii") > 0,
    )
    assert 0.4 < covered.mean() < 0.8 and all(np.array_equal(found[..., frame] > 0, covered) for frame in range(4))
    assert np.array_equal(found[..., 2][covered & (listed > 0)], listed[covered & (listed > 0)])
    assert np.array_equal(found[..., 2], voxels_of(volmatch, "one.nii"))


def test_the_motion_must_be_that_of_the_series(volmatch, slab, head):
    volmatch("batch", "in.nii", *RIGID)
    assert "of 4 frames" in volmatch("warp", "series.nrrd", "--motion", "out", "-o", "w.nrrd", status=3).stderr
    assert "no frames" in volmatch("warp", "in.nii", "--motion", ".", "-o", "w.nrrd", status=3).stderr
    (volmatch.folder / "out/frame_0001/result.json").unlink()
    assert "frame_0001" in volmatch("warp", "in.nii", "--motion", "out", "-o", "w.nrrd", status=3).stderr


@pytest.mark.parametrize("model", ["rigid", "deformable"])
def test_a_noisy_first_frame_does_not_set_the_mean_reference(volmatch, model):
    solid = Volume((1000 * grains((36, 36, 36), 0)).astype("f4"))
    view = Volume(np.zeros((26, 26, 26)), solid.axes, solid.origin + 5)
    shifts = np.array([[2.0, 0, 0], [-1, 0.5, 0], [-0.5, -0.5, 0.5], [0, 0, -0.5], [-0.5, 0, 0]])
    still, *frames = (deformed(solid, view, lambda p, shift=shift: p + shift)[0].data for shift in [0, *shifts])
    frames[0] = frames[0] + np.random.default_rng(0).normal(0, 0.5 * still.std(), still.shape)
    nibabel.save(
        nibabel.Nifti1Image(np.stack(frames, -1).astype("f4"), np.diag([-1, -1, 1, 1])), volmatch.folder / "in.nii"
    )
    volmatch("batch", "in.nii", "-o", "out", "--model", model, "--reference", "mean")
    assert summary(volmatch)[0]["fixed"] == "mean"
    assert np.abs(poses(volmatch)[:, 3:] + shifts).max() < 0.1
    assert (volmatch.load("out/reference.nrrd").data - still)[3:-3, 3:-3, 3:-3].std() < 0.15 * still.std()
