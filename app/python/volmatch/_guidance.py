"""The keywords of `register` that hold something for each of the two volumes."""

from typing import Any

import numpy as np

from ._errors import InputError
from ._inputs import Inputs, is_path, one_volume
from ._transform import XyzEnds


def guidance_keywords(given: dict[str, Any], inputs: Inputs, xyz: XyzEnds) -> dict[str, Any]:
    """As the library takes them. What they borrow is added to `inputs`."""

    def volumes(pair: Any, name: str) -> tuple[object, object]:
        fixed, moving = _two(pair, name)
        return (
            inputs.add(fixed, f"{name}[0]", one_volume, xyz.fixed),
            inputs.add(moving, f"{name}[1]", one_volume, xyz.moving),
        )

    keywords: dict[str, Any] = {"bodies": inputs.add_if_given(given.get("bodies"), "bodies", xyz.fixed)}
    if given.get("landmarks") is not None:
        keywords["landmarks"] = [_points(each) for each in _two(given["landmarks"], "landmarks")]
    if given.get("labels") is not None:
        keywords["labels"] = volumes(given["labels"], "labels")
    if given.get("also") is not None:
        keywords["also"] = [volumes(pair, f"also[{index}]") for index, pair in enumerate(given["also"])]
    for name in ("frame", "channel"):
        if isinstance(given.get(name), tuple | list):
            keywords[name], keywords[f"moving_{name}"] = _two(given[name], name)
    if isinstance(given.get("channel"), str) and given["channel"] == "all":
        keywords |= {"channel": None, "all_channels": True}
    return keywords


def _two(pair: Any, name: str) -> tuple[Any, Any]:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputError(f"`{name}` must be a pair: that of the fixed volume, and that of the moving one")
    return pair[0], pair[1]


def _points(points: Any) -> Any:
    try:
        return points if is_path(points) else np.ascontiguousarray(points, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"`landmarks` must be paths, or arrays of numbers: {error}") from error
