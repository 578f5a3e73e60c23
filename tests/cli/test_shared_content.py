"""What only one volume shows, or what stays with the scanner, must not pull the field. Errors are in voxels."""

import numpy as np
from measures import errors
from scipy import ndimage

from synthetic import Volume, add_noise, deformed, grains, linear_map, rotation, smooth_noise, with_waves

SHAPE = (72, 72, 56)
ARMS = Volume(np.zeros(SHAPE)).points() - (np.array(SHAPE) - 1) / 2


def moved(data, shift=(3, -2, 1.5)):
    source = Volume(data)
    return source, *deformed(source, source, linear_map(rotation((1, 2, 3), 3), source.centre(), shift))


def test_the_rim_of_a_round_view_does_not_hold_the_field(volmatch):
    moving, fixed, truth = moved(1 + grains(SHAPE, 1))
    radius = np.hypot(ARMS[..., 0], ARMS[..., 1])
    fixed, moving = (volume.with_data(np.where(radius < 35, volume.data, 0)) for volume in (fixed, moving))
    misses = errors(volmatch.field(fixed, moving), truth, 0)
    assert misses[(radius > 24) & (radius < 29) & (np.abs(ARMS[..., 2]) < 20)].mean() < 0.03


def test_a_shell_that_the_other_volume_lacks(volmatch):
    depth = 20 + 2 * smooth_noise(SHAPE, 4, 2) - np.linalg.norm(ARMS, axis=-1)
    shell = ndimage.gaussian_filter(np.select([depth > -2, depth > -6], [0.3, 3.0]), 0.6)
    whole = np.where(depth > 0, 1 + grains(SHAPE, 3), shell)
    _, fixed, truth = moved(whole)
    field = volmatch.field(fixed, Volume(np.where(depth > 0, whole, 0)))
    assert volmatch.summary["decisions"]["moving_background_missing"]
    near_surface = np.abs(Volume(depth).sample(truth.points() + truth.data) - 3) < 2
    assert errors(field, truth, 0)[near_surface].mean() < 0.3


def test_a_rigid_fit_follows_the_subject_and_not_the_couch(volmatch):
    inside = np.linalg.norm((ARMS - [0, -10, 0]) / [24, 15, 20], axis=-1) < 1
    moving, fixed, truth = moved(ndimage.gaussian_filter(inside * (1 + grains(SHAPE, 4)), 0.7))
    couch = np.zeros(SHAPE)
    couch[4:68, [54, 62]] = couch[4:68:9, 54:63] = couch[4:68, 54:63, ::9] = 1.5
    fixed, moving = (volume.with_data(add_noise(volume.data + couch, 0.02, 5)) for volume in (fixed, moving))
    assert errors(volmatch.field(fixed, moving, "--model", "rigid"), truth, 0)[inside].mean() < 0.2


def test_noise_in_one_volumes_air(volmatch):
    inside = np.linalg.norm(ARMS, axis=-1) < 22
    source = Volume(inside * (1 + grains(SHAPE, 6)))
    fixed, truth = deformed(source, source, with_waves(lambda points: points, 2, 60))
    air = np.abs(np.random.default_rng(1).normal(0, 0.01, SHAPE))
    field = volmatch.field(fixed.with_data(np.maximum(fixed.data, air)), source)
    assert errors(field, truth, 0)[np.linalg.norm(ARMS, axis=-1) < 18].mean() < 0.15


def test_heavy_noise_is_smoothed(volmatch):
    moving, fixed, truth = moved(grains(SHAPE, 7))
    fixed, moving = (volume.with_data(add_noise(volume.data, 1.2, seed)) for seed, volume in enumerate((fixed, moving)))
    assert errors(volmatch.field(fixed, moving), truth, 8).mean() < 0.3
    assert volmatch.summary["decisions"]["noise_smoothing"] > 0


def test_aligned_volumes_with_little_in_common_stay_aligned(volmatch):
    """Like a CT and a PET: one blurred outline around structures that have nothing to do with each other."""
    body = np.linalg.norm(ARMS / [30, 24, 40], axis=-1) + 0.05 * smooth_noise(SHAPE, 5, 8) < 1
    fixed = Volume(ndimage.gaussian_filter(body * (1 + 0.3 * grains(SHAPE, 9)), 0.7))
    moving = Volume(add_noise(ndimage.gaussian_filter(body * np.exp(0.5 * smooth_noise(SHAPE, 3, 10)), 2), 0.02, 1))
    assert np.linalg.norm(volmatch.field(fixed, moving, status=None).data, axis=-1)[body].mean() < 1
