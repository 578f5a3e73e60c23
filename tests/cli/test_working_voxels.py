"""The same subject on other grids: finer, with thick slices, or in a wider view. Errors are in the source's voxels."""

import numpy as np
import pytest
from measures import errors

from make_samples import centred_grid
from synthetic import Volume, deformed, grains, linear_map, rotation, smooth_noise, with_waves


def scanned(shape, spacing):
    source = Volume(grains((70, 70, 70), 5))
    grid = centred_grid(shape, np.diag(spacing), source.centre())
    mapping = with_waves(linear_map(rotation((1, 2, 3), 4), source.centre(), (1, -2, 0.5)), 1, 60)
    fixed, truth = deformed(source, grid, mapping)
    return fixed, deformed(source, grid, lambda points: points)[0], truth


def mean_miss(field, truth):
    inner = tuple(slice(size // 6, -(size // 6)) for size in truth.data.shape[:3])
    return np.linalg.norm(field.sample(truth.points()) - truth.data, axis=-1)[inner].mean()


def test_an_oversampled_scan_is_registered_at_the_size_of_its_detail(volmatch):
    fixed, moving, truth = scanned((144, 144, 144), [1 / 3] * 3)
    assert mean_miss(volmatch.field(fixed, moving), truth) < 0.02
    decisions = volmatch.summary["decisions"]
    assert decisions["working_spacing"] == pytest.approx(1) and decisions["working_size"] == [48, 48, 48]


@pytest.mark.parametrize(("slices", "thickness"), [(32, 1.5), (8, 6.5)])
def test_thick_slices_are_cut_into_cubes(volmatch, slices, thickness):
    source = Volume(grains((64, 64, slices), 5), np.diag([1, 1, thickness]))
    fixed, truth = deformed(source, source, linear_map(rotation((0, 0, 1), 3), source.centre(), (1.5, -2, 0)))
    assert mean_miss(volmatch.field(fixed, source), truth) < 0.1
    assert volmatch.summary["decisions"]["working_size"] == [64, 64, slices * thickness]


def test_absurdly_thick_slices_take_bounded_work(volmatch):
    source = Volume(grains((40, 40, 12), 5), np.diag([1, 1, 1e5]))
    field = volmatch.field(source, source.with_data(np.roll(source.data, 2, 0)))
    assert np.abs(field.data[5:-5, ..., 0] - 2).mean() < 0.2
    assert np.prod(volmatch.summary["decisions"]["working_size"]) <= 4 * max(source.data.size, 2**16)


def test_a_frame_of_missing_voxels_changes_nothing(volmatch, micro_ct):
    def framed(volume):
        data = np.pad(volume.data.astype("f4"), [(30, 90), (0, 50), (7, 0)], constant_values=np.nan)
        return Volume(data, volume.axes, volume.origin - volume.axes @ [30, 0, 7])

    expected = volmatch.field(micro_ct.fixed, micro_ct.moving)
    field = volmatch.field(framed(micro_ct.fixed), framed(micro_ct.moving))
    inner = expected.with_data(field.data[30:-90, :-50, 7:])
    assert errors(inner, expected, 0).max() < 1e-3


def test_averaging_oversampled_voxels_costs_little_resolution(volmatch):
    source = Volume(smooth_noise((96, 96, 96), 2, 1))
    volmatch.field(deformed(source, source, lambda points: points + 0.7)[0], source)
    assert volmatch.summary["decisions"]["working_spacing"] == 2
    assert volmatch.summary["resolution"] < 40


def test_the_uncertainty_includes_what_lies_between_thick_slices(volmatch):
    fine = grains((64, 64, 120), 2)
    scans = [
        Volume(fine[..., first : first + 110].reshape(64, 64, 11, 10).mean(-1), np.diag([1.0, 1, 10]))
        for first in (3, 0)
    ]
    field = volmatch.field(*scans)
    error = np.linalg.norm(field.data[8:-8, 8:-8, 2:-2] - [0, 0, 3], axis=-1).mean()
    assert 0.4 < error / volmatch.summary["uncertainty"] < 2.5
