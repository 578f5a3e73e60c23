"""Pairs that need guidance, with their truth. Lengths are in voxels unless a grid says otherwise."""

import numpy as np
from scipy import ndimage

from synthetic import Volume, add_noise, deformed, grains, linear_map, rotation, smooth_noise, with_waves


def save_points(path, points):
    np.savetxt(path, points, "%.6f", ",", header="x,y,z", comments="")
    return path


def scattered(volume, count, seed=0, margin=0.2):
    """Points that keep this share of the volume's size away from its faces."""
    indices = np.random.default_rng(seed).uniform(margin, 1 - margin, (count, 3)) * (np.array(volume.data.shape) - 1)
    return indices @ volume.axes.T + volume.origin


def miss(field, mapping, points):
    return np.linalg.norm(points + field.sample(points) - mapping(points), axis=-1).mean()


def noisy(volume, seed, share=0.05):
    return volume.with_data(add_noise(volume.data, share, seed).astype("f4"))


def wavy_pair(side=48, amplitude=2):
    source = Volume(grains((side,) * 3, 3))
    mapping = with_waves(lambda points: points + 0.4, amplitude, 70, 1)
    return noisy(deformed(source, source, mapping)[0], 1), noisy(source, 2), mapping


def swollen_pair():
    """An expanded sample: four times as large, turned over, and seen with finer detail."""
    source = Volume(grains((56, 56, 56), 7))
    to_moving = linear_map(4 * rotation((1, 2, 0.5), 140), source.centre(), (300, -50, 20))
    back = linear_map(rotation((1, 2, 0.5), -140) / 4, to_moving(source.centre()), (-300, 50, -20))
    grid = Volume(np.zeros((90, 90, 90)), 3 * np.eye(3), to_moving(source.centre()) - 133.5)
    wavy = with_waves(lambda points: points, 1, 60)
    moving = deformed(source, grid, back)[0]
    return noisy(deformed(source, source, wavy)[0], 1), noisy(moving, 2), lambda points: to_moving(wavy(points))


def balls(volume, centres, radius):
    labels = np.zeros(volume.data.shape, "u2")
    for label, centre in enumerate(centres, 1):
        labels[np.linalg.norm(volume.points() - centre, axis=-1) < radius] = label
    return volume.with_data(labels)


def dice(first, second, label):
    a, b = first.data == label, second.data == label
    return 2 * (a & b).sum() / (a.sum() + b.sum())


def loose_grains(across=3, pitch=24, degrees=10):
    """Smooth ellipsoids, each with a turn and a shift of its own. Also gives their labels, centres and motions."""
    random = np.random.default_rng(5)
    grid = Volume(np.zeros((across * pitch,) * 3))
    images, labels, motions = [grid.data.copy(), grid.data.copy()], np.zeros(grid.data.shape, "u2"), []
    cell = Volume(np.zeros((pitch,) * 3))
    for corner in np.ndindex(across, across, across):
        box = tuple(slice(pitch * index, pitch * (index + 1)) for index in corner)
        lie = rotation(random.normal(size=3), random.uniform(0, 180))
        turn, shift = rotation(random.normal(size=3), degrees), random.uniform(-1, 1, 3)
        arms = cell.points() - cell.centre()
        for image, own in zip(images, (arms, (arms - shift) @ turn), strict=True):
            image[box] = 1 / (1 + np.exp(10 * (np.linalg.norm(own @ lie / (8.5, 6, 4), axis=-1) - 1)))
        labels[box][images[0][box] > 0.5] = len(motions) + 1
        motions.append((cell.centre() + pitch * np.array(corner), turn, shift))
    fixed, moving = (noisy(Volume(image), seed, 0.03) for seed, image in enumerate(images))
    return fixed, moving, Volume(labels), motions


def distorted_pair():
    """As in echo-planar MR: a shift along y, by which the signal also piles up."""
    grid = Volume(np.zeros((56, 64, 48)), 2 * np.eye(3))
    inside = ndimage.gaussian_filter(
        1.0 * (np.linalg.norm((grid.points() - grid.centre()) / (48, 54, 40), axis=-1) < 1), 1
    )
    anatomy = grid.with_data(inside * (2 + np.tanh(2 * smooth_noise(grid.data.shape, 2, 3))))

    def mapping(points):
        bump = np.exp(-(((points - grid.centre() - (0, -15, 0)) / 22) ** 2).sum(-1) / 2)
        return points + (2, 0, -1) + bump[..., None] * (0, 10, 0)

    there = mapping(grid.points())
    epi = grid.with_data(anatomy.sample(there, 3) * np.gradient(there[..., 1], 2, axis=1))
    return noisy(epi, 1, 0.03), noisy(anatomy, 2, 0.03), mapping


def split_channels():
    """Two pairs that each show the texture in one half, the pair of their sums, and the map."""
    source = Volume(grains((56, 56, 56), 9))
    mapping = with_waves(lambda points: points + 0.4, 2.5, 60, 2)
    share = 1 / (1 + np.exp(source.points()[..., 0] - 28))
    parts = [source.with_data(source.data * weight) for weight in (share, 1 - share)]
    pairs = [
        (noisy(deformed(part, part, mapping)[0], index), noisy(part, index + 2)) for index, part in enumerate(parts)
    ]
    return pairs, [a.with_data(a.data + b.data) for a, b in zip(*pairs, strict=True)], mapping
