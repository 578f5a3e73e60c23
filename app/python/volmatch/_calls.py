"""Registering and searching. A keyword has the meaning and the limits of the command line's option of that name."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from . import _core
from ._guidance import guidance_keywords
from ._images import take_apart
from ._inputs import FileName, Inputs, VolumeLike, channels_last, is_path, one_volume
from ._keywords import for_library
from ._outputs import Destination, refuse_overwriting, to_output
from ._result import Result
from ._transform import Transform, XyzEnds


def register(
    fixed: VolumeLike,
    moving: VolumeLike,
    *,
    spacing: float | Sequence[float] | None = None,
    model: Literal["translation", "rigid", "affine", "deformable"] = "deformable",
    initial: Any = None,
    max_shift: float | None = None,
    force: bool = False,
    smoothness: float = 1.0,
    resolution: float | None = None,
    step: int = 1,
    template: int | Sequence[int] | None = None,
    search: int | Sequence[int] | None = None,
    region: str | Sequence[Sequence[int]] | Sequence[slice] | slice | None = None,
    fixed_mask: VolumeLike | None = None,
    moving_mask: VolumeLike | None = None,
    landmarks: tuple[Any, Any] | None = None,
    labels: tuple[VolumeLike, VolumeLike] | None = None,
    also: Sequence[tuple[VolumeLike, VolumeLike]] | None = None,
    bodies: VolumeLike | None = None,
    along: Literal["i", "j", "k"] | None = None,
    out: Destination = None,
    confidence: Destination = False,
    uncertainty: Destination = False,
    uncertainty_axes: Destination = False,
    report: FileName | None = None,
    body_table: FileName | None = None,
    compress: bool = False,
    zarr_version: Literal["0.4", "0.5"] = "0.4",
    series: str | int | None = None,
    frame: int | tuple[int, int] | None = None,
    channel: int | tuple[int, int] | Literal["all"] | None = None,
    device: str = "auto",
    memory: str | int | None = None,
    threads: int | None = None,
    max_launch_ms: float | None = None,
    progress: Callable[[float], object] | None = None,
) -> Result:
    """Finds the field u with moving(x + u(x)) = fixed(x).

    A volume is a path, an image of SimpleITK, nibabel, itk or ANTsPy, a `Volume`, or an array indexed [z, y, x]:
    NumPy's, one that speaks DLPack, or anything with `shape`, `dtype` and slicing. Triples such as `spacing` are x, y,
    z. `initial` is a result, a transform, a file, a field or a 4 x 4 matrix. `region` is ((x0, x1), (y0, y1), (z0,
    z1)), the text of --region, or the slices that would index the array, as in `numpy.s_[z0:z1, :, x0:]`.

    `landmarks`, `labels` and each of `also` are pairs, of the fixed and of the moving volume. Points are a path, or
    rows of x, y, z in LPS. The axes i, j and k of `along` are x, y and z. With `channel`, a plain array may be
    [z, y, x, c].

    `out` takes the field in place of a new array. It is a path, an array that takes slices, or a tensor, which may be
    on a GPU. `confidence`, `uncertainty` and `uncertainty_axes` are True, or one of those. `progress` gets the share
    that is done, on another thread.

    Volumes that do not match raise nothing: see `Result.matched`. `force` keeps their fit.
    """
    keywords, inputs = dict(locals()), Inputs()
    axes_of = one_volume if channel is None else channels_last
    pair = inputs.add(fixed, "fixed", axes_of), inputs.add(moving, "moving", axes_of)
    xyz = XyzEnds(inputs.xyz_shape("fixed"), inputs.xyz_shape("moving"))
    found = _core.register(*pair, registration_keywords(keywords, inputs, xyz))
    return Result(found, xyz, out, confidence, uncertainty, uncertainty_axes)


def match(
    fixed: VolumeLike,
    moving: VolumeLike,
    *,
    template: int | Sequence[int] | None = None,
    search: int | Sequence[int] | None = None,
    step: int = 1,
    subvoxel: bool = False,
    cost: bool = False,
    kernel: Literal["auto", "block", "sliding"] = "auto",
    spacing: float | Sequence[float] | None = None,
    series: str | int | None = None,
    frame: int | None = None,
    channel: int | None = None,
    device: str = "auto",
    memory: str | int | None = None,
    threads: int | None = None,
    max_launch_ms: float | None = None,
    progress: Callable[[float], object] | None = None,
) -> Any:
    """The exhaustive search: the displacement of least cost at each voxel, as float32 [z, y, x, 3].

    Both windows are 9 x 9 x 9 unless given. With `cost`, it returns the field and the least cost.
    """
    keywords, inputs = dict(locals()), Inputs()
    field, least_cost = _core.match(
        inputs.add(fixed, "fixed"), inputs.add(moving, "moving"), for_library(keywords, inputs)
    )
    return (field, least_cost) if cost else field


def release_memory() -> None:
    """Between calls, a device stays started and keeps its working memory. This gives back what no call is using."""
    _core.release_memory()


def registration_keywords(given: dict[str, Any], inputs: Inputs, xyz: XyzEnds) -> dict[str, Any]:
    """The keywords of `register`, with each volume and array converted. What they borrow is added to `inputs`."""
    keywords = given | {
        "fixed_mask": inputs.add_if_given(given.get("fixed_mask"), "fixed_mask", xyz.fixed),
        "moving_mask": inputs.add_if_given(given.get("moving_mask"), "moving_mask", xyz.moving),
        "region": _ranges_of(given.get("region")),
    }
    keywords |= guidance_keywords(given, inputs, xyz)
    start = _start_of(given.get("initial"), inputs)
    keywords["initial"] = start._held if isinstance(start, Transform) else start
    outputs = {name: given.get(name) for name in ("out", "confidence", "uncertainty", "uncertainty_axes")}
    if outputs["out"] is None:
        outputs["out"] = True
    lent_start = start._field_array if isinstance(start, Transform) else None
    refuse_overwriting(outputs, inputs, {} if lent_start is None else {"initial": lent_start})
    return for_library(keywords | {name: to_output(each, name) for name, each in outputs.items()}, inputs)


def _start_of(initial: Any, inputs: Inputs) -> Any:
    if initial is None or is_path(initial) or isinstance(initial, Transform | list | tuple):
        return initial
    if hasattr(initial, "shape") and len(initial.shape) < 3:
        return initial
    inputs.voxels["initial"] = take_apart(initial, "initial", channels_last)
    return Transform(initial)


def _ranges_of(region: Any) -> Any:
    slices = [region] if isinstance(region, slice) else region
    if not isinstance(slices, tuple | list) or not all(
        isinstance(axis, slice) and axis.step in (None, 1) for axis in slices
    ):
        return region
    whole = [slice(None)] * (3 - len(slices))
    return [(axis.start, axis.stop) for axis in reversed([*slices, *whole])]
