"""A camera's fixed pattern stays while the sample moves, and must not hold the field back. Lengths are in voxels."""

import numpy as np
import pytest
from measures import mean_error

from synthetic import Volume, deformed, smooth_noise, with_waves

SHAPE = (72, 64, 24)
RANDOM = np.random.default_rng(3)
PATTERNS = {
    "gains": lambda light: light * GAINS,
    "columns": lambda light: light + COLUMN_OFFSETS,
    "rows": lambda light: light + ROW_OFFSETS,
}
GAINS = RANDOM.normal(1, 0.1, (*SHAPE[:2], 1))
COLUMN_OFFSETS, ROW_OFFSETS = RANDOM.normal(0, 20, (SHAPE[0], 1, 1)), RANDOM.normal(0, 20, (1, SHAPE[1], 1))


def stacks(camera):
    sample = Volume(200 + 20 * smooth_noise(SHAPE, 2, 1))
    fixed, truth = deformed(sample, sample, with_waves(lambda points: points + np.array([1.6, -1.2, 0.4]), 0.4, 90))
    scans = (np.random.default_rng(seed).poisson(scan.data * 4) / 4 for seed, scan in enumerate((fixed, sample)))
    return *(Volume(camera(scan).astype("f4")) for scan in scans), truth


@pytest.mark.parametrize("kind", PATTERNS)
def test_a_shared_pattern_is_taken_out(volmatch, kind):
    *clean, truth = stacks(lambda light: light)
    assert mean_error(volmatch.field(*clean), truth, 4) < 0.1
    assert not volmatch.summary["decisions"]["camera_pattern_removed"]
    field = volmatch.field(*stacks(PATTERNS[kind])[:2]).data.copy()
    assert volmatch.summary["decisions"]["camera_pattern_removed"]
    assert mean_error(truth.with_data(field), truth, 4) < 0.25
    assert np.array_equal(volmatch.field(*stacks(PATTERNS[kind])[:2], "--device", "cpu").data, field)


def test_fibres_at_rest_and_two_copies_of_one_noise_are_no_pattern(volmatch):
    noise = np.random.default_rng(1).normal(0, 0.3, SHAPE)
    fibres = Volume(smooth_noise((*SHAPE[:2], 1), 1.2, 2) + noise)
    volmatch.field(fibres, fibres.with_data(fibres.data + 1), status=None)
    assert not volmatch.summary["decisions"]["camera_pattern_removed"]
