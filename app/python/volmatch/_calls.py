"""Registering and searching. A keyword has the meaning and the limits of the command line's option of that name."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from numpy.typing import ArrayLike

from . import _core
from ._inputs import FileName, VolumeLike, to_input
from ._outputs import Destination, to_output
from ._result import Result


def register(
    fixed: VolumeLike,
    moving: VolumeLike,
    *,
    spacing: float | Sequence[float] | None = None,
    model: Literal["translation", "rigid", "affine", "deformable"] = "deformable",
    initial: FileName | ArrayLike | None = None,
    max_shift: float | None = None,
    force: bool = False,
    smoothness: float = 1.0,
    step: int = 1,
    template: int | Sequence[int] | None = None,
    search: int | Sequence[int] | None = None,
    region: str | Sequence[Sequence[int]] | Sequence[slice] | None = None,
    fixed_mask: VolumeLike | None = None,
    moving_mask: VolumeLike | None = None,
    out: Destination = None,
    confidence: Destination = False,
    uncertainty: Destination = False,
    report: FileName | None = None,
    compress: bool = False,
    series: str | int | None = None,
    frame: int | None = None,
    channel: int | None = None,
    device: str = "auto",
    memory: str | int | None = None,
    threads: int | None = None,
    max_launch_ms: float | None = None,
    progress: Callable[[float], object] | None = None,
) -> Result:
    """Finds the field u with moving(x + u(x)) = fixed(x).

    A volume is a path, a SimpleITK or nibabel image, a `Volume`, or an array indexed [z, y, x]: NumPy's, one that
    speaks DLPack, or anything with `shape`, `dtype` and slicing. Triples such as `spacing` are x, y, z. `initial` is a
    file or a 4 x 4 matrix. `region` is ((x0, x1), (y0, y1), (z0, z1)), the text of --region, or the slices that would
    index the array, as in `numpy.s_[z0:z1, y0:y1, x0:x1]`.

    `out` takes the field in place of a new array. It is a path, an array that takes slices, or a tensor, which may be
    on a GPU. `confidence` and `uncertainty` are True, or one of those. `progress` gets the share that is done, on
    another thread.

    Volumes that do not match raise nothing: see `Result.matched`. `force` keeps their fit.
    """
    keywords = _as_library_takes(locals())
    for name in "fixed_mask", "moving_mask":
        keywords[name] = None if keywords[name] is None else to_input(keywords[name], name)
    if isinstance(region, tuple | list) and all(isinstance(axis, slice) and axis.step in (None, 1) for axis in region):
        keywords["region"] = [(axis.start or 0, axis.stop) for axis in reversed(keywords["region"])]
    keywords["out"] = True if out is None else out
    for name in "out", "confidence", "uncertainty":
        keywords[name] = to_output(keywords[name], name)
    found = _core.register(to_input(fixed, "fixed"), to_input(moving, "moving"), keywords)
    return Result(found, out, confidence, uncertainty)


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
    keywords = _as_library_takes(locals())
    field, least_cost = _core.match(to_input(fixed, "fixed"), to_input(moving, "moving"), keywords)
    return (field, least_cost) if cost else field


def release_memory() -> None:
    """Between calls, a device stays started and keeps its working memory. This gives back what no call is using."""
    _core.release_memory()


def _as_library_takes(keywords: dict[str, Any]) -> dict[str, Any]:
    # str() also turns PyTorch's devices into their names.
    return keywords | {
        name: str(keywords[name]) for name in ("device", "memory", "series") if keywords[name] is not None
    }
