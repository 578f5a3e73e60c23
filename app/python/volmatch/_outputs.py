"""The arrays that Python programs have results written to, as the library's destinations."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import InputError
from ._inputs import Inputs, file_behind, is_path, read_box

# True or False, a path, a tensor, or an array that takes slices. These share no base class.
Destination = Any


class SlicedSink:
    """Writes to anything that has a shape and takes slices."""

    def __init__(self, array: Any, name: str) -> None:
        self.array = array
        self.name = name

    def open(self, size: tuple[int, ...], components: int) -> None:
        shape = size if components == 1 else (*size, components)
        if tuple(self.array.shape) != shape:
            raise InputError(f"`{self.name}` has the shape {tuple(self.array.shape)}, and needs {shape}")

    def write(self, box: tuple[slice, ...], values: NDArray[np.float32]) -> None:
        self.array[box] = values

    def read(self, box: tuple[slice, ...]) -> NDArray[np.float32] | None:
        can_read = hasattr(self.array, "__getitem__")
        return read_box(self.array, box, np.dtype(np.float32), self.name) if can_read else None


def is_array(destination: Destination) -> bool:
    return not (destination is None or isinstance(destination, bool) or is_path(destination))


def refuse_overwriting(outputs: dict[str, Destination], inputs: Inputs, others: dict[str, Any]) -> None:
    """The library sees only the addresses of plain arrays, and not what lazy or mapped ones stand for."""
    taken = {name: voxels.array for name, voxels in inputs.voxels.items()} | others
    for name, array in outputs.items():
        if not is_array(array):
            continue
        for other, held in taken.items():
            if _is_same_storage(array, held):
                raise InputError(f"`{name}` shares its memory with `{other}`, and would overwrite it. Give it its own")
        file = file_behind(array) if isinstance(array, np.ndarray) else None
        if file and any(
            os.path.exists(path) and os.path.samefile(file, path) for path in inputs.paths + inputs.files()
        ):
            raise InputError(f"`{name}` is mapped from {file}, which is an input. Give it a file of its own")
        taken[name] = array


def _is_same_storage(array: Any, other: Any) -> bool:
    if isinstance(array, np.ndarray) and isinstance(other, np.ndarray):
        return bool(np.shares_memory(array, other))
    if array is other:
        return True
    package = type(array).__module__.partition(".")[0]
    if type(array) is not type(other) or package not in ("h5py", "zarr"):
        return False
    # Each lookup gives a new handle for the same data set.
    is_one_file = file_behind(array) is not None and file_behind(array) == file_behind(other)
    return bool(array.name == other.name and (is_one_file or package == "zarr" and array.store is other.store))


def to_output(destination: Destination, name: str) -> object:
    if not is_array(destination):
        return destination
    if not isinstance(destination, np.ndarray) and hasattr(destination, "__dlpack_device__"):
        try:
            return _core.Output.buffer(destination)
        except TypeError as error:
            raise InputError(f"`{name}` cannot be written through DLPack") from error
    is_read_only = isinstance(destination, np.ndarray) and not destination.flags.writeable
    if is_read_only or not hasattr(destination, "shape") or not hasattr(destination, "__setitem__"):
        raise InputError(f"`{name}` must be True, False, a path, or an array that can be written by slices")
    if getattr(getattr(destination, "dtype", None), "kind", "f") != "f":
        raise InputError(f"`{name}` holds {destination.dtype}, and must hold floating-point numbers")
    is_plain = type(destination) is np.ndarray and destination.dtype == np.float32 and destination.flags.carray
    if is_plain and destination.ndim in (3, 4):
        return _core.Output.buffer(destination)
    return _core.Output.sink(SlicedSink(destination, name))
