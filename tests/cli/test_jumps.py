"""Cracks and slip planes: the field jumps there, and stays precise elsewhere. Lengths are in voxels."""

import numpy as np
import pytest
from measures import errors, jacobians

from synthetic import Volume, add_noise, deformed, grains, smooth_noise

SHAPE = (72, 72, 80)
SOURCE = Volume(grains(SHAPE, 4))
SOURCE = SOURCE.with_data(SOURCE.data + 0.3 * SOURCE.data.std() * smooth_noise(SHAPE, 1.2, 5))
NORMAL = np.array([0.2, -0.1, 1]) / np.linalg.norm([0.2, -0.1, 1])
DEPTH = (SOURCE.points() - SOURCE.centre()) @ NORMAL
INNER = np.zeros(SHAPE, bool)
INNER[8:-8, 8:-8, 8:-8] = True
JUMPS = {"opening": 3.3 * NORMAL, "slip": np.cross(NORMAL, [0, 2.7, 0])}


def parted(jump):
    """The fixed scan, the moving one, and the truth. What lay in the gap is not in the fixed scan."""
    fixed, truth = deformed(
        SOURCE, SOURCE, lambda p: p + 0.3 + jump / 2 * np.sign((p - SOURCE.centre()) @ NORMAL)[..., None]
    )
    return *(v.with_data(add_noise(v.data, 0.05, seed)) for seed, v in enumerate((fixed, SOURCE))), truth


def width_of_jump(field, jump):
    """From 10 to 90% of the mean profile across the plane."""
    share = (field.data - 0.3) @ jump / (jump @ jump) + 0.5
    depths = np.arange(-8, 8.1, 0.5)
    profile = np.maximum.accumulate([share[INNER & (np.abs(DEPTH - depth) < 0.25)].mean() for depth in depths])
    return np.diff(np.interp([0.1, 0.9], profile, depths))[0]


@pytest.mark.parametrize("kind", JUMPS)
def test_the_field_jumps_and_does_not_fold(volmatch, kind):
    fixed, moving, truth = parted(JUMPS[kind])
    field = volmatch.field(fixed, moving)
    misses = errors(field, truth, 0)
    assert width_of_jump(field, JUMPS[kind]) <= 3
    assert misses[INNER & (np.abs(np.abs(DEPTH) - 5.5) < 2.5)].mean() < 0.05
    unbroken = errors(volmatch.field(*(whole := parted(0 * NORMAL))[:2]), whole[2], 0)
    far = INNER & (np.abs(DEPTH) > 20)
    assert misses[far].mean() < min(1.2 * unbroken[far].mean(), 0.01)
    assert jacobians(field).min() > 0


def test_a_masked_crack_splits_the_field(volmatch):
    fixed, moving, truth = parted(JUMPS["opening"])
    mask = volmatch.save("mask.nrrd", fixed.with_data((np.abs(DEPTH) > 2).astype(np.uint8)))
    misses = errors(volmatch.field(fixed, moving, "--fixed-mask", mask), truth, 0)
    assert misses[INNER & (np.abs(np.abs(DEPTH) - 5.5) < 2.5)].mean() < 0.05


def test_strain_is_not_smeared_across_a_crack(volmatch):
    volmatch.field(*parted(JUMPS["opening"])[:2])
    volmatch("strain", "field.nrrd", "--measure", "jacobian", "-o", "jacobian.nrrd")
    change = np.abs(volmatch.load("jacobian.nrrd").data - 1)
    assert np.median(change[INNER & (np.abs(DEPTH) < 2)]) < 0.02


def test_a_dark_gap_in_faint_texture_leaves_no_ridge_of_strain(volmatch):
    solid = Volume(1 + 0.06 * smooth_noise(SHAPE, 1.8, 7))
    opened = deformed(solid, solid, lambda p: p - 0.75 * NORMAL * np.sign((p - solid.centre()) @ NORMAL)[..., None])[0]
    gap = np.clip(1.25 - np.abs(DEPTH), 0, 1)
    noise = np.random.default_rng(1).normal(0, 0.03, (2, *SHAPE))
    field = volmatch.field(solid.with_data(solid.data + noise[0]), solid.with_data(opened.data * (1 - gap) + noise[1]))
    across = np.tensordot(NORMAL, np.gradient(field.data @ NORMAL), 1)
    near, far = (across[INNER & band].std() for band in (np.abs(np.abs(DEPTH) - 6) < 2.5, np.abs(DEPTH) > 16))
    assert near < 3 * far
