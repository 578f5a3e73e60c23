"""Arrays of PyTorch and CuPy, which may lie on a GPU. Neither is imported: whoever has such an array has done that."""

import sys
from collections.abc import Sequence
from typing import Any

# DLPack's numbers for a CUDA device's own and managed memory.
GPU_KINDS = (2, 13)


def is_instance(value: object, module: str, name: str) -> bool:
    kind = getattr(sys.modules.get(module), name, None)
    return kind is not None and isinstance(value, kind)


def is_on_gpu(array: Any) -> bool:
    return hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] in GPU_KINDS


def can_stay_on_gpu(array: Any) -> bool:
    """Whether it is on a GPU, and of a kind that this module can make more of."""
    return (is_instance(array, "torch", "Tensor") or is_instance(array, "cupy", "ndarray")) and is_on_gpu(array)


def packed(array: Any) -> Any:
    return array.contiguous() if is_instance(array, "torch", "Tensor") else sys.modules["cupy"].ascontiguousarray(array)


def beside(specimen: Any, array: Any) -> Any:
    """The array as one of the specimen's kind, on its device, if that is PyTorch's or CuPy's."""
    if is_instance(specimen, "torch", "Tensor"):
        return sys.modules["torch"].as_tensor(array, device=specimen.device)
    if is_instance(specimen, "cupy", "ndarray"):
        with specimen.device:
            return sys.modules["cupy"].asarray(array)
    return array


def empty_beside(specimen: Any, shape: Sequence[int] = (0,), dtype: str = "float32") -> Any:
    """None unless the specimen is PyTorch's or CuPy's."""
    if is_instance(specimen, "torch", "Tensor"):
        return specimen.new_empty(tuple(shape), dtype=getattr(sys.modules["torch"], dtype))
    if is_instance(specimen, "cupy", "ndarray"):
        with specimen.device:
            return sys.modules["cupy"].empty(tuple(shape), dtype)
    return None


class RoomOnGpu:
    """Lets the library put a result beside `specimen`, if that is on a GPU."""

    def __init__(self, specimen: Any) -> None:
        self.specimen = specimen if can_stay_on_gpu(specimen) else None
        self.array: Any = None

    def keywords(self) -> dict[str, Any]:
        return {} if self.specimen is None else {"allocate_on_gpu": self._allocate}

    def result(self, on_host: Any) -> Any:
        """What the library made there, or else what it returned on the host, moved there."""
        return self.array if on_host is None else beside(self.specimen, on_host)

    def _allocate(self, shape: Sequence[int], dtype: str) -> Any:
        self.array = empty_beside(self.specimen, shape, dtype)
        return self.array
