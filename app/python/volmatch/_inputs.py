"""The volumes that Python programs hold, as the library's inputs."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import InputError
from ._images import AxesOfShape, is_scaled, shape_of, stored_type, take_apart
from ._tensors import is_on_gpu
from ._voxels import Voxels

FileName = str | os.PathLike[str]
# A path, an image of another package, a Volume, or an array indexed [z, y, x]. These share no base class.
VolumeLike = Any
# The shape of an image that is indexed [x, y, z], as those of nibabel and ANTsPy are. None for any other.
XyzShape = tuple[int, ...] | None


def is_path(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def one_volume(shape: tuple[int, ...]) -> str | None:
    return "zyx" if len(shape) == 3 else None


def frames_first(shape: tuple[int, ...]) -> str | None:
    return {3: "zyx", 4: "tzyx", 5: "tzyxc"}.get(len(shape))


def channels_last(shape: tuple[int, ...]) -> str | None:
    return {3: "zyx", 4: "zyxc", 5: "tzyxc"}.get(len(shape))


class Inputs:
    """What one call reads. It keeps the arrays alive, and knows the files behind them."""

    def __init__(self) -> None:
        self.voxels: dict[str, Voxels] = {}
        self.paths: list[Any] = []

    def add(
        self, volume: VolumeLike, name: str, axes_of: AxesOfShape = one_volume, beside_xyz: XyzShape = None
    ) -> object:
        """The volume as the library takes it. `beside_xyz` is of the image that it goes with."""
        if is_path(volume):
            self.paths.append(volume)
            return volume
        voxels = volume if isinstance(volume, Voxels) else take_apart(volume, name, axes_of)
        self.voxels[name] = voxels
        self.check_order(name, beside_xyz)
        return lend(voxels, name)

    def check_order(self, name: str, beside_xyz: XyzShape) -> None:
        voxels = self.voxels.get(name)
        if beside_xyz and voxels is not None and voxels.geometry is None and not voxels.nifti:
            _refuse_unknown_order(voxels, name, beside_xyz)

    def add_if_given(self, volume: VolumeLike | None, name: str, beside_xyz: XyzShape = None) -> object:
        return None if volume is None else self.add(volume, name, one_volume, beside_xyz)

    def xyz_shape(self, name: str) -> XyzShape:
        voxels = self.voxels.get(name)
        return tuple(voxels.array.shape[:3]) if voxels is not None and voxels.axes.startswith("xyz") else None

    def files(self) -> list[str]:
        """Those behind the arrays. The library knows the paths itself."""
        found = (file for voxels in self.voxels.values() for file in (voxels.file, file_behind(voxels.array)))
        return [os.fsdecode(file) for file in found if is_path(file) and os.path.exists(file)]


def read_box(array: Any, box: tuple[slice, ...], dtype: np.dtype[Any], name: str) -> NDArray[Any]:
    values = _converted(array[box], dtype, name)
    shape = tuple(axis.stop - axis.start for axis in box)
    if values.shape[: len(shape)] != shape:
        raise InputError(f"`{name}` gave an array of shape {values.shape} for a slice of shape {shape}")
    return values


def lend(voxels: Voxels, name: str) -> _core.Input:
    array, shape = voxels.array, shape_of(voxels.array, name)
    if not isinstance(array, np.ndarray) and hasattr(array, "__dlpack_device__"):
        try:
            if is_on_gpu(array):
                return _core.Input.array(array, voxels)
            array = np.from_dlpack(array)
        except (BufferError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(f"`{name}` cannot be taken through DLPack: {error}") from error
    dtype = _library_type(array, name)
    is_plain = isinstance(array, np.ndarray) and not isinstance(array, np.ma.MaskedArray)
    if is_plain and array.dtype == dtype and array.flags.aligned:
        return _core.Input.array(array, voxels)
    if not hasattr(array, "__getitem__"):
        raise InputError(f"`{name}` cannot be sliced")
    if voxels.axes != "zyx":
        return _core.Input.array(read_box(array, tuple(slice(0, side) for side in shape), dtype, name), voxels)
    return _core.Input.source(lambda box: read_box(array, box, dtype, name), shape, np.empty(1, dtype), voxels)


def _converted(values: Any, dtype: np.dtype[Any], name: str) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray) and dtype.kind == "f":
        values = np.where(values.mask, np.nan, values.data)
    values = np.asarray(values)
    if values.dtype.kind == "f" and dtype.kind != "f":
        raise InputError(f"`{name}` states {dtype}, and its slices hold {values.dtype}. Read it into an array first")
    return np.require(values, dtype, ["C", "A"])


def _library_type(array: Any, name: str) -> np.dtype[Any]:
    """The nearest voxel type that the library has."""
    try:
        dtype = np.dtype(array.dtype)
    except (AttributeError, TypeError) as error:
        raise InputError(f"`{name}` has no dtype that NumPy knows") from error
    if dtype.kind not in "biuf":
        raise InputError(f"`{name}` holds {dtype}, and voxels must be real numbers")
    if is_scaled(array):
        return stored_type(array)
    # Masked voxels become NaN.
    if dtype.kind == "f" or isinstance(array, np.ma.MaskedArray):
        return np.dtype(np.float32 if np.can_cast(dtype, np.float32) else np.float64)
    return np.dtype(np.uint8) if dtype.kind == "b" else dtype.newbyteorder("=")


def _refuse_unknown_order(voxels: Voxels, name: str, beside_xyz: tuple[int, ...]) -> None:
    """An array with the image's own shape may be the image's own, and so transposed."""
    array = voxels.array
    if tuple(array.shape[voxels.axes.index(axis)] for axis in "zyx") != beside_xyz:
        return
    # nibabel reads in Fortran's order, so this is the `.T` of one of its arrays.
    base = getattr(array, "base", None)
    if isinstance(base, np.ndarray) and base.flags.f_contiguous and base.strides == array.strides[::-1]:
        return
    raise InputError(
        f"`{name}` is a plain array, which would be taken as [z, y, x], but has the shape of the image that it "
        "goes with, which is [x, y, z]. Give an image, such as nibabel.Nifti1Image(array, image.affine) or "
        "image.new_image_like(array)"
    )


def file_behind(array: Any) -> Any:
    """That of a memory map, of nibabel's lazy array, of h5py's data set, or of a Zarr array."""
    store = getattr(array, "store", None)
    while isinstance(array, np.ndarray) and not isinstance(array, np.memmap):
        array = array.base
    holders = (
        (array, "filename"),
        (array, "file_like"),
        (getattr(array, "file", None), "filename"),
        (store, "path"),
        (store, "root"),
    )
    return next((file for holder, key in holders if is_path(file := getattr(holder, key, None))), None)
