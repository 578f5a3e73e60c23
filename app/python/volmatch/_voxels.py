"""The one form that every kind of volume has on its way into the library and out of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

# One step along x, y and z, the first voxel's centre in LPS, and their unit in mm, which is 0 for voxels.
Geometry = tuple[Sequence[Sequence[float]], Sequence[float], float]
# The order of the axes in the arrays that the package returns: frames, space, channels.
USUAL_ORDER = "tzyxc"


@dataclass(frozen=True, eq=False)
class Voxels:
    array: Any
    # A letter of USUAL_ORDER for each axis.
    axes: str
    geometry: Geometry | None = None
    frame_seconds: float = 0.0
    # The bytes of a NIfTI-1 header, which the library then reads in place of the two members above.
    nifti: bytes = b""
    # The file that the image was read from.
    file: Any = None
    # Makes an image of the kind that these voxels came from. It can be pickled.
    rebuild: Callable[["Voxels"], Any] | None = None

    def arranged(self, order: str) -> "Voxels":
        """A view whose axes follow `order`, which has all of their letters and perhaps more."""
        wanted = "".join(axis for axis in order if axis in self.axes)
        if wanted == self.axes:
            return self
        places = [self.axes.index(axis) for axis in wanted]
        # PyTorch's `transpose` exchanges only two axes.
        array = self.array.permute(places) if hasattr(self.array, "permute") else self.array.transpose(places)
        return replace(self, array=array, axes=wanted)

    def arranged_like(self, other: "Voxels") -> "Voxels":
        """With the order of the other's axes, and with those of them that have one frame or one channel."""
        single = [axis for axis, side in zip(other.axes, other.array.shape, strict=True) if side == 1]
        missing = "".join(axis for axis in single if axis not in self.axes)
        grown = replace(self, array=self.array[(None,) * len(missing)], axes=missing + self.axes) if missing else self
        return grown.arranged(other.axes)


def parts_of(geometry: Geometry) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """The spacing, the origin, and the matrix whose columns are the directions of the axes."""
    steps = np.transpose(geometry[0])
    spacing = np.linalg.norm(steps, axis=0)
    return spacing, np.array(geometry[1], float), steps / spacing


def in_millimetres(geometry: Geometry | None) -> Geometry:
    """Other packages know no other unit. Lengths in voxels keep their numbers."""
    assert geometry is not None, "the library places all of its results"
    scale = geometry[2] or 1.0
    return (np.multiply(geometry[0], scale).tolist(), np.multiply(geometry[1], scale).tolist(), 1.0)
