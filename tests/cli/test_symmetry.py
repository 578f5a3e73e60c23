"""Exchanging the volumes gives the inverse field, and changes of volume are measured alike both ways."""

import numpy as np
import pytest
from measures import errors, jacobians

from synthetic import Volume, add_noise, deformed, grains, linear_map, rotation, smooth_noise, with_waves


def noisy(volume, share, seed):
    return volume.with_data(add_noise(volume.data, share, seed))


def there_and_back(volmatch, first, second):
    """How far each point of the first volume lands from itself, away from the faces."""
    there, back = volmatch.field(first, second), volmatch.field(second, first)
    return np.linalg.norm(there.data + back.sample(first.points() + there.data), axis=-1)[10:-10, 10:-10, 10:-10]


def swirls(shape):
    """The curl of smooth noise, which keeps volumes as tissue does. Each component has a deviation of 1.1 voxels."""
    x, y, z = (np.gradient(smooth_noise(shape, 3, seed)) for seed in range(3))
    curl = np.stack([z[1] - y[2], x[2] - z[0], y[0] - x[1]], -1)
    return 1.1 * curl / curl.std()


def two_subjects():
    """Shapes that differ down to a few voxels, and texture that they do not share."""
    source = Volume(grains((64, 68, 60), 3))
    shape = source.data.shape
    rough = source.with_data(swirls(shape))
    pose = with_waves(linear_map(rotation((1, 2, 3), 4), source.centre(), (1, -2, 0.5)), 1.5, 40)
    other, truth = deformed(source, source, lambda p: pose(p) + rough.sample(p))
    own = [
        v.with_data((v.data - source.data.min()) * np.exp(0.15 * smooth_noise(shape, 1.5, n)))
        for n, v in enumerate((other, source), 5)
    ]
    return *own, truth


def test_two_subjects_there_and_back(volmatch):
    first, second, _ = two_subjects()
    assert there_and_back(volmatch, first, second).mean() < 0.1


def test_shapes_that_differ_are_followed_to_the_voxel_without_folds(volmatch):
    first, second, truth = two_subjects()
    field = volmatch.field(first, second)
    assert volmatch.summary["decisions"]["suppleness"] > 0.2
    # A smooth field would miss by the 1.75 voxels of the rough part.
    assert errors(field, truth, 8).mean() < 1
    assert jacobians(field).min() > 0


def test_a_blob_without_a_partner_is_not_crushed(volmatch):
    first, second, _ = two_subjects()
    distance = np.linalg.norm(first.points() - first.centre(), axis=-1)
    changes = np.log(jacobians(volmatch.field(first.with_data(first.data * np.clip(distance - 8, 0, 1)), second)))
    assert changes[distance < 11].std() < 0.55 and changes[distance < 11].min() > -2


def test_volumes_on_different_grids_there_and_back(volmatch):
    first, second, _ = two_subjects()
    assert there_and_back(volmatch, first.with_data(first.data[:56, :60, :56]), second).mean() < 0.1


@pytest.mark.parametrize("seed", [0, 1])
def test_a_ball_that_loses_five_percent_of_its_volume(volmatch, seed):
    source = Volume(grains((64, 64, 64), seed))
    middle, radius = source.centre(), 9

    def outward(points):
        distance = np.linalg.norm(points - middle, axis=-1, keepdims=True)
        return (points - middle) * (0.95 ** (-1 / 3) - 1) * (radius / np.maximum(distance, radius)) ** 3

    before = noisy(deformed(source, source, lambda p: p - 0.2)[0], 0.03, 1)
    after = noisy(deformed(source, source, lambda p: p + 0.2 + outward(p))[0], 0.03, 2)
    inside = np.linalg.norm(source.points() - middle, axis=-1) < radius - 1
    loss, gain = (
        np.log(jacobians(volmatch.field(*pair))[inside].mean()) for pair in ((before, after), (after, before))
    )
    assert loss == pytest.approx(np.log(0.95), abs=0.01)
    assert abs(loss + gain) < 0.003
