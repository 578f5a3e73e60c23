"""Synthetic volumes and deformations with exact truth, for the samples, the tests and the benchmarks.

Arrays are indexed [x, y, z]. Points are rows of LPS coordinates.
"""

import gzip
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage
from scipy.spatial.transform import Rotation

Array = NDArray[Any]
Mapping = Callable[[Array], Array]

NRRD_TYPES = {
    "u1": "unsigned char",
    "i1": "signed char",
    "u2": "unsigned short",
    "i2": "short",
    "u4": "unsigned int",
    "i4": "int",
    "f4": "float",
    "f8": "double",
}


@dataclass
class Volume:
    """A field has its components on a last, fourth axis."""

    data: Array
    axes: Array = field(default_factory=lambda: np.eye(3))
    origin: Array = field(default_factory=lambda: np.zeros(3))

    def points(self) -> Array:
        indices = np.moveaxis(np.indices(self.data.shape[:3]), 0, -1)
        return np.asarray(indices @ self.axes.T + self.origin)

    def centre(self) -> Array:
        return np.asarray(self.axes @ (np.array(self.data.shape[:3]) - 1) / 2 + self.origin)

    def indices_of(self, points: Array) -> Array:
        return np.asarray(np.moveaxis((points - self.origin) @ np.linalg.inv(self.axes).T, -1, 0))

    def sample(self, points: Array, order: int = 1) -> Array:
        def channel(data: Array) -> Array:
            return np.asarray(ndimage.map_coordinates(data, self.indices_of(points), float, order, mode="nearest"))

        if self.data.ndim == 3:
            return channel(self.data)
        return np.stack([channel(data) for data in np.moveaxis(self.data, -1, 0)], -1)

    def with_data(self, data: Array) -> "Volume":
        return Volume(data, self.axes, self.origin)

    def nrrd_header(self, encoding: str = "raw") -> bytes:
        def vector(values: Array) -> str:
            return "(" + ",".join(repr(float(value)) for value in values) + ")"

        components = self.data.shape[3:]
        lines = [
            "NRRD0004",
            f"type: {NRRD_TYPES[self.data.dtype.str[1:]]}",
            f"dimension: {self.data.ndim}",
            "space: left-posterior-superior",
            "sizes: " + " ".join(map(str, components + self.data.shape[:3])),
            "space directions: " + "none " * len(components) + " ".join(map(vector, self.axes.T)),
            "kinds: " + "vector " * len(components) + "domain domain domain",
            "endian: little",
            f"encoding: {encoding}",
            f"space origin: {vector(self.origin)}",
        ]
        return "\n".join([*lines, "", ""]).encode()

    def save(self, path: Path, compress: bool = False) -> Path:
        body = (self.data if self.data.ndim == 3 else np.moveaxis(self.data, -1, 0)).tobytes("F")
        with path.open("wb") as file:
            file.write(self.nrrd_header("gzip" if compress else "raw"))
            file.write(gzip.compress(body, mtime=0) if compress else body)
        return path

    @staticmethod
    def load(path: Path) -> "Volume":
        """Reads the NRRD files that volmatch and `save` write. Raw ones are mapped, so they may be huge."""
        with path.open("rb") as file:
            lines = [line.decode().strip() for line in iter(file.readline, b"\n")]
            header = dict(line.split(": ", 1) for line in lines if ": " in line)
            codes = {name: code for code, name in NRRD_TYPES.items()}
            kind = np.dtype(codes.get(header["type"], header["type"]))
            if header["encoding"] == "raw":
                values: Array = np.memmap(path, kind, "c", file.tell())
            else:
                values = np.frombuffer(gzip.decompress(file.read()), kind).copy()

        def vectors(key: str) -> Array:
            return np.array([text.split(",") for text in re.findall(r"\((.*?)\)", header[key])], float)

        data = np.asarray(values).reshape([int(size) for size in header["sizes"].split()], order="F")
        data = data if data.ndim == 3 else np.moveaxis(data, 0, -1)
        return Volume(data, vectors("space directions").T, vectors("space origin")[0])


def rotation(axis: ArrayLike, degrees: float) -> Array:
    direction = np.asarray(axis, float) / np.linalg.norm(axis)
    return np.asarray(Rotation.from_rotvec(direction * np.radians(degrees)).as_matrix())


def linear_map(matrix: Array, centre: Array, shift: ArrayLike = (0, 0, 0)) -> Mapping:
    return lambda points: (points - centre) @ matrix.T + centre + np.asarray(shift)


def with_waves(mapping: Mapping, amplitude: float, wavelength: float, seed: int = 0) -> Mapping:
    """Adds to each component a wave that runs in a random direction."""
    random = np.random.default_rng(seed)
    directions = random.normal(size=(3, 3))
    directions /= np.linalg.norm(directions, axis=0)
    phases = random.uniform(0, 2 * np.pi, 3)
    return lambda points: mapping(points) + amplitude * np.sin(2 * np.pi / wavelength * points @ directions + phases)


def smooth_noise(shape: tuple[int, ...], sigma: float, seed: int) -> Array:
    """Periodic, with mean 0 and standard deviation 1."""
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), sigma, mode="wrap")
    return np.asarray((noise - noise.mean()) / noise.std())


def grains(shape: tuple[int, ...], seed: int) -> Array:
    """A porous solid, like snow or sandstone in micro-CT, from 0 to 1."""
    solid = smooth_noise(shape, 1.8, seed) + 0.5 * smooth_noise(shape, 5, seed + 1000)
    return np.asarray(0.5 + 0.5 * np.tanh(1.5 * solid))


def add_noise(data: Array, share_of_spread: float, seed: int) -> Array:
    return np.asarray(data + np.random.default_rng(seed).normal(0, share_of_spread * data.std(), data.shape))


def deformed(source: Volume, grid: Volume, mapping: Mapping) -> tuple[Volume, Volume]:
    """The fixed volume on `grid` that matches `source` under `mapping`, and the true field."""
    points = grid.points()
    targets = mapping(points)
    return grid.with_data(source.sample(targets, 5)), grid.with_data((targets - points).astype("f4"))
