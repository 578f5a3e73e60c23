"""What a registration found, and how it is applied."""

import json
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._errors import InputError
from ._inputs import FileName, VolumeLike, to_input
from ._outputs import Destination, is_array


class Result:
    """The map with moving(x + field(x)) = fixed(x). It holds neither volume."""

    matched: bool
    """If not, `summary["reason"]` says why, and the map is the start unless `force` was set."""
    summary: dict[str, Any]
    """What the command line's --json holds."""
    linear: NDArray[np.float64]
    """4 x 4, from fixed to moving points: the pose of a deformable registration, and else the whole map."""
    confidence: Any
    """[z, y, x] on the field's grid, or the array that it was written to. None if it was left out or went to a file."""
    uncertainty: Any
    """Likewise."""
    spacing: tuple[float, ...]
    origin: tuple[float, ...]
    direction: tuple[float, ...]
    """These three place the field's grid, as SimpleITK takes them."""

    def __init__(
        self, found: _core.Result, out: Destination, confidence: Destination, uncertainty: Destination
    ) -> None:
        self._found = found
        self._out = out
        self.matched = found.matched()
        self.summary = json.loads(found.summary())
        self.linear = np.array(found.linear())
        self.confidence = confidence if is_array(confidence) else found.confidence()
        self.uncertainty = uncertainty if is_array(uncertainty) else found.uncertainty()
        geometry = found.geometry()
        axes = np.transpose(geometry.axes)
        spacing = np.linalg.norm(axes, axis=0)
        self.spacing = tuple(spacing.tolist())
        self.origin = tuple(geometry.origin)
        self.direction = tuple((axes / spacing).ravel().tolist())

    def __repr__(self) -> str:
        return f"<volmatch.Result: {self.summary['verdict']}, similarity {self.summary['similarity']['after']:.3f}>"

    @cached_property
    def field(self) -> Any:
        """float32 [z, y, x, 3], with components x, y, z in LPS. It is `out` if that was an array."""
        return self._out if is_array(self._out) else self._found.field()

    def warp(
        self,
        image: VolumeLike,
        *,
        interpolation: Literal["linear", "cubic", "labels"] = "linear",
        background: float | None = None,
        out: FileName | None = None,
    ) -> NDArray[Any]:
        """The moving volume, or anything that overlays it, on the fixed grid: [z, y, x] in its own voxel type.

        A plain array of the moving volume's shape lies where that does. `background` is air for a CT and otherwise 0,
        unless it is given. `out` names a file to write as well.
        """
        keywords = {"interpolation": interpolation, "background": background, "out": out}
        return self._found.warp(to_input(image, "image"), keywords)

    def inverse(self) -> NDArray[np.float32]:
        """The field that leads back, on the moving grid, or on the part of it that a region reaches."""
        return self._found.inverse()

    def map_points(self, points: ArrayLike, *, inverse: bool = False) -> NDArray[np.float64]:
        """Takes fixed points, whose last axis is x, y, z in LPS, to the moving volume, or with `inverse` back."""
        try:
            mapped = np.array(points, np.float64, order="C")
        except (TypeError, ValueError) as error:
            raise InputError(f"`points` must be an array of numbers: {error}") from error
        if mapped.shape[-1:] != (3,):
            raise InputError(f"`points` has the shape {mapped.shape}, and its last axis must be x, y, z")
        self._found.map_in_place(mapped.reshape(-1, 3), bool(inverse))
        return mapped

    def save(self, file: FileName, *, compress: bool = False) -> None:
        """Writes the field or, to a name that ends with .tfm, the linear part."""
        self._found.save(file, bool(compress))
