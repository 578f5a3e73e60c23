"""Synthetic inputs for every command. Each file is made when a command first names it.

volmatch does the resampling, since scipy would take minutes for the large size.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from moving_head import MovingHead
from synthetic import Volume, linear_map, rotation, smooth_noise, with_waves

from .process import measure
from .settings import Settings

USUAL_SHAPE = (161, 191, 223)


class Inputs:
    """`amount` multiplies the usual number of voxels, points or frames. All sides are odd."""

    def __init__(self, settings: Settings, amount: int) -> None:
        self.settings, self.amount = settings, amount
        self.shape = tuple(settings.scaled(side * amount ** (1 / 3)) | 1 for side in USUAL_SHAPE)
        self.folder = settings.scratch / f"inputs{amount}"
        self.folder.mkdir()
        by_command = {
            "field.nrrd": f"fixed.nrrd moving.nrrd --device {settings.device}",
            "moved_labels.nrrd": "warp labels.nrrd field.nrrd --labels",
            "field.nii.gz": "compose field.nrrd",
            "partners.csv": "points points.csv truth.nrrd",
        }
        for role in "fixed", "moving":
            by_command |= {
                f"{role}.{kind}": f"warp {role}.nrrd still.nrrd --like {role}.nrrd" for kind in ("nii.gz", "tif")
            }
        self.makers: dict[str, Callable[[Path], object]] = {
            "scene.nrrd": self.scene,
            "truth.nrrd": partial(self.coarse_field, is_still=False),
            "still.nrrd": partial(self.coarse_field, is_still=True),
            "fixed.nrrd": partial(self.scan, "truth.nrrd", 1),
            "moving.nrrd": partial(self.scan, "still.nrrd", 1),
            "thick_fixed.nrrd": partial(self.scan, "truth.nrrd", 4),
            "thick_moving.nrrd": partial(self.scan, "still.nrrd", 4),
            "labels.nrrd": self.labels,
            "rigid.tfm": self.rigid,
            "points.csv": self.points,
            "pairs.csv": self.pairs,
            "series.nrrd": self.series,
            **{name: partial(self.volmatch, command) for name, command in by_command.items()},
        }

    def resolved(self, command: str) -> list[object]:
        """Its words, with a path in place of each input's name, and ranges in place of MIDDLE."""
        middle = ",".join(f"{side // 4}:{side - side // 4}" for side in self.shape)
        return [self.path(word) if word in self.makers else word for word in command.replace("MIDDLE", middle).split()]

    def path(self, name: str) -> Path:
        path = self.folder / name
        if not path.exists():
            self.makers[name](path)
        return path

    def volmatch(self, command: str, out: Path, *more: object) -> None:
        measure(self.settings.programs / "volmatch", *self.resolved(command), "-o", out, *more)

    def around(self, spacing: int) -> Volume:
        """A coarser grid, with room for the motion."""
        margin = 8 + max(self.shape) // 20
        shape = [(side + 2 * margin) // spacing + 2 for side in self.shape]
        return Volume(np.zeros(shape, "u1"), spacing * np.eye(3), np.full(3, -float(margin)))

    def scene(self, out: Path) -> None:
        grid = self.around(2)
        texture = smooth_noise(grid.data.shape, 0.8, 1) + smooth_noise(grid.data.shape, 3, 2)
        grid.with_data((1000 * np.tanh(texture / 2)).astype("i2") + 2000).save(out)

    def coarse_field(self, out: Path, is_still: bool) -> None:
        grid = self.around(8)
        motion = with_waves(linear_map(rotation((1, 2, 3), 2), grid.centre(), (2, -1, 1.5)), 2, 90)
        grid.with_data((motion(grid.points()) - grid.points()).astype("f4") * (not is_still)).save(out)

    def scan(self, field: str, thickness: int, out: Path) -> None:
        shape = *self.shape[:2], self.shape[2] // thickness | 1
        like = Volume(np.zeros(shape, "u1", "F"), np.diag([1.0, 1, thickness])).save(self.folder / "like.nrrd")
        clean = self.folder / "clean.nrrd"
        self.volmatch(f"warp scene.nrrd {field} --interpolation cubic", clean, "--like", like)
        volume = Volume.load(clean)
        noise = np.random.default_rng(list(field.encode())).integers(-40, 41, shape[::-1], "i2").T
        volume.with_data(volume.data + noise).save(out)

    def labels(self, out: Path) -> None:
        """An ellipsoid with a label for each eighth."""
        z, y, x = np.meshgrid(
            *(np.linspace(-1, 1, side, dtype="f4") for side in self.shape[::-1]), indexing="ij", sparse=True
        )
        eighth = 1 + (x > 0).astype("u1") + 2 * (y > 0).astype("u1") + 4 * (z > 0).astype("u1")
        Volume((eighth * (x**2 + y**2 + z**2 < 0.9)).T).save(out)

    def rigid(self, out: Path) -> None:
        lines = "Transform: Euler3DTransform_double_3_3", "Parameters: 0.01 0 0.01 1 -1 1", "FixedParameters: 0 0 0"
        out.write_text("\n".join(["#Insight Transform File V1.0", *lines, ""]))

    def points(self, out: Path) -> None:
        places = np.random.default_rng(1).uniform(0.1, 0.9, (self.settings.scaled(20_000) * self.amount, 3))
        np.savetxt(out, places * self.shape, "%.3f", ",", header="x,y,z", comments="")

    def pairs(self, out: Path) -> None:
        files = f"{self.path('fixed.nrrd').name},{self.path('moving.nrrd').name}"
        out.write_text(f"name,fixed,moving\nfirst,{files}\nsecond,{files}\n")

    def series(self, out: Path) -> None:
        side, slices = (max(self.settings.scaled(side), 31) | 1 for side in (95, 59))
        # The reference frame is no work.
        MovingHead((side, side, slices), 1 + 4 * self.amount).save(out)
