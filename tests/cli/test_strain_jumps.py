"""Cracks and slip planes are no strain, and shear bands are. Lengths are in voxels."""

import numpy as np
import pytest

from synthetic import Volume, rotation, smooth_noise

GRID = Volume(np.zeros((48, 44, 40)))
PLACES = GRID.points() - GRID.centre()
NORMALS = [np.divide(normal, np.linalg.norm(normal)) for normal in [(0, 0, 1), (1, 0.2, 0.1), (1, 1, 0), (1, 1, 1)]]
OBLIQUE = np.array([0.8, 0.48, 0.36])


def linear(distance, width):
    return np.clip(distance / width + 0.5, 0, 1)[..., None]


def rounded(distance, width):
    """It takes `width` to rise from 10 to 90%."""
    return (0.5 + 0.5 * np.tanh(2.2 * distance / width))[..., None]


def noise(deviation):
    return deviation * np.stack([smooth_noise(GRID.data.shape, 1, seed) for seed in range(3)], -1)


def strain(volmatch, shifts, *options, on=GRID):
    volmatch.save("field.nrrd", on.with_data(shifts.astype("f4")))
    volmatch.summary = volmatch.json("strain", "field.nrrd", "-o", "out.nrrd", "--measure", "small", *options)
    return np.array(volmatch.load("out.nrrd").data)


def even(value):
    return value * np.eye(3).ravel()


@pytest.mark.parametrize("normal", NORMALS)
@pytest.mark.parametrize("width", [0.01, 2, 3])
def test_each_side_of_a_jump_keeps_its_own_strain(volmatch, normal, width):
    distance = PLACES @ normal - 0.3
    slip = np.cross(normal, [0.6, -0.8, 0]) / np.linalg.norm(np.cross(normal, [0.6, -0.8, 0]))
    for jump, window in (normal, 1), (5 * normal, 8), (slip, 5), (5 * slip, 1):
        # Only the far side is stretched along the normal.
        stretch = 0.04 * np.maximum(distance, 0)[..., None] * normal
        found = strain(volmatch, stretch + linear(distance, width) * jump, "--window", window)
        far, near = (np.abs(found - side).max(-1) < 1e-4 for side in (0.04 * np.outer(normal, normal).ravel(), 0))
        assert (far | near).all() and far[distance > 2].all() and near[distance < -2].all()
        assert 0 < volmatch.summary["jump_voxels"] < (abs(distance) < 3).sum()


@pytest.mark.parametrize(
    "jumps, limit",
    [
        (rounded(PLACES @ OBLIQUE, 3) * OBLIQUE * 2, 0.01),
        (linear(np.linalg.norm(PLACES, axis=-1) - 11, 2.5) * [0, 1.5, 0], 1e-4),
        (linear(PLACES @ OBLIQUE, 3) * OBLIQUE + linear(PLACES @ [0.2, 0.9, -0.39], 2) * [0, 0, 2], 1e-4),
        (linear(PLACES[..., 2], 2) * (2 + PLACES @ (rotation((0, 1, 0), 1) - np.eye(3)).T), 2e-4),
    ],
    ids=["rounded", "grain", "crossing", "wedge"],
)
def test_jumps_of_other_shapes(volmatch, jumps, limit):
    assert np.abs(strain(volmatch, jumps - 0.3 * PLACES) - even(-0.3)).max() < limit


def test_a_jump_in_noise_on_an_oblique_grid_with_a_mask(volmatch):
    on = Volume(GRID.data, rotation((1, 2, 3), 25) * [0.008, 0.01, 0.012])
    inside = np.linalg.norm(PLACES[..., :2], axis=-1) < 18
    volmatch.save("mask.nrrd", on.with_data(inside.astype("u1")))
    shifts = (
        0.02 * on.points() + 0.01 * (noise(0.02) + linear(PLACES @ NORMALS[2], 2.5) * [0, 1, 1]) * inside[..., None]
    )
    found = strain(volmatch, shifts, "--mask", "mask.nrrd", "--window", 5, on=on)
    assert (np.isnan(found[..., 0]) != inside).all() and np.nanmax(np.abs(found - even(0.02))) < 0.04
    assert volmatch.summary["voxels"] == inside.sum()


def test_a_jump_can_be_measured_as_strain(volmatch):
    found = strain(volmatch, linear(PLACES[..., 2], 2) * [0, 0, 3], "--across-jumps")
    assert np.allclose(found[..., 8].sum(2), 3) and volmatch.summary["jump_voxels"] == 0


@pytest.mark.parametrize("normal", NORMALS)
def test_bands_waves_and_steep_strain_are_no_jumps(volmatch, normal):
    distance = PLACES @ normal
    fields = [
        shape(distance, width) * [slip, 0, 0] for shape in (linear, rounded) for width in (6, 10) for slip in (1, 5)
    ]
    fields += [np.sin(distance * 2 * np.pi / period)[..., None] * [0, 1, 0] for period in (8, 12, 20)]
    fields += [-0.5 * distance[..., None] * normal, 0.5 * np.maximum(distance, 0)[..., None] * normal, noise(1)]
    for shifts in fields:
        shifts = shifts + noise(0.02)
        gradient = np.stack(np.gradient(shifts, axis=(0, 1, 2)), -1)
        expected = (gradient + np.swapaxes(gradient, 3, 4)).reshape(*GRID.data.shape, 9) / 2
        assert np.allclose(strain(volmatch, shifts), expected, atol=1e-5)


def test_the_jacobians_of_a_registration_stay(volmatch, follow_up_ct):
    volmatch(*follow_up_ct.files, "-o", "field.nrrd")
    volmatch("strain", "field.nrrd", "-o", "parted.nrrd", "--measure", "jacobian")
    volmatch("strain", "field.nrrd", "-o", "plain.nrrd", "--measure", "jacobian", "--across-jumps")
    volmatch("compare", "parted.nrrd", "plain.nrrd", "--by", "mean", "--tolerance", 1e-3)
