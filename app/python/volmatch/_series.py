"""The frames of a 4D volume, each registered to one reference."""

import inspect
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from . import _core, _warping
from ._calls import register, registration_keywords
from ._images import Volume, to_volume
from ._inputs import FileName, Inputs, VolumeLike, frames_first
from ._keywords import common
from ._result import Result
from ._tensors import empty_beside
from ._transform import Interpolation, XyzEnds, motion_of
from ._voxels import Voxels


@dataclass(frozen=True, eq=False, repr=False)
class Series:
    """It holds a copy of the frames, so it does not change when their file or array does."""

    results: list[Result]
    """One for each frame. Each leads from the reference to that frame."""
    reference: Volume
    """What the frames were registered to."""
    summary: dict[str, Any]
    """What the --json of `volmatch batch` holds."""
    _frames: Voxels
    # Stands for the series that was given, with its kind and its axes but no voxels. None for a file.
    _source: Voxels | None = None

    def __repr__(self) -> str:
        return f"<volmatch.Series: {sum(result.matched for result in self)} of {len(self.results)} frames matched>"

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def warped(
        self,
        *,
        interpolation: Interpolation = "linear",
        background: float | None = None,
        out: FileName | None = None,
        **options: Any,
    ) -> Any:
        """All frames and channels on the reference, in the kind that went in. A path gives a `Volume`.

        Where a frame has moved out of view, its outermost voxels repeat, unless `background` is given.
        """
        keywords = common(options) | {"interpolation": interpolation, "background": background, "out": out}
        warped = _warping.warp(self._frames, None, keywords | {"motion": motion_of(self)}, Inputs())
        return replace(warped, source=self._source).image()


def register_series(
    series: VolumeLike,
    *,
    reference: int | Literal["mean"] = 0,
    incremental: bool = False,
    chain: bool = False,
    workers: int | None = None,
    **options: Any,
) -> Series:
    """`volmatch batch` for a 4D volume, with the results in memory. A plain array is [t, z, y, x] or [t, z, y, x, c].

    `options` are those of `register`, but for `region`, `frame` and outputs to a file or to a given array.
    """
    inspect.signature(register).bind(series, series, **options)
    inputs = Inputs()
    lent = inputs.add(series, "series", frames_first)
    xyz = XyzEnds(inputs.xyz_shape("series"), inputs.xyz_shape("series"))
    own = {"reference": reference, "incremental": incremental, "chain": chain, "workers": workers}
    found, mean_or_frame, frames, summary = _core.register_series(
        lent, registration_keywords(options | own, inputs, xyz)
    )
    source = _without_voxels(inputs.voxels["series"]) if "series" in inputs.voxels else None
    results = [Result(each, xyz) for each in found]
    return Series(results, to_volume(Voxels(*mean_or_frame)), json.loads(summary), Voxels(*frames), source)


def _without_voxels(voxels: Voxels) -> Voxels:
    """It keeps which axes have the length 1, and the kind of its array."""
    shape = [int(side == 1) for side in voxels.array.shape]
    tensor = empty_beside(voxels.array, shape)
    return replace(voxels, array=np.empty(shape) if tensor is None else tensor)
