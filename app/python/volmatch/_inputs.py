"""The volumes that Python programs hold, as the library's inputs."""

import os
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._errors import InputError

FileName = str | os.PathLike[str]
# A path, a SimpleITK or nibabel image, a Volume, or an array indexed [z, y, x]. These share no base class.
VolumeLike = Any

# DLPack's numbers for a CUDA device's own and managed memory.
GPU_KINDS = (2, 13)
LPS_FROM_RAS = np.diag([-1.0, -1.0, 1.0])
MILLIMETRES = {"meter": 1e3, "micron": 1e-3}


@dataclass(frozen=True, eq=False)
class Volume:
    """An array indexed [z, y, x], placed in space as SimpleITK would: in mm, in LPS, and with triples as x, y, z.

    The columns of `direction` are the directions of the axes. It is 3 x 3, or nine numbers by rows.
    """

    voxels: Any
    spacing: ArrayLike = 1.0
    origin: ArrayLike = (0.0, 0.0, 0.0)
    direction: ArrayLike = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)


def to_input(volume: VolumeLike, name: str) -> object:
    if isinstance(volume, str | bytes | os.PathLike):
        return volume
    if _is_instance(volume, "SimpleITK", "Image"):
        voxels = sys.modules["SimpleITK"].GetArrayViewFromImage(volume)
        volume = Volume(voxels, volume.GetSpacing(), volume.GetOrigin(), volume.GetDirection())
    if _is_instance(volume, "nibabel.spatialimages", "SpatialImage"):
        return _lend(_voxels_of_nibabel(volume), _geometry_of_nibabel(volume), name)
    if isinstance(volume, Volume):
        _shape_of(volume.voxels, name)
        return _lend(volume.voxels, _geometry_of(volume, name), name)
    return _lend(volume, None, name)


def read_box(array: Any, box: tuple[slice, ...], dtype: np.dtype[Any], name: str) -> NDArray[Any]:
    values = array[box]
    if isinstance(values, np.ma.MaskedArray) and dtype.kind == "f":
        values = np.where(values.mask, np.nan, values.data)
    values = np.ascontiguousarray(values, dtype)
    shape = tuple(axis.stop - axis.start for axis in box)
    if values.shape[:3] != shape:
        raise InputError(f"`{name}` gave an array of shape {values.shape} for a slice of shape {shape}")
    return np.asarray(values)


def _is_instance(value: object, module: str, name: str) -> bool:
    """Imports nothing: whoever has such a value has imported its module."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def _geometry_of(volume: Volume, name: str) -> _core.Geometry:
    try:
        spacing = np.broadcast_to(np.asarray(volume.spacing, float), 3)
        axes = np.asarray(volume.direction, float).reshape(3, 3) * spacing
        origin = np.asarray(volume.origin, float).reshape(3)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"`{name}` needs three numbers for its spacing and origin, and nine for its direction"
        ) from error
    if not np.all(spacing > 0):
        raise InputError(f"`{name}`: its spacing must be above zero")
    return _core.Geometry(axes.T.tolist(), origin.tolist())


def _voxels_of_nibabel(image: Any) -> NDArray[Any]:
    voxels = np.asanyarray(image.dataobj)
    # As the library reads a file of scaled integers.
    if voxels.dtype.kind == "f" and np.dtype(image.dataobj.dtype).kind in "iu":
        voxels = voxels.astype(np.float32)
    return np.asarray(voxels.reshape(voxels.shape[:3]) if set(voxels.shape[3:]) == {1} else voxels).T


def _geometry_of_nibabel(image: Any) -> _core.Geometry | None:
    if image.affine is None:
        return None
    unit = image.header.get_xyzt_units()[0] if hasattr(image.header, "get_xyzt_units") else "mm"
    rows = LPS_FROM_RAS @ image.affine[:3] * MILLIMETRES.get(unit, 1.0)
    return _core.Geometry(rows[:, :3].T.tolist(), rows[:, 3].tolist())


def _shape_of(array: Any, name: str) -> tuple[int, ...]:
    try:
        shape = tuple(int(side) for side in array.shape)
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"`{name}` must be a path, a SimpleITK or nibabel image, or an array of known shape, "
            f"and is of type {type(array).__name__}"
        ) from error
    if len(shape) != 3:
        raise InputError(f"`{name}` has the shape {shape}, and a volume has three axes: z, y, x")
    return shape


def _library_type(array: Any, name: str) -> np.dtype[Any]:
    """The nearest voxel type that the library has."""
    try:
        dtype = np.dtype(array.dtype)
    except (AttributeError, TypeError) as error:
        raise InputError(f"`{name}` has no dtype that NumPy knows") from error
    if dtype.kind not in "biuf":
        raise InputError(f"`{name}` holds {dtype}, and voxels must be real numbers")
    # Masked voxels become NaN.
    if dtype.kind == "f" or isinstance(array, np.ma.MaskedArray):
        return np.dtype(np.float32 if np.can_cast(dtype, np.float32) else np.float64)
    return np.dtype(np.uint8) if dtype.kind == "b" else dtype.newbyteorder("=")


def _lend(array: Any, geometry: _core.Geometry | None, name: str) -> _core.Input:
    shape = _shape_of(array, name)
    if not isinstance(array, np.ndarray) and hasattr(array, "__dlpack_device__"):
        try:
            if array.__dlpack_device__()[0] in GPU_KINDS:
                return _core.Input.array(array, geometry)
            array = np.from_dlpack(array)
        except (BufferError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(f"`{name}` cannot be taken through DLPack: {error}") from error
    dtype = _library_type(array, name)
    is_plain = isinstance(array, np.ndarray) and not isinstance(array, np.ma.MaskedArray)
    if is_plain and array.dtype == dtype and array.flags.aligned:
        return _core.Input.array(array, geometry)
    if not hasattr(array, "__getitem__"):
        raise InputError(f"`{name}` cannot be sliced")
    return _core.Input.source(lambda box: read_box(array, box, dtype, name), shape, np.empty(1, dtype), geometry)
