#!/usr/bin/env python3
"""Draws pairs with random poses, overlaps, sizes and noise, and unrelated ones, as a suite for volmatch_sweep."""

import argparse
from dataclasses import dataclass
from functools import cache
from multiprocessing import Pool
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from make_samples import CT_LEVELS, MR_LEVELS, body, centred_grid
from synthetic import Array, Volume, add_noise, grains, linear_map, smooth_noise, with_waves

KINDS = ["turned", "turned", "part", "overlap", "core", "torso", "tiny", "unrelated", "same_outline", "mirrored"]


@dataclass
class Pair:
    """Lengths are in voxels. Volumes that no field can match have no points."""

    name: str
    fixed: Volume
    moving: Volume
    fixed_points: Array | None = None
    moving_points: Array | None = None


@cache
def torso(is_ct: bool) -> Volume:
    return Volume(body(CT_LEVELS if is_ct else MR_LEVELS).data / 255, 0.75 * np.eye(3))


def in_cylinder(volume: Volume, radius: float) -> Volume:
    arms = volume.points() - volume.centre()
    depth = np.minimum(radius - np.hypot(arms[..., 0], arms[..., 1]), radius - np.abs(arms[..., 2]))
    return volume.with_data((1 + volume.data) * (0.5 + 0.5 * np.tanh(depth)))


def draw(seed: int, scale: float = 1) -> Pair:
    random = np.random.default_rng(seed)
    kind = KINDS[seed % len(KINDS)]
    is_small = kind == "tiny" or (kind == "unrelated" and random.random() < 0.4)
    shape = random.integers(10, 25, 3) if is_small else random.integers(36, 65, 3)
    shape, side = (scale * shape).astype(int), int(104 * scale)
    source, other = (Volume(grains((side, side, side), 2 * seed + number)) for number in range(2))
    if kind in ("core", "same_outline"):
        source, other = (in_cylinder(volume, 0.42 * shape.min()) for volume in (source, other))
    if kind == "torso":
        source = torso(True)
    seen = {"unrelated": other, "same_outline": other, "torso": torso(random.random() < 0.5)}.get(kind, source)

    # Both views are cut from the sources, and the moving one's header then forgets where.
    fixed_shape, offset = shape, random.uniform(-0.05, 0.05, 3) * shape
    if kind == "part":
        shape = shape + 16
        fixed_shape = (shape * random.uniform(0.3, 0.5)).astype(int)
        offset = random.uniform(-0.5, 0.5, 3) * (shape - fixed_shape)
    if kind == "overlap":
        offset = shape * np.eye(3)[random.integers(3)] * random.choice([-1, 1]) * random.uniform(0.5, 0.65)
    fixed = centred_grid(tuple(fixed_shape), np.eye(3), source.centre() + offset / 2)
    moving = centred_grid(tuple(shape), np.eye(3), source.centre() - offset / 2)
    warp = with_waves(lambda points: points, random.uniform(0, 1), random.uniform(50, 100), seed)
    noise = random.choice([0.02, 0.1, 0.3])
    fixed.data = add_noise(source.sample(warp(fixed.points()), 3), noise, seed).astype("f4")
    moving.data = add_noise(seen.sample(moving.points(), 3), noise, seed + 1).astype("f4")

    turn = Rotation.from_quat(random.normal(size=4)).as_matrix() if random.random() < 0.8 else np.eye(3)
    turn = turn @ np.diag([-1, 1, 1]) if kind == "mirrored" else turn
    repose = linear_map(turn, moving.centre(), random.normal(0, random.choice([1, 100]), 3))
    pair = Pair(f"{kind}_{seed}", fixed, Volume(moving.data, turn, repose(moving.origin)))
    if kind in ("unrelated", "same_outline", "mirrored"):
        return pair

    points = fixed.origin + random.uniform(2, fixed_shape - 3, (2000, 3))
    indices = moving.indices_of(warp(points)).T
    counts = ((indices > 2) & (indices < shape - 3)).all(1)
    if kind in ("core", "torso"):
        counts &= source.sample(warp(points)) > (0.9 if kind == "core" else 0.2)
    pair.fixed_points, pair.moving_points = points[counts][:200], repose(warp(points[counts][:200]))
    return pair


def lattice(period: int) -> Pair:
    """Slightly uneven struts, shortened by 3% along z. The truth is the nearest of many good matches."""
    grid = Volume(np.zeros((88, 88, 88)))
    flaws = Volume(0.15 * smooth_noise(grid.data.shape, 2, period))
    mapping = linear_map(np.diag([1, 1, 0.97]), grid.centre(), (0.4, -0.7, -1))

    def scan(points: Array, seed: int) -> Volume:
        squares = (points % period - period / 2) ** 2
        to_strut = np.sqrt(np.maximum(squares.sum(-1) - squares.max(-1), 0))
        solid = 0.5 + 0.5 * np.tanh((period / 6 + flaws.sample(points, 3) - to_strut) / 0.8)
        return Volume(add_noise(solid, 0.05, seed).astype("f4"))

    points = np.random.default_rng(period).uniform(10, 78, (200, 3))
    return Pair(f"lattice_{period}", scan(mapping(grid.points()), 1), scan(grid.points(), 2), points, mapping(points))


def save(pair: Pair, suite: Path) -> str:
    """Returns its row of targets.tsv."""
    folder = suite / pair.name
    folder.mkdir(parents=True, exist_ok=True)
    for role, volume, points in (("fixed", pair.fixed, pair.fixed_points), ("moving", pair.moving, pair.moving_points)):
        volume.save(folder / f"{role}.nrrd")
        if points is not None:
            np.savetxt(folder / f"{role}_points.csv", points, "%.4f", ",", header="x,y,z", comments="")
    return f"{pair.name}\trefuse\t-\t-\n" if pair.fixed_points is None else f"{pair.name}\terror\t0.5\t-\n"


def make(suite: Path, is_lattice: bool, number: int, scale: float) -> str:
    return save(lattice(number) if is_lattice else draw(number, scale), suite)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--draws", type=int, default=500)
    parser.add_argument("--first", type=int, default=0, help="the first draw's seed")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the sides of the volumes")
    parser.add_argument("--lattices", action="store_true", help="lattices with periods of 7 to 20 voxels instead")
    options = parser.parse_args()
    numbers = range(7, 21) if options.lattices else range(options.first, options.first + options.draws)
    with Pool() as pool:
        rows = pool.starmap(make, [(options.suite, options.lattices, number, options.scale) for number in numbers])
    (options.suite / "targets.tsv").write_text("case\tmeasure\ttarget\tbest_peer\n" + "".join(rows))


if __name__ == "__main__":
    main()
