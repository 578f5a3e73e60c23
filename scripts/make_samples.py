#!/usr/bin/env python3
"""Writes the sample pairs in data/. Each has fixed.nrrd, moving.nrrd, and truth.nrrd: the field at every 4th voxel."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy import ndimage

from synthetic import (
    Array,
    Mapping,
    Volume,
    add_noise,
    deformed,
    grains,
    linear_map,
    rotation,
    smooth_noise,
    with_waves,
)

DATA = Path(__file__).resolve().parents[1] / "data"

# Air, fat, muscle, an organ, vessels, bone.
CT_LEVELS = [5, 75, 105, 130, 175, 240]
MR_LEVELS = [5, 230, 80, 150, 30, 55]

SHIFT = (3.0, -5.0, 4.0)


def body(levels: list[int]) -> Volume:
    """A torso of 1.5 mm voxels, whose tissues have these values."""
    grid = Volume(np.zeros((104, 84, 76)), 1.5 * np.eye(3), np.array([-77.0, -62.0, -56.0]))
    points = grid.points()
    bumps = smooth_noise(grid.data.shape, 8, 1)

    def inside(centre: tuple[int, int, int], radii: tuple[int, int, int]) -> Array:
        return np.asarray(np.linalg.norm((points - centre) / radii, axis=-1) + 0.03 * bumps < 1)

    tissue = np.zeros(grid.data.shape, int)
    tissue[inside((0, 0, 0), (68, 52, 90))] = 1
    trunk = inside((0, 1, 0), (60, 44, 80))
    tissue[trunk & (smooth_noise(tissue.shape, 3, 2) > -0.7)] = 2
    tissue[inside((-24, -6, 8), (28, 27, 34)) | inside((30, 10, -14), (15, 18, 24))] = 3
    tissue[trunk & (np.hypot(smooth_noise(tissue.shape, 4, 3), smooth_noise(tissue.shape, 4, 4)) < 0.4)] = 4
    tissue[inside((0, 28, 0), (11, 10, 200)) & (np.sin(points[..., 2] / 3.5) > -0.7)] = 5
    values = np.array(levels, float)[tissue] * (1 + 0.05 * smooth_noise(tissue.shape, 1.5, levels[1]))
    return grid.with_data(ndimage.gaussian_filter(values, 0.8))


def centred_grid(shape: tuple[int, int, int], axes: Array, centre: Array) -> Volume:
    return Volume(np.zeros(shape), axes, centre - axes @ (np.array(shape) - 1) / 2)


def noisy_bytes(volume: Volume, noise: float, seed: int) -> Volume:
    return volume.with_data(add_noise(volume.data, noise, seed).round().clip(0, 255).astype("u1"))


def sample(source: Volume, grid: Volume, mapping: Mapping, moving: Volume) -> dict[str, Volume]:
    fixed, truth = deformed(source, grid, mapping)
    return {
        "fixed": noisy_bytes(fixed, 0.04, 1),
        "moving": noisy_bytes(moving, 0.04, 2),
        "truth": Volume(truth.data[::4, ::4, ::4], 4 * grid.axes, grid.origin),
    }


def micro_ct() -> dict[str, Volume]:
    """Grains under 4% compression, with a turn and waves."""
    source = Volume(30 + 190 * grains((76, 76, 76), 5), 0.01 * np.eye(3))
    strain = linear_map(rotation((1, 2, 3), 3) @ np.diag([1.01, 1.01, 0.96]), source.centre(), (0.012, -0.007, 0.009))
    grid = centred_grid((65, 65, 65), source.axes, source.centre())
    return sample(source, grid, with_waves(strain, 0.005, 0.8), source)


def follow_up_ct() -> dict[str, Volume]:
    """The torso in another pose and shape, scanned on an oblique, anisotropic grid."""
    source = body(CT_LEVELS)
    grid = centred_grid((93, 77, 33), rotation((1, 0, 1), 12) @ np.diag([1.5, 1.5, 2.5]), np.zeros(3))
    pose = linear_map(rotation((0, 1, 2), 7), np.zeros(3), SHIFT)
    return sample(source, grid, with_waves(pose, 3, 130, 1), source)


def mr_to_ct() -> dict[str, Volume]:
    """The torso with other contrasts, with opposite axes, and far away in space."""
    away = np.array([300.0, -200.0, 500.0])
    ct, mr = body(CT_LEVELS), body(MR_LEVELS)
    ct.origin = mr.origin = mr.origin + away
    flipped = centred_grid((78, 63, 57), np.diag([-2.0, -2.0, 2.0]), mr.centre())
    pose = linear_map(rotation((1, 0, 1), 6), np.zeros(3), away + SHIFT)
    grid = centred_grid((73, 61, 45), 2 * np.eye(3), np.zeros(3))
    return sample(ct, grid, with_waves(pose, 2.5, 150, 2), flipped.with_data(mr.sample(flipped.points(), 3)))


SAMPLES: dict[str, Callable[[], dict[str, Volume]]] = {
    make.__name__: make for make in (micro_ct, follow_up_ct, mr_to_ct)
}

if __name__ == "__main__":
    for name, make in SAMPLES.items():
        (DATA / name).mkdir(exist_ok=True)
        for role, volume in make().items():
            volume.save(DATA / name / f"{role}.nrrd", compress=True)
