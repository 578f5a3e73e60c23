import numpy as np
import pytest
from field_cases import field_of, grid, is_inside, wavy

from synthetic import linear_map, rotation, with_waves


def squeezed_middle(points):
    """A slab that keeps a fifth of its thickness, between parts that keep all of theirs."""
    return points - [0, 0, 4.8] * np.tanh((points[..., 2:] - 30) / 6)


MAPPINGS = {
    "gentle": wavy(),
    "quarter turn, far away": wavy(rotation((1, 0, 0), 90), (500, -300, 200)),
    "half turn": wavy(rotation((1, 1, 0), 180)),
    "tripled": wavy(np.diag([3, 1, 1.0])),
    "squeezed": squeezed_middle,
}


@pytest.mark.parametrize("name", MAPPINGS)
def test_composed_with_its_inverse_a_field_is_the_identity(volmatch, name):
    field = field_of(MAPPINGS[name])
    moving = grid((56, 50, 90), np.diag([0.9, 0.9, 0.5]), MAPPINGS[name](field.centre()))
    volmatch.save("field.nrrd", field)
    volmatch.save("moving.nrrd", moving)
    summary = volmatch.json("invert", "field.nrrd", "-o", "inverse.nrrd", "--like", "moving.nrrd")
    inverse = volmatch.load("inverse.nrrd")
    assert np.allclose(inverse.points(), moving.points()) and np.isfinite(inverse.data).all()
    for first, second in (field, inverse), (inverse, field):
        there = first.points() + first.data
        in_voxels = (first.data + second.sample(there)) @ np.linalg.inv(first.axes).T
        misses = np.linalg.norm(in_voxels, axis=-1)[is_inside(second, there)]
        assert misses.size > 4000 and misses.mean() < 0.05
    assert misses.max() < 1e-3
    assert summary["residual"]["max"] < 1e-3 and summary["unsolved_voxels"] == 0
    assert summary["overlap"] == pytest.approx(is_inside(field, there, -0.5).mean(), abs=1e-4)


def test_outside_the_overlap_an_affine_map_stays_affine(volmatch):
    matrix, field = rotation((1, 2, 0), 70) * 0.5, grid()
    volmatch.save("field.nrrd", field_of(linear_map(matrix, field.centre())))
    assert "--like" in volmatch("invert", "field.nrrd", "-o", "inverse.nrrd").stderr
    expected = field_of(linear_map(np.linalg.inv(matrix), field.centre()))
    assert np.allclose(volmatch.load("inverse.nrrd").data, expected.data, atol=1e-3)


def test_a_folded_field_gives_finite_vectors_and_a_true_account(volmatch):
    field = field_of(with_waves(lambda points: points, 6, 9))
    volmatch.save("field.nrrd", field)
    summary = volmatch.json("invert", "field.nrrd", "-o", "inverse.nrrd")
    inverse = volmatch.load("inverse.nrrd")
    there = inverse.points() + inverse.data
    misses = np.linalg.norm(inverse.data + field.sample(there), axis=-1)[is_inside(field, there)]
    assert np.isfinite(inverse.data).all() and np.median(misses) < 1e-3
    assert 0 < (misses > 0.01).sum() <= summary["unsolved_voxels"] and misses.max() <= summary["residual"]["max"] + 1e-3
