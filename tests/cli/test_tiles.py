"""The main command under a small --memory. Errors are in voxels."""

import subprocess

import numpy as np
from measures import body_error, errors, jacobians

from make_samples import centred_grid
from synthetic import Volume, add_noise, deformed, grains, linear_map, rotation, with_waves


def test_tiles_are_as_accurate_and_leave_no_seams(volmatch):
    source = Volume(grains((124, 124, 72), 8))
    mapping = with_waves(linear_map(rotation((1, 1, 3), 4), source.centre(), (1, -2, 0.5)), 1, 90)
    fixed, truth = deformed(source, centred_grid((112, 112, 56), np.eye(3), source.centre()), mapping)
    fixed.data = add_noise(fixed.data, 0.05, 1)
    whole = errors(volmatch.field(fixed, source, "--confidence", "whole.nrrd"), truth, 4)
    field = volmatch.field(fixed, source, "--memory", "27M", "--confidence", "tiled.nrrd")
    assert volmatch.summary["tiles"] == 4 and volmatch.summary["working_memory_bytes"] <= 27 * 2**20
    tiled = errors(field, truth, 4)
    assert tiled.mean() < 1.2 * whole.mean() < 0.02
    assert tiled[48:56].mean() < 1.1 * tiled.mean() and tiled[:, 48:56].mean() < 1.1 * tiled.mean()
    assert jacobians(field).min() > 0
    assert np.abs(volmatch.load("tiled.nrrd").data - volmatch.load("whole.nrrd").data).mean() < 0.02


def test_tiles_with_oblique_anisotropic_grids_and_a_mask(volmatch, follow_up_ct):
    mask = follow_up_ct.fixed.with_data(np.ones_like(follow_up_ct.fixed.data))
    mask.data[:6] = 0
    options = ["--memory", "10M", "--fixed-mask", volmatch.save("mask.nrrd", mask)]
    field = volmatch.field(follow_up_ct.fixed, follow_up_ct.moving, *options)
    assert volmatch.summary["tiles"] > 1 and volmatch.summary["working_memory_bytes"] <= 10 * 2**20
    assert body_error(field, follow_up_ct) < 0.2


def test_tiles_keep_large_sliding_motion(volmatch):
    source = Volume(grains((128, 96, 64), 4))
    fixed, truth = deformed(source, source, lambda points: points + np.sign(points[..., 1:2] - 43.5) * [9, 0, 0])
    whole = volmatch.field(fixed, source)
    decisions = volmatch.summary["decisions"]
    tiled = volmatch.field(fixed, source, "--memory", "20M")
    assert volmatch.summary["tiles"] >= 4 and volmatch.summary["decisions"] == decisions
    misses = [errors(field, truth, 0)[12:-12] for field in (whole, tiled)]
    assert misses[1][:, :34].mean() < 0.15 and misses[1][:, 54:].mean() < 0.15
    assert misses[1].mean() < 1.05 * misses[0].mean()
    assert jacobians(tiled).min() > 0


def test_the_plan_refuses_what_the_last_steps_would(volmatch, micro_ct):
    """Their smallest tile takes 7 MB, which is more than any earlier step's."""
    job = *micro_ct.files, "-o", "field.nrrd", "--dry-run", "--memory"
    assert "too little memory" in volmatch(*job, "7M", status=5).stderr
    volmatch(*job, "8M")


def test_a_job_that_passes_its_plan_finishes(volmatch, micro_ct):
    job = *micro_ct.files, "-o", "field.nrrd", "--memory"
    statuses = {
        limit: subprocess.run(
            volmatch.command(*job, f"{limit}K", "--dry-run"), cwd=volmatch.folder, capture_output=True
        ).returncode
        for limit in range(4000, 8001, 250)
    }
    assert statuses[4000] == 5
    volmatch(*job, f"{min(limit for limit, status in statuses.items() if status == 0)}K")
