"""Ring artefacts, which stay with the scanner while the sample moves. Errors are in voxels."""

import numpy as np
import pytest
from measures import errors
from scipy import ndimage

from synthetic import Volume, deformed, linear_map, smooth_noise

SHAPE = (72, 64, 56)
TEXTURE = Volume(smooth_noise(SHAPE, 1.5, 3))
OFFSETS = TEXTURE.points() - TEXTURE.centre()


def radii(axis, centre):
    return np.linalg.norm(np.delete(OFFSETS, axis, -1) - centre, axis=-1)


def rings(axis=2, centre=(2.3, -1.6), width=0.8):
    """With a standard deviation of 1, from a detector whose pixels are a third of a voxel wide."""
    detector = smooth_noise((200, SHAPE[axis]), (3 * width, 1), 5)
    return ndimage.map_coordinates(detector, [3 * radii(axis, centre), np.indices(SHAPE)[axis]])


def scans(sample, shift, static):
    """The fixed and the moving scan, and the true field."""
    fixed, truth = deformed(sample, sample, linear_map(np.eye(3), sample.centre(), shift))
    noise = np.random.default_rng(1).normal(0, 0.15, (2, *SHAPE))
    return fixed.with_data(fixed.data + static + noise[0]), sample.with_data(sample.data + static + noise[1]), truth


def layered_core():
    """A cylinder in air, with concentric layers."""
    radius = radii(2, (0, 0))
    return TEXTURE.with_data((4 + TEXTURE.data + np.sin(1.2 * radius)) * (0.5 + 0.5 * np.tanh(24 - radius)))


def error_in_core(field, truth):
    return errors(field, truth, 0)[..., 6:-6][radii(2, (0, 0))[..., 6:-6] < 20].mean()


@pytest.mark.parametrize(
    ("shift", "pattern"),
    [
        ((0.8, -0.6, 0.7), {}),
        ((0.25, 0.15, -0.15), {}),
        ((3, -3.5, 2), {"width": 1.5}),
        ((-0.7, 0.9, 0.5), {"axis": 0, "centre": (-6.2, 4.4)}),
        ((0.8, -0.6, 0), {}),
        ((0.8, -0.6, 0.7), {"centre": (-21.4, 15.2)}),
    ],
)
def test_rings_do_not_hold_the_motion_back(volmatch, shift, pattern):
    fixed, moving, truth = scans(TEXTURE, shift, 0.4 * rings(**pattern))
    assert errors(volmatch.field(fixed, moving), truth, 8).mean() < 0.05
    assert volmatch.summary["decisions"]["rings_removed"]


def test_rings_under_a_rigid_model_and_another_exposure(volmatch):
    fixed, moving, truth = scans(TEXTURE, (0.8, -0.6, 0.7), 0.4 * rings())
    field = volmatch.field(fixed, moving.with_data(3 * moving.data + 10), "--model", "rigid")
    assert errors(field, truth, 8).mean() < 0.05
    assert volmatch.summary["decisions"]["rings_removed"]


def test_rings_in_tiles(volmatch):
    fixed, moving, truth = scans(TEXTURE, (0.8, -0.6, 0.7), 0.4 * rings())
    assert errors(volmatch.field(fixed, moving, "--memory", "12M"), truth, 8).mean() < 0.05
    assert volmatch.summary["tiles"] > 1 and volmatch.summary["working_memory_bytes"] <= 12 * 2**20
    assert volmatch.summary["decisions"]["rings_removed"]


@pytest.mark.parametrize("shift", [(0.8, -0.6, 0.7), (0, 0, 1.5)])
@pytest.mark.parametrize("blur", [0, 0.7])
def test_concentric_layers_in_a_static_tube_are_no_rings(volmatch, shift, blur):
    fixed, moving, truth = scans(layered_core(), shift, 4 * np.exp(-((radii(2, (0, 0)) - 29) ** 2) / 4))
    field = volmatch.field(fixed, moving.with_data(ndimage.gaussian_filter(moving.data, blur)))
    assert not volmatch.summary["decisions"]["rings_removed"]
    assert error_in_core(field, truth) < (0.08 if blur else 0.03)
