"""What a registration found."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._outputs import Destination, is_array
from ._transform import Transform, XyzEnds, snapshot_in


class Result(Transform):
    """The map with moving(x + field(x)) = fixed(x). It holds neither volume.

    A plain array of the moving volume's shape lies where that does. `save` to a .tfm file writes the linear part.
    """

    matched: bool
    """If not, `summary["reason"]` says why, and the map is the start unless `force` was set."""
    summary: dict[str, Any]
    """What the command line's --json holds."""
    linear: NDArray[np.float64]
    """4 x 4, from fixed to moving points: the pose of a deformable registration, and else the whole map."""
    confidence: Any
    """[z, y, x] on the field's grid, or the array that it was written to. None if it was left out or went to a file."""
    uncertainty: Any
    """Likewise."""
    uncertainty_axes: Any
    """Likewise, as [z, y, x, 3]: the predicted error along x, y and z."""
    bodies: NDArray[np.void] | None
    """With `bodies`: a record for each, with the columns of the body table. What is not known is NaN."""

    def __init__(
        self,
        found: _core.Result,
        xyz: XyzEnds,
        out: Destination = None,
        confidence: Destination = None,
        uncertainty: Destination = None,
        uncertainty_axes: Destination = None,
    ) -> None:
        self._hold(found, xyz)
        self._found = found
        self._field_array = out if is_array(out) else None
        self.matched = found.matched()
        self.summary = json.loads(found.summary())
        self.linear = np.array(found.linear())
        self.confidence = confidence if is_array(confidence) else found.confidence()
        self.uncertainty = uncertainty if is_array(uncertainty) else found.uncertainty()
        self.uncertainty_axes = uncertainty_axes if is_array(uncertainty_axes) else found.uncertainty_axes()
        rows = found.body_table().splitlines()
        self.bodies = np.genfromtxt(rows, delimiter=",", names=True).reshape(-1) if rows else None

    def __repr__(self) -> str:
        return f"<volmatch.Result: {self.summary['verdict']}, similarity {self.summary['similarity']['after']:.3f}>"

    def _repr_html_(self) -> str:
        return self._found.html()

    def __getstate__(self) -> dict[str, Any]:
        maps = self.confidence, self.uncertainty, self.uncertainty_axes
        return super().__getstate__() | {"maps": [_in_memory(each) for each in maps]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Result.__init__(self, _core.Result.restore(*snapshot_in(state)), XyzEnds(*state["xyz"]), None, *state["maps"])

    def inverse(self) -> NDArray[np.float32]:
        """The field that leads back, on the moving grid, or on the part of it that a region reaches."""
        return self._found.inverse()


def _in_memory(array: Any) -> Any:
    """A lazy array's file, or a GPU, may not be there for another process."""
    if array is None:
        return None
    return np.array(array.cpu() if hasattr(array, "cpu") else array.get() if hasattr(array, "get") else array[...])
