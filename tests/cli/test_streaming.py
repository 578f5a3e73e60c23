"""Regions, and files that are read and written box by box."""

import os
import resource

import numpy as np
import pytest

from synthetic import Volume

REGION = "--region", "8:40,4:36,10:34"
INSIDE = np.s_[8:40, 4:36, 10:34]


def write_sparse(path, corner, side):
    """A cube that is zero but for its first voxels, and takes hardly any disk."""
    header = corner.with_data(np.broadcast_to(corner.data.dtype.type(0), (side,) * 3)).nrrd_header()
    with open(path, "wb") as file:
        file.write(header)
        for y, z in np.ndindex(corner.data.shape[1:]):
            file.seek(len(header) + (z * side + y) * side * corner.data.itemsize)
            file.write(corner.data[:, y, z].tobytes())
        file.truncate(len(header) + side**3 * corner.data.itemsize)


def limit_memory():
    resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))


def assert_same_files(folder, first, second):
    assert (folder / first).read_bytes() == (folder / second).read_bytes()


def test_the_outputs_cover_only_the_region(volmatch, micro_ct):
    whole = volmatch.field(micro_ct.fixed, micro_ct.moving)
    outputs = "--warped", "w.nrrd", "--inverse", "i.nrrd", "--confidence", "c.nrrd", "--report", "r.html"
    part = volmatch.field(micro_ct.fixed, micro_ct.moving, *REGION, *outputs)
    assert volmatch.summary["region"] == [[8, 40], [4, 36], [10, 34]]
    voxel = np.linalg.norm(whole.axes[:, 0])
    assert np.linalg.norm(part.data - whole.data[INSIDE], axis=-1).mean() < 0.05 * voxel
    assert volmatch.summary["displacement"]["mean"] == pytest.approx(np.linalg.norm(part.data, axis=-1).mean(), 1e-4)
    for name in "field.nrrd", "w.nrrd", "c.nrrd":
        np.testing.assert_allclose(volmatch.load(name).points(), whole.points()[INSIDE], atol=1e-6)
    volmatch("warp", "moving.nrrd", "field.nrrd", "-o", "expected.nrrd")
    assert np.abs(volmatch.load("w.nrrd").data - volmatch.load("expected.nrrd").data.astype(float)).max() <= 1

    inverse, moved = volmatch.load("i.nrrd"), (part.points() + part.data)[4:-4, 4:-4, 4:-4]
    assert inverse.data.size < whole.data.size / 2
    assert np.abs(inverse.sample(moved) + part.data[4:-4, 4:-4, 4:-4]).mean() < 0.02 * voxel


def test_a_region_of_files_beyond_memory_equals_that_of_volumes_in_memory(volmatch, micro_ct):
    for name, volume in ("fixed", micro_ct.fixed), ("moving", micro_ct.moving):
        write_sparse(volmatch.folder / f"huge_{name}.nrrd", volume, 2048)
        # A compressed file is read whole.
        padded = volume.with_data(np.pad(volume.data, [(0, 128 - side) for side in volume.data.shape]))
        padded.save(volmatch.folder / f"{name}.nrrd", compress=True)
    volmatch("fixed.nrrd", "moving.nrrd", *REGION, "-o", "f.nrrd", "--warped", "w.nrrd", "--device", "cpu")
    huge = "huge_fixed.nrrd", "huge_moving.nrrd", "--device", "cpu", "--threads", 2
    volmatch(*huge, *REGION, "-o", "huge_f.nrrd", "--warped", "huge_w.nrrd", preexec_fn=limit_memory)
    assert_same_files(volmatch.folder, "f.nrrd", "huge_f.nrrd")
    assert_same_files(volmatch.folder, "w.nrrd", "huge_w.nrrd")


def test_host_memory_does_not_grow_with_the_volumes(volmatch):
    plans = []
    for side in 1536, 4096:
        write_sparse(volmatch.folder / "huge.nrrd", Volume(np.zeros((1, 1, 1), "u2")), side)
        plans.append(volmatch.json("huge.nrrd", "huge.nrrd", "-o", "f.nrrd", "--dry-run", "--memory", "1G"))
        assert plans[-1]["output_bytes"] == 12 * side**3
    assert all(plan["host_memory_bytes"] < 8 * 2**30 for plan in plans)


def test_streamed_outputs_have_the_bytes_of_those_from_memory(volmatch, micro_ct):
    def arguments(prefix):
        outputs = "-o", f"{prefix}field.nii.gz", "--confidence", f"{prefix}confidence.nrrd"
        return *micro_ct.files, "--memory", "16M", *outputs

    # An output of more than a sixteenth of --memory is streamed, unless a report is made from it.
    runs = (*arguments("held_"), "--report", "report.html"), arguments("")
    held, streamed = (volmatch.json(*run, "--dry-run") for run in runs)
    assert held["host_memory_bytes"] - streamed["host_memory_bytes"] == streamed["output_bytes"] == 16 * 65**3
    held, streamed = (volmatch.json(*run) for run in runs)
    assert streamed["displacement"] == held["displacement"]
    for name in "field.nii.gz", "confidence.nrrd":
        assert_same_files(volmatch.folder, f"held_{name}", name)
    assert len(os.listdir(volmatch.folder)) == 5
