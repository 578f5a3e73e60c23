"""A map of fixed points to moving points, and how it is applied."""

import importlib
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _warping
from ._errors import InputError
from ._images import take_apart, to_simpleitk
from ._inputs import FileName, Inputs, VolumeLike, XyzShape, channels_last, is_path, lend
from ._keywords import common, for_library
from ._tensors import RoomOnGpu, beside, is_on_gpu
from ._voxels import Voxels, parts_of

Interpolation = Literal["linear", "cubic", "labels"]
Measure = Literal["green", "small", "jacobian", "log-jacobian", "equivalent", "hencky", "principal"]


class XyzEnds(NamedTuple):
    """The shapes of those of the two registered images that were indexed [x, y, z]."""

    fixed: XyzShape = None
    moving: XyzShape = None


class Transform:
    """Takes a fixed point to its partner in the moving volume, in LPS.

    It is made of a 4 x 4 matrix, or of a field with moving(x + field(x)) = fixed(x): an image, a `Volume`, or an array
    [z, y, x, 3] in voxels. The field is copied, unless it is contiguous float32 on a GPU. `load_transform` reads files.

    The methods' `**options` are `spacing`, `series`, `frame`, `channel`, `compress`, `zarr_version`, `device`,
    `memory`, `threads` and `max_launch_ms`.
    """

    linear: Any
    """4 x 4, from fixed to moving points. None unless the whole transform is linear."""
    spacing: tuple[float, ...]
    origin: tuple[float, ...]
    direction: tuple[float, ...]
    """These three place the field's grid, as SimpleITK takes them. They are empty if it has none."""
    # The caller's own array, if the library reads the field from there.
    _field_array: Any = None

    def __init__(self, matrix_or_field: Any) -> None:
        if is_path(matrix_or_field):
            raise InputError(f"{matrix_or_field!r} is a file; read it with `load_transform`")
        if isinstance(matrix_or_field, list | tuple) or getattr(matrix_or_field, "shape", None) == (4, 4):
            self._hold(_core.Transform.of_matrix(_rows_of(matrix_or_field)))
            return
        field = take_apart(matrix_or_field, "field", channels_last)
        self._hold(_core.Transform.of_field(lend(field, "field")))
        if field.axes == "zyxc" and is_on_gpu(field.array):
            self._field_array = field.array

    def _hold(self, held: _core.Transform, xyz: XyzEnds | None = None) -> None:
        self._held = held
        self._xyz = xyz or XyzEnds()
        self.linear = None if (matrix := held.matrix()) is None else np.array(matrix)
        geometry = held.geometry()
        parts = parts_of(geometry) if geometry else np.empty((3, 0))
        self.spacing, self.origin, self.direction = (tuple(part.ravel().tolist()) for part in parts)

    def __repr__(self) -> str:
        return f"<volmatch.Transform: {'not linear' if self.linear is None else 'linear'}>"

    def __getstate__(self) -> dict[str, Any]:
        return {"snapshot": self._held.snapshot(), "xyz": tuple(self._xyz)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._hold(_core.Transform.restore(*snapshot_in(state)), XyzEnds(*state["xyz"]))

    def __deepcopy__(self, memo: dict[int, Any]) -> "Transform":
        try:
            state = self.__getstate__()
        except InputError:
            if type(self) is not Transform:
                raise
            # A B-spline has no snapshot, and nothing can change it.
            return wrap(self._held, self._xyz)
        twin = type(self).__new__(type(self))
        twin.__setstate__(state)
        return twin

    def __copy__(self) -> "Transform":
        twin = type(self).__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    @property
    def field(self) -> Any:
        """float32 [z, y, x, 3], with components x, y, z in LPS. It is the caller's array if that holds the field."""
        # Up to Python 3.11, cached_property has one lock for all objects, which a forked child can inherit locked.
        if "field" not in vars(self):
            vars(self)["field"] = self._held.field() if self._field_array is None else self._field_array
        return vars(self)["field"]

    def warp(
        self,
        image: VolumeLike,
        *,
        interpolation: Interpolation = "linear",
        background: float | None = None,
        out: FileName | None = None,
        like: VolumeLike | None = None,
        motion: "FileName | Iterable[Transform] | None" = None,
        **options: Any,
    ) -> Any:
        """The moving volume, or anything that overlays it, on the fixed grid or that of `like`.

        It is an array [t, z, y, x, c] in the image's voxel type, without the axes of one frame or one channel. A tensor
        on a GPU gives a tensor there. `background` is air for a CT and otherwise 0, unless it is given. `out` names a
        file to write as well. `motion` is a transform for each frame, which acts after this one: a `Series`, or the
        folder of a batch.
        """
        return self._warp(image, interpolation, background, out, like, motion, options).array()

    def warp_image(
        self,
        image: VolumeLike,
        *,
        interpolation: Interpolation = "linear",
        background: float | None = None,
        out: FileName | None = None,
        like: VolumeLike | None = None,
        motion: "FileName | Iterable[Transform] | None" = None,
        **options: Any,
    ) -> Any:
        """Like `warp`, but an image of the kind that went in, with the fixed geometry. A path gives a `Volume`."""
        return self._warp(image, interpolation, background, out, like, motion, options).image()

    def _warp(
        self,
        image: VolumeLike,
        interpolation: str,
        background: Any,
        out: Any,
        like: Any,
        motion: Any,
        options: dict[str, Any],
    ) -> _warping.Warped:
        inputs = Inputs()
        keywords = common(options) | {"interpolation": interpolation, "background": background, "out": out}
        keywords |= {"like": inputs.add_if_given(like, "like"), "motion": motion_of(motion)}
        return _warping.warp(image, self._held, keywords, inputs, self._xyz.moving)

    def map_points(self, points: ArrayLike, *, inverse: bool = False) -> NDArray[np.float64]:
        """Takes fixed points, whose last axis is x, y, z in LPS, to the moving volume, or with `inverse` back."""
        try:
            mapped = np.array(points, np.float64, order="C")
        except (TypeError, ValueError) as error:
            raise InputError(f"`points` must be an array of numbers: {error}") from error
        if mapped.shape[-1:] != (3,):
            raise InputError(f"`points` has the shape {mapped.shape}, and its last axis must be x, y, z")
        self._held.map_in_place(mapped.reshape(-1, 3), bool(inverse))
        return mapped

    def strain(
        self,
        measure: Measure = "green",
        *,
        mask: VolumeLike | None = None,
        window: int = 1,
        across_jumps: bool = False,
        like: VolumeLike | None = None,
        out: FileName | None = None,
        **options: Any,
    ) -> Any:
        """float32 [z, y, x], with a last axis for three principal values or a tensor's nine entries.

        It is on the GPU if the field is. `out` names a file to write as well.
        """
        inputs, room = Inputs(), RoomOnGpu(self._field_array)
        keywords = common(options) | {"measure": measure, "window": window, "across_jumps": across_jumps, "out": out}
        keywords |= {
            "mask": inputs.add_if_given(mask, "mask", self._xyz.fixed),
            "like": inputs.add_if_given(like, "like"),
        }
        return room.result(_core.strain(self._held, for_library(keywords, inputs) | room.keywords())[0])

    def save(self, file: FileName, *, compress: bool = False, **options: Any) -> None:
        """Writes the field or, to a name that ends with .tfm, the linear transform."""
        self._held.save(file, for_library(common(options) | {"compress": bool(compress)}, Inputs()))

    def to_sitk(self) -> Any:
        """SimpleITK's AffineTransform or DisplacementFieldTransform, in the unit of `spacing`."""
        sitk = importlib.import_module("SimpleITK")
        if (matrix := self._held.matrix()) is not None:
            rows = np.array(matrix)[:3]
            return sitk.AffineTransform(rows[:, :3].ravel().tolist(), rows[:, 3].tolist())
        vectors, geometry = self._held.field().astype(np.float64), self._held.geometry()
        assert geometry is not None, "a transform that has a field has a grid"
        return sitk.DisplacementFieldTransform(to_simpleitk(Voxels(vectors, "zyxc", (geometry[0], geometry[1], 1.0))))

    def to_sampling_grid(self, moving: VolumeLike, *, like: VolumeLike | None = None, **options: Any) -> Any:
        """float32 [1, z, y, x, 3], for PyTorch's `grid_sample` of `moving` as [z, y, x], with `align_corners=True`.

        It is a tensor on the same device if `moving` is one, and else a NumPy array.
        """
        inputs = Inputs()
        given = inputs.add(moving, "moving", _warping.axes_around(self._held.likely_moving_size()), self._xyz.moving)
        specimen = inputs.voxels["moving"].array if inputs.voxels else None
        room = RoomOnGpu(specimen)
        keywords = for_library(common(options) | {"like": inputs.add_if_given(like, "like")}, inputs)
        return beside(specimen, room.result(_core.sampling_grid(given, self._held, keywords | room.keywords())[0]))[
            None
        ]


def wrap(held: _core.Transform, xyz: XyzEnds | None = None) -> Transform:
    transform = Transform.__new__(Transform)
    transform._hold(held, xyz)
    return transform


def motion_of(motion: Any) -> object:
    if motion is None or is_path(motion):
        return motion
    frames = list(motion) if isinstance(motion, Iterable) else [None]
    if not all(isinstance(frame, Transform) for frame in frames):
        raise InputError("`motion` must be a Series, a transform for each frame, or the folder of a batch")
    return [frame._held for frame in frames if frame is not None]


def snapshot_in(state: dict[str, Any]) -> tuple[str, list[_core.Input]]:
    description, fields = state["snapshot"]
    return description, [lend(Voxels(field, "zyxc"), "field") for field in fields]


def _rows_of(matrix: Any) -> list[list[float]]:
    try:
        rows: list[list[float]] = np.array(matrix, float).reshape(4, 4).tolist()
    except (TypeError, ValueError) as error:
        raise InputError(f"a matrix must have 4 x 4 numbers: {error}") from error
    return rows
