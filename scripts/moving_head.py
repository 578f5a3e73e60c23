"""A series like an fMRI run, of a head with known rigid motion, for the tests and `benchmark_series.py`."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from synthetic import Array, Volume, smooth_noise


class MovingHead:
    """A pose is three angles in degrees and three shifts in mm. Frame 0 has none."""

    def __init__(self, shape: tuple[int, int, int], frames: int, seed: int = 0) -> None:
        axes = np.eye(3) * 240 / shape[0]
        self.grid = Volume(np.zeros(shape, "i2"), axes, np.array([-110.0, -130, -60]))
        extent = axes.diagonal() * shape
        radius = np.linalg.norm((self.grid.points() - self.grid.centre()) / (extent * [0.33, 0.4, 0.42]), axis=-1)
        self.inside = radius < 1
        tissue = 750 + 150 * np.tanh(2 * smooth_noise(shape, 1.6, seed)) + 60 * smooth_noise(shape, 5, seed + 1)
        self.spline = ndimage.spline_filter(ndimage.gaussian_filter(tissue * self.inside, 0.7))
        # A slow drift, and now and then a jerk.
        random = np.random.default_rng(seed)
        steps = random.normal(0, 0.08, (frames, 6)) * random.choice([1, 10], (frames, 1), p=[0.97, 0.03])
        self.poses = np.cumsum(steps, 0) - steps[0]

    def moved(self, pose: Array, points: Array) -> Array:
        turn = Rotation.from_euler("xyz", pose[:3], degrees=True).as_matrix()
        return np.asarray((points - self.grid.centre()) @ turn.T + self.grid.centre() + pose[3:])

    def error(self, frame: int, pose: Array) -> float:
        """The furthest that `pose` puts a point of the head from its true place, in voxels."""
        points = self.grid.points()[::4, ::4, ::4][self.inside[::4, ::4, ::4]]
        misses = self.moved(pose, points) - self.moved(self.poses[frame], points)
        return float(np.linalg.norm(misses, axis=-1).max() / self.grid.axes[0, 0])

    def frame(self, index: int) -> Array:
        """With Rician noise of 2% of the tissue's value."""
        corners = np.vstack([np.zeros(3), np.eye(3)]) @ self.grid.axes.T + self.grid.origin
        there = self.grid.indices_of(self.moved(self.poses[index], corners))
        back = np.linalg.inv(there[:, 1:] - there[:, :1])
        clean = ndimage.affine_transform(self.spline, back, -back @ there[:, 0], mode="nearest", prefilter=False)
        noise = np.random.default_rng(index + 1000).normal(0, 15, (2, *clean.shape))
        return np.asarray(np.hypot(clean + noise[0], noise[1]).round().astype("i2"))

    def save(self, path: Path) -> Path:
        """As NRRD, with the frames on its last axis."""
        lines = self.grid.nrrd_header().decode().replace("dimension: 3", "dimension: 4").splitlines()
        more = {"sizes": f" {len(self.poses)}", "space directions": " none", "kinds": " list"}
        with path.open("wb") as file, ThreadPoolExecutor() as pool:
            file.write("".join(line + more.get(line.split(":")[0], "") + "\n" for line in lines).encode())
            for frame in pool.map(self.frame, range(len(self.poses))):
                file.write(frame.tobytes("F"))
        return path
