"""Fast deformable registration of 3D volumes, on an NVIDIA GPU or on the CPU."""

from ._calls import match, register, release_memory
from ._core import version as __version__
from ._errors import DeviceError, Error, InputError, OutputError
from ._inputs import Volume
from ._result import Result

__all__ = [
    "DeviceError",
    "Error",
    "InputError",
    "OutputError",
    "Result",
    "Volume",
    "__version__",
    "match",
    "register",
    "release_memory",
]
