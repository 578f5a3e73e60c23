"""The images of other packages as Voxels, and back. No package is imported before one of its images is seen."""

import importlib
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._errors import InputError
from ._tensors import is_instance
from ._voxels import USUAL_ORDER, Geometry, Voxels, in_millimetres, parts_of

RAS_FROM_LPS = np.diag([-1.0, -1.0, 1.0])
# Names the axes of an array that does not name them itself, from its shape. None if it cannot tell.
AxesOfShape = Callable[[tuple[int, ...]], str | None]


@dataclass(frozen=True, eq=False)
class Volume:
    """An array indexed [z, y, x], placed in space as SimpleITK would: in mm, in LPS, and with triples as x, y, z.

    The columns of `direction` are the directions of the axes. It is 3 x 3, or nine numbers by rows. `axes` names
    another order, with t for frames and c for channels, as in "tzyx", "zyxc" or "xyz".
    """

    voxels: Any
    spacing: ArrayLike = 1.0
    origin: ArrayLike = (0.0, 0.0, 0.0)
    direction: ArrayLike = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)
    axes: str | None = None

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.voxels, dtype) if copy else np.asarray(self.voxels, dtype)


def take_apart(image: Any, name: str, axes_of: AxesOfShape) -> Voxels:
    if isinstance(image, Volume):
        axes = _checked_axes(image.voxels, image.axes, name, axes_of)
        return Voxels(
            image.voxels, axes, _geometry(image.spacing, image.origin, image.direction, name), rebuild=to_volume
        )
    if is_instance(image, "nibabel.spatialimages", "SpatialImage"):
        return _of_nibabel(image, name)
    if is_instance(image, "SimpleITK", "Image"):
        array = sys.modules["SimpleITK"].GetArrayViewFromImage(image)
        place = image.GetSpacing(), image.GetOrigin(), image.GetDirection()
        return replace(_of_itk_array(array, *place, name), rebuild=to_simpleitk)
    if is_instance(image, "ants", "ANTsImage"):
        return _of_ants(image, name)
    # Asking `itk` for a class would load all of its libraries.
    if hasattr(image, "GetBufferedRegion") and "itk" in sys.modules:
        return _of_itk(image, name)
    return Voxels(image, _checked_axes(image, None, name, axes_of))


def shape_of(array: Any, name: str) -> tuple[int, ...]:
    try:
        return tuple(int(side) for side in array.shape)
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"`{name}` must be a path, an image of SimpleITK, nibabel, itk or ANTsPy, or an array of known shape, "
            f"and is of type {type(array).__name__}"
        ) from error


def _checked_axes(array: Any, axes: str | None, name: str, axes_of: AxesOfShape) -> str:
    shape = shape_of(array, name)
    if axes is None:
        axes = axes_of(shape)
    if axes is None:
        raise InputError(
            f"`{name}` has the shape {shape}, and a volume has three axes: z, y, x. To name frames and channels, give "
            'an image, or volmatch.Volume(array, spacing, origin, direction, axes="tzyxc") with the axes that it has'
        )
    if not (
        isinstance(axes, str) and len(axes) == len(set(axes)) == len(shape) and {*"xyz"} <= {*axes} <= {*USUAL_ORDER}
    ):
        raise InputError(
            f"`{name}` has the shape {shape}, so its `axes` cannot be {axes!r}. Give each one of t, z, y, x, c"
        )
    return axes


def _geometry(spacing: ArrayLike, origin: ArrayLike, direction: ArrayLike, name: str) -> Geometry:
    try:
        sides = np.broadcast_to(np.asarray(spacing, float), 3)
        steps = np.asarray(direction, float).reshape(3, 3) * sides
        first = np.asarray(origin, float).reshape(3)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"`{name}` needs three numbers for its spacing and origin, and nine for its direction"
        ) from error
    if not np.all(sides > 0):
        raise InputError(f"`{name}`: its spacing must be above zero")
    return steps.T.tolist(), first.tolist(), 1.0


def to_volume(voxels: Voxels) -> Volume:
    spacing, origin, direction = (tuple(part.ravel().tolist()) for part in parts_of(in_millimetres(voxels.geometry)))
    return Volume(voxels.array, spacing, origin, direction, voxels.axes)


# SimpleITK, itk and ANTsPy place an image alike, and take time for a fourth axis of space.


def _of_itk_array(array: Any, spacing: Any, origin: Any, direction: Any, name: str) -> Voxels:
    """`array` has the image's axes from last to first, and then perhaps components."""
    dimensions = len(spacing)
    if dimensions not in (3, 4):
        raise InputError(f"`{name}` is a {dimensions}D image, and a volume has three axes, or four with time")
    axes = "tzyx"[-dimensions:] + "c" * (array.ndim > dimensions)
    turn = np.reshape(direction, (dimensions, dimensions))[:3, :3]
    # Writers put 1 for want of a time step.
    seconds = spacing[3] if dimensions == 4 and spacing[3] != 1 else 0.0
    return Voxels(array, axes, _geometry(tuple(spacing)[:3], tuple(origin)[:3], turn, name), seconds)


def _itk_place(voxels: Voxels) -> tuple[list[float], list[float], NDArray[np.float64]]:
    spacing, origin, direction = parts_of(in_millimetres(voxels.geometry))
    if "t" not in voxels.axes:
        return spacing.tolist(), origin.tolist(), np.ascontiguousarray(direction)
    with_time = np.eye(4)
    with_time[:3, :3] = direction
    return [*spacing.tolist(), voxels.frame_seconds or 1.0], [*origin.tolist(), 0.0], with_time


def to_simpleitk(voxels: Voxels) -> Any:
    image = importlib.import_module("SimpleITK").GetImageFromArray(voxels.array, isVector="c" in voxels.axes)
    spacing, origin, direction = _itk_place(voxels)
    image.SetSpacing(spacing)
    image.SetOrigin(origin)
    image.SetDirection(direction.ravel().tolist())
    return image


def _of_itk(image: Any, name: str) -> Voxels:
    itk = sys.modules["itk"]
    array = np.asarray(itk.array_view_from_image(image))
    # A filter's output need not start at index 0.
    origin = image.TransformIndexToPhysicalPoint(image.GetBufferedRegion().GetIndex())
    direction = itk.array_from_matrix(image.GetDirection())
    return replace(_of_itk_array(array, tuple(image.GetSpacing()), tuple(origin), direction, name), rebuild=_to_itk)


def _to_itk(voxels: Voxels) -> Any:
    itk = importlib.import_module("itk")
    image = itk.image_from_array(np.ascontiguousarray(voxels.array), is_vector="c" in voxels.axes)
    spacing, origin, direction = _itk_place(voxels)
    image.SetSpacing(spacing)
    image.SetOrigin(origin)
    image.SetDirection(itk.matrix_from_array(direction))
    return image


def _of_ants(image: Any, name: str) -> Voxels:
    # The view has the components first, and then x, y, z.
    voxels = _of_itk_array(image.view().T, image.spacing, image.origin, image.direction, name)
    return replace(voxels.arranged("xyztc"), rebuild=_to_ants)


def _to_ants(voxels: Voxels) -> Any:
    spacing, origin, direction = _itk_place(voxels)
    return importlib.import_module("ants").from_numpy(voxels.array, origin, spacing, direction, "c" in voxels.axes)


def _of_nibabel(image: Any, name: str) -> Voxels:
    array = np.asanyarray(image.dataobj)
    array = array.reshape(array.shape[:5]) if set(array.shape[5:]) == {1} else array
    if not 3 <= array.ndim <= 5:
        raise InputError(f"`{name}` has the shape {array.shape}, and a volume has three axes, then frames and channels")
    array = array.astype(stored_type(image.dataobj), copy=False) if is_scaled(image.dataobj) else array
    rebuild = partial(_to_nibabel, type(image), image.header.copy())
    header = _nifti_header(image).as_byteswapped("=").binaryblock
    return Voxels(array, "xyztc"[: array.ndim], nifti=header, file=image.get_filename(), rebuild=rebuild)


def is_scaled(array: Any) -> bool:
    """Whether it is nibabel's lazy array for a file with a slope or an intercept."""
    return (getattr(array, "slope", 1), getattr(array, "inter", 0)) != (1, 0)


def stored_type(scaled: Any) -> np.dtype[Any]:
    """What the library reads that file as."""
    dtype: np.dtype[Any] = np.dtype(scaled.dtype)
    return dtype.newbyteorder("=") if dtype.kind == "f" else np.dtype(np.float32)


def _nifti_header(image: Any) -> Any:
    """The one that saving the image would write, as far as it tells of space, time and vectors."""
    nibabel = importlib.import_module("nibabel")
    if isinstance(image, nibabel.Nifti1Pair) and not isinstance(image.header, nibabel.Nifti2Header):
        return type(image)(image.dataobj, image.affine, image.header).header
    header = nibabel.Nifti1Image(np.zeros((1, 1, 1), np.uint8), image.affine).header
    if isinstance(image, nibabel.Nifti1Pair):
        for key in "xyzt_units", "intent_code":
            header[key] = image.header[key]
    return header


def _to_nibabel(kind: type, header: Any, voxels: Voxels) -> Any:
    steps, origin, _ = in_millimetres(voxels.geometry)
    affine = np.eye(4)
    affine[:3] = RAS_FROM_LPS @ np.column_stack([*steps, origin])
    # Channels are the fifth axis, also where one frame was picked.
    array = voxels.array[:, :, :, None] if voxels.axes == "xyzc" else voxels.array
    image = kind(array, affine, header)
    image.set_data_dtype(array.dtype)
    if hasattr(image, "set_sform"):
        image.set_sform(affine, int(header["sform_code"]) or "scanner")
        image.set_qform(affine, int(header["qform_code"]))
        image.header.set_xyzt_units("mm", header.get_xyzt_units()[1])
    return image
