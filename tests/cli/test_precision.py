"""Volume correlation: noise as scanners give it, local features and large strain. Errors are in voxels."""

import numpy as np
import pytest
from measures import errors
from scipy import ndimage

from synthetic import Volume, add_noise, deformed, grains, linear_map, smooth_noise

SOURCE = Volume(grains((72, 72, 72), 11))
SHIFT = linear_map(np.eye(3), SOURCE.centre(), (0.4, -0.3, 0.2))


def test_correlated_noise_is_stated_and_a_longer_resolution_averages_it_out(volmatch):
    fixed, truth = deformed(SOURCE, SOURCE, SHIFT)
    scans = [v.with_data(v.data + 0.05 * smooth_noise(v.data.shape, 0.8, n)) for n, v in enumerate((fixed, SOURCE))]
    assert 0.5 < errors(volmatch.field(*scans), truth, 6).mean() / volmatch.summary["uncertainty"] < 1
    assert errors(volmatch.field(*scans, "--resolution", 80), truth, 6).mean() < 0.03


@pytest.mark.parametrize("noise", [0.5, 0.8])
def test_correlated_noise_as_strong_as_the_texture_is_not_taken_for_motion(volmatch, noise):
    fixed, truth = deformed(SOURCE, SOURCE, SHIFT)
    spread = noise * SOURCE.data.std()
    scans = [v.with_data(v.data + spread * smooth_noise(v.data.shape, 1.5, n)) for n, v in enumerate((fixed, SOURCE))]
    error = errors(volmatch.field(*scans), truth, 6).mean()
    assert error < noise / 2 and 0.4 < error / volmatch.summary["uncertainty"] < 2


def test_one_blurrier_scan(volmatch):
    fixed, truth = deformed(SOURCE, SOURCE, SHIFT)
    moving = SOURCE.with_data(add_noise(ndimage.gaussian_filter(SOURCE.data, 0.7), 0.05, 1))
    assert errors(volmatch.field(fixed.with_data(add_noise(fixed.data, 0.05, 2)), moving), truth, 6).mean() < 0.03


def test_a_small_bump_is_kept_and_leaves_the_rest_precise(volmatch):
    def distance(points):
        return np.linalg.norm(points - [24, 28, 26], axis=-1, keepdims=True)

    fixed, truth = deformed(SOURCE, SOURCE, lambda p: SHIFT(p) + np.exp(-(distance(p) ** 2) / 50) * [0.5, 0, 0])
    scans = [volume.with_data(add_noise(volume.data, 0.05, seed)) for seed, volume in enumerate((fixed, SOURCE))]
    misses, away = errors(volmatch.field(*scans), truth, 0), distance(SOURCE.points())[..., 0]
    # It is narrower than the resolution, and yet most of its mean height of 0.37 is kept.
    assert misses[away < 5].mean() < 0.17
    assert misses[4:-4, 4:-4, 4:-4][away[4:-4, 4:-4, 4:-4] > 28].mean() < 0.012
    assert errors(volmatch.field(*scans, "--resolution", 12), truth, 0)[away < 5].mean() < 0.12


def test_a_core_at_half_its_height_either_way_round(volmatch):
    offset = SOURCE.points() - SOURCE.centre()
    depth = np.minimum(28 - np.hypot(offset[..., 0], offset[..., 1]), 31 - np.abs(offset[..., 2]))
    core = SOURCE.with_data((SOURCE.data - SOURCE.data.min() + SOURCE.data.std()) * (0.5 + 0.5 * np.tanh(depth)))
    stretch = np.diag([0.95, 0.95, 2])
    short, truth = deformed(core, core, linear_map(stretch, core.centre(), (0, 0, 28)))
    inside = core.with_data(depth).sample(truth.points() + truth.data) > 4
    assert errors(volmatch.field(short, core), truth, 0)[inside].mean() < 0.1
    back = volmatch.field(core, short)
    assert np.linalg.norm(truth.data + back.sample(truth.points() + truth.data), axis=-1)[inside].mean() < 0.05


def test_a_large_even_compression(volmatch):
    fixed, truth = deformed(SOURCE, SOURCE, linear_map(np.diag([1.03, 1.03, 0.65]), SOURCE.centre()))
    assert errors(volmatch.field(fixed, SOURCE), truth, 6).mean() < 0.02
    assert volmatch.summary["decisions"]["affine_start"]
