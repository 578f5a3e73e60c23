import numpy as np
import pytest
from field_cases import field_of, grid, save_in_microns
from scipy import ndimage

from synthetic import Volume, linear_map, rotation

TURN = rotation((3, -1, 2), 40)
STRETCH = np.array([[1.10, 0.03, -0.02], [0.03, 0.95, 0.05], [-0.02, 0.05, 1.02]])


def strain(volmatch, matrix, measure):
    volmatch.save("field.nrrd", field_of(linear_map(matrix, grid().centre(), (3, 4, 5))))
    volmatch.summary = volmatch.json("strain", "field.nrrd", "-o", "out.nrrd", "--measure", measure)
    return volmatch.load("out.nrrd").data


@pytest.mark.parametrize("measure, expected", [("green", 0), ("equivalent", 0), ("jacobian", 1)])
def test_a_rotation_is_no_strain(volmatch, measure, expected):
    assert np.allclose(strain(volmatch, TURN, measure), expected, atol=2e-5)


def test_a_known_stretch_gives_its_strain_however_it_is_turned(volmatch):
    green = (STRETCH @ STRETCH - np.eye(3)) / 2
    assert np.allclose(strain(volmatch, TURN @ STRETCH, "green"), green.ravel(), atol=2e-5)
    assert volmatch.summary["strain"]["yz"]["mean"] == pytest.approx(green[1, 2], abs=1e-6)
    assert np.allclose(strain(volmatch, TURN @ STRETCH, "jacobian"), np.linalg.det(STRETCH), atol=2e-5)
    assert np.allclose(strain(volmatch, TURN @ STRETCH, "log-jacobian"), np.log(np.linalg.det(STRETCH)), atol=2e-5)
    principal = np.linalg.eigvalsh(green)
    von_mises = np.sqrt(2) / 3 * np.linalg.norm(principal - np.roll(principal, 1))
    assert np.allclose(strain(volmatch, TURN @ STRETCH, "equivalent"), von_mises, atol=2e-5)


def test_small_strain_is_the_symmetric_gradient(volmatch):
    matrix = TURN @ STRETCH
    assert np.allclose(strain(volmatch, matrix, "small"), ((matrix + matrix.T) / 2 - np.eye(3)).ravel(), atol=2e-5)


def test_strain_varies_with_place_and_not_with_the_unit(volmatch):
    save_in_microns(volmatch.folder / "field.nrrd", field_of(lambda points: points + [0, 0, 1e-3] * points**2))
    volmatch("strain", "field.nrrd", "-o", "out.nrrd", "--measure", "small")
    inner = (slice(1, -1),) * 3
    assert np.allclose(volmatch.load("out.nrrd").data[inner][..., 8], 2e-3 * grid().points()[inner][..., 2], atol=1e-5)


def test_hencky_and_principal_strain(volmatch):
    stretches, axes = np.linalg.eigh(STRETCH)
    assert np.allclose(
        strain(volmatch, TURN @ STRETCH, "hencky"), (axes * np.log(stretches) @ axes.T).ravel(), atol=2e-5
    )
    assert np.allclose(strain(volmatch, TURN @ STRETCH, "principal"), (stretches[::-1] ** 2 - 1) / 2, atol=2e-5)
    assert list(volmatch.summary["strain"]) == ["first", "second", "third"]


def test_each_label_of_a_mask_on_another_grid_gets_its_own_statistics(volmatch):
    on = grid()
    labels = np.zeros(on.data.shape, "i2")
    labels[2:15], labels[15:28] = 7, 300
    scale = np.select([labels == 7, labels == 300], [1.1, 0.8], 3)[..., None]
    volmatch.save("field.nrrd", field_of(lambda points: points * scale))
    volmatch.save("mask.nrrd", Volume(labels[::-1], on.axes * [-1, 1, 1], on.points()[-1, 0, 0]))
    summary = volmatch.json("strain", "field.nrrd", "-o", "out.nrrd", "--measure", "jacobian", "--mask", "mask.nrrd")
    assert (np.isnan(volmatch.load("out.nrrd").data) == (labels == 0)).all()
    for label, expected in ("7", 1.1**3), ("300", 0.8**3):
        found = summary["strain_by_label"][label]
        assert found["voxels"] == 13 * 26 * 18
        assert [found["jacobian"][key] for key in ("min", "mean", "max")] == pytest.approx([expected] * 3, abs=1e-4)
    whole = summary["strain"]["jacobian"]
    assert [whole["mean"], whole["sd"]] == pytest.approx([(1.1**3 + 0.8**3) / 2, (1.1**3 - 0.8**3) / 2], abs=1e-4)
    volmatch.save("mask.nrrd", on)
    assert "none of" in volmatch("strain", "field.nrrd", "-o", "out.nrrd", "--mask", "mask.nrrd", status=3).stderr


def test_the_window_averages_the_gradient(volmatch):
    volmatch.save("field.nrrd", grid().with_data(np.random.default_rng(0).normal(size=(30, 26, 18, 3)).astype("f4")))
    volmatch("strain", "field.nrrd", "-o", "local.nrrd", "--measure", "small")
    volmatch("strain", "field.nrrd", "-o", "out.nrrd", "--measure", "small", "--window", 5)
    expected = ndimage.uniform_filter(volmatch.load("local.nrrd").data, (5, 5, 5, 1))
    assert np.allclose(volmatch.load("out.nrrd").data[2:-2, 2:-2, 2:-2], expected[2:-2, 2:-2, 2:-2], atol=1e-6)


@pytest.mark.parametrize("measure", ["green", "jacobian", "log-jacobian"])
def test_each_label_has_its_change_of_volume(volmatch, measure):
    grid = Volume(np.zeros((20, 12, 10), "u1"), np.eye(3) * 2)
    grid.data[2:8, 2:6, 2:7], grid.data[12:18] = 3, 7
    stretch = np.where(grid.data == 3, -0.05, 0.1)[..., None] * [0, 1, 0]
    volmatch.save("field.nrrd", grid.with_data((grid.points() * stretch).astype("f4")))
    words = "strain", "field.nrrd", "--mask", volmatch.save("labels.nrrd", grid), "--measure", measure, "-o", "s.nrrd"
    assert "Label 3  volume from 960 to 912 mm^3, a change of -5.00%" in volmatch(*words).stderr
    assert volmatch.json(*words)["volume_by_label"]["7"]["change"] == pytest.approx(0.1, abs=1e-5)
