"""Fast deformable registration of 3D volumes, on an NVIDIA GPU or on the CPU."""

from ._calls import match, register, release_memory
from ._core import version as __version__
from ._errors import DeviceError, Error, InputError, OutputError
from ._images import Volume
from ._result import Result
from ._series import Series, register_series
from ._template import Template, template
from ._tools import compare, compose, info, invert, load_transform
from ._transform import Transform

__all__ = [
    "DeviceError",
    "Error",
    "InputError",
    "OutputError",
    "Result",
    "Series",
    "Template",
    "Transform",
    "Volume",
    "__version__",
    "compare",
    "compose",
    "info",
    "invert",
    "load_transform",
    "match",
    "register",
    "register_series",
    "release_memory",
    "template",
]
