import numpy as np
import pytest
from field_cases import field_of, grid, save_in_microns

from synthetic import linear_map, rotation

TURN = rotation((3, -1, 2), 40)
STRETCH = np.array([[1.10, 0.03, -0.02], [0.03, 0.95, 0.05], [-0.02, 0.05, 1.02]])
UPPER = np.triu_indices(3)


def strain(volmatch, matrix, measure):
    volmatch.save("field.nrrd", field_of(linear_map(matrix, grid().centre(), (3, 4, 5))))
    volmatch.summary = volmatch.json("strain", "field.nrrd", "-o", "out.nrrd", "--measure", measure)
    return volmatch.load("out.nrrd").data


@pytest.mark.parametrize("measure, expected", [("green", 0), ("equivalent", 0), ("jacobian", 1)])
def test_a_rotation_is_no_strain(volmatch, measure, expected):
    assert np.allclose(strain(volmatch, TURN, measure), expected, atol=2e-5)


def test_a_known_stretch_gives_its_strain_however_it_is_turned(volmatch):
    green = (STRETCH @ STRETCH - np.eye(3)) / 2
    assert np.allclose(strain(volmatch, TURN @ STRETCH, "green"), green[UPPER], atol=2e-5)
    assert volmatch.summary["strain"]["yz"]["mean"] == pytest.approx(green[1, 2], abs=1e-6)
    assert np.allclose(strain(volmatch, TURN @ STRETCH, "jacobian"), np.linalg.det(STRETCH), atol=2e-5)
    principal = np.linalg.eigvalsh(green)
    von_mises = np.sqrt(2) / 3 * np.linalg.norm(principal - np.roll(principal, 1))
    assert np.allclose(strain(volmatch, TURN @ STRETCH, "equivalent"), von_mises, atol=2e-5)


def test_small_strain_is_the_symmetric_gradient(volmatch):
    matrix = TURN @ STRETCH
    assert np.allclose(strain(volmatch, matrix, "small"), ((matrix + matrix.T) / 2 - np.eye(3))[UPPER], atol=2e-5)


def test_strain_varies_with_place_and_not_with_the_unit(volmatch):
    save_in_microns(volmatch.folder / "field.nrrd", field_of(lambda points: points + [0, 0, 1e-3] * points**2))
    volmatch("strain", "field.nrrd", "-o", "out.nrrd", "--measure", "small")
    inner = (slice(1, -1),) * 3
    assert np.allclose(volmatch.load("out.nrrd").data[inner][..., 5], 2e-3 * grid().points()[inner][..., 2], atol=1e-5)
