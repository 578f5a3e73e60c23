"""An image's way through the library's `warp`, and back into its own kind."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from . import _core
from ._images import AxesOfShape, take_apart, to_volume
from ._inputs import Inputs, VolumeLike, XyzShape, frames_first, is_path
from ._keywords import for_library
from ._tensors import RoomOnGpu, beside, can_stay_on_gpu, packed
from ._voxels import USUAL_ORDER, Voxels


@dataclass(frozen=True, eq=False)
class Warped:
    voxels: Voxels
    # What was warped, unless that was a file.
    source: Voxels | None

    def array(self) -> Any:
        return self.voxels.arranged(USUAL_ORDER).array

    def image(self) -> Any:
        if self.source is None:
            return to_volume(self.voxels.arranged(USUAL_ORDER))
        voxels = self.voxels.arranged_like(self.source)
        voxels = replace(voxels, array=beside(self.source.array, voxels.array))
        return voxels.array if self.source.rebuild is None else self.source.rebuild(voxels)


def axes_around(size: Sequence[int] | None) -> AxesOfShape:
    """A fourth axis is frames or channels by where the shape has the moving volume's."""

    def axes_of(shape: tuple[int, ...]) -> str | None:
        if len(shape) != 4:
            return frames_first(shape)
        space = tuple(reversed(size or ()))
        return {(True, False): "tzyx", (False, True): "zyxc"}.get((shape[1:] == space, shape[:3] == space))

    return axes_of


def warp(
    image: VolumeLike,
    transform: _core.Transform | None,
    keywords: dict[str, Any],
    inputs: Inputs,
    beside_xyz: XyzShape = None,
) -> Warped:
    axes_of = axes_around(transform.likely_moving_size() if transform else None)
    source = None if is_path(image) else image if isinstance(image, Voxels) else take_apart(image, "image", axes_of)
    lent = source
    if source is not None and can_stay_on_gpu(source.array):
        # The library reads a GPU's memory in place only where each volume is packed.
        planar = source.arranged("tczyx")
        lent = replace(planar, array=packed(planar.array))
    room = RoomOnGpu(source.array if source else None)
    if keywords.get("frame") == "all":
        keywords = keywords | {"frame": None, "whole_series": True}
    given = inputs.add(lent or image, "image", beside_xyz=beside_xyz)
    array, axes, geometry, seconds = _core.warp(given, transform, for_library(keywords, inputs) | room.keywords())
    return Warped(Voxels(room.result(array), axes, geometry, seconds), source)
