"""The keywords that every function takes."""

from typing import Any

from ._inputs import Inputs

COMMON = {
    "spacing",
    "series",
    "frame",
    "channel",
    "compress",
    "zarr_version",
    "device",
    "memory",
    "threads",
    "max_launch_ms",
}


def common(options: dict[str, Any]) -> dict[str, Any]:
    """Checks the names in a function's `**options`."""
    if unknown := options.keys() - COMMON:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return options


def for_library(keywords: dict[str, Any], inputs: Inputs) -> dict[str, Any]:
    # str() also turns PyTorch's devices into their names.
    as_text = [name for name in ("device", "memory", "series", "zarr_version") if keywords.get(name) is not None]
    return keywords | {name: str(keywords[name]) for name in as_text} | {"other_inputs": inputs.files()}
