"""Loading, chaining, inverting and comparing. Each function is the command of its name, with `Transform`'s options."""

import json
from typing import Any, Literal

from . import _core
from ._inputs import FileName, Inputs, VolumeLike, channels_last, is_path
from ._keywords import common, for_library
from ._transform import Transform, XyzEnds, wrap
from ._voxels import Voxels

# A Transform, the path of one, or what Transform() takes.
TransformLike = Any


def load_transform(file: FileName, **options: Any) -> Transform:
    """Reads a field, or any transform file of ITK, ANTs, elastix or DICOM. The file may change afterwards."""
    return wrap(_core.Transform.load(file, for_library(common(options), Inputs())))


def compose(
    *transforms: TransformLike, like: VolumeLike | None = None, out: FileName | None = None, **options: Any
) -> Transform:
    """compose(first, second) takes a point x to second(first(x)).

    It is a field on the grid of `like`, or else on that of the first field. It is linear if all are, and `like` is not
    given. `out` names a file to write as well.
    """
    given, inputs = [_as_transform(each) for each in transforms], Inputs()
    keywords = common(options) | {"like": inputs.add_if_given(like, "like"), "out": out}
    made = _core.compose([_held(each) for each in given], for_library(keywords, inputs))
    return wrap(
        made, XyzEnds(_xyz(given[0]).fixed if like is None else inputs.xyz_shape("like"), _xyz(given[-1]).moving)
    )


def invert(
    transform: TransformLike, *, like: VolumeLike | None = None, out: FileName | None = None, **options: Any
) -> Transform:
    """What leads back, on the grid of `like`. Without that, it is a result's moving grid, or the field's own."""
    given, inputs = _as_transform(transform), Inputs()
    keywords = common(options) | {"like": inputs.add_if_given(like, "like"), "out": out}
    made = _core.invert(_held(given), for_library(keywords, inputs))
    return wrap(made, XyzEnds(_xyz(given).moving if like is None else inputs.xyz_shape("like"), _xyz(given).fixed))


def compare(
    first: VolumeLike | Transform,
    second: VolumeLike | Transform,
    *,
    labels: bool = False,
    tolerance: float = 0.0,
    by: Literal["max", "mean"] = "max",
    **options: Any,
) -> dict[str, Any]:
    """How two images, label maps or fields differ. Its `status` is 0 if they agree within the tolerance, and else 1.

    A plain array lies where the other volume does, if it has that shape. A fourth axis holds components.
    """
    inputs = Inputs()
    both = {"first": _as_volume(first), "second": _as_volume(second)}
    lent = {name: inputs.add(volume, name, channels_last) for name, volume in both.items()}
    for name, other in ("first", "second"), ("second", "first"):
        inputs.check_order(name, inputs.xyz_shape(other))
    keywords = common(options) | {"labels": labels, "tolerance": tolerance, "by": by}
    summary: dict[str, Any] = json.loads(_core.compare(lent["first"], lent["second"], for_library(keywords, inputs)))
    return summary


def info(*volumes: VolumeLike, **options: Any) -> dict[str, Any]:
    """How the volumes are understood or, with none, the devices and the build."""
    inputs = Inputs()
    lent = [inputs.add(volume, f"volumes[{index}]", channels_last) for index, volume in enumerate(volumes)]
    summary: dict[str, Any] = json.loads(_core.describe(lent, for_library(common(options), inputs)))
    return summary


def _as_transform(given: TransformLike) -> Any:
    return given if isinstance(given, Transform) or is_path(given) else Transform(given)


def _held(given: Any) -> object:
    return given._held if isinstance(given, Transform) else given


def _xyz(given: Any) -> XyzEnds:
    return given._xyz if isinstance(given, Transform) else XyzEnds()


def _as_volume(given: Any) -> Any:
    return Voxels(given.field, "zyxc", given._held.geometry()) if isinstance(given, Transform) else given
