"""The mean shape and appearance of a population."""

import inspect
import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from . import _core
from ._calls import register, registration_keywords
from ._errors import InputError
from ._images import Volume, to_volume
from ._inputs import FileName, Inputs, VolumeLike, channels_last, is_path, one_volume
from ._result import Result
from ._transform import XyzEnds
from ._voxels import Voxels


@dataclass(frozen=True, eq=False, repr=False)
class Template:
    image: Volume
    results: list[Result]
    """One for each volume, in their order, unless they went to a folder. Each leads from the template to that volume.

    That of a volume which was left out has not `matched`, and moves nothing.
    """
    summary: dict[str, Any]
    """What the --json of `volmatch template` holds."""

    def __repr__(self) -> str:
        volumes = self.summary["volumes"]
        return f"<volmatch.Template: {volumes - len(self.summary['left_out'])} of {volumes} volumes are used>"


def template(
    volumes: Iterable[VolumeLike],
    *,
    out: FileName | None = None,
    warped: bool = False,
    inverse: bool = False,
    report: bool = False,
    workers: int | None = None,
    **options: Any,
) -> Template:
    """`volmatch template`. With the folder `out` it writes the command's files, and holds no field in memory.

    `options` are those of `register`, but for the start, the region, masks, guidance and outputs.
    """
    inspect.signature(register).bind(None, None, **options)
    if is_path(volumes):
        raise InputError("`volumes` must be a list of volumes, and not one path")
    inputs = Inputs()
    axes_of = one_volume if options.get("channel") is None else channels_last
    lent = [inputs.add(volume, f"volumes[{index}]", axes_of) for index, volume in enumerate(volumes)]
    own = {"folder": out, "with_warped": warped, "with_inverse": inverse, "with_report": report, "workers": workers}
    found, image, summary = _core.template(lent, registration_keywords(options | own, inputs, XyzEnds(None, None)))
    results = [Result(each, XyzEnds(None, inputs.xyz_shape(f"volumes[{index}]"))) for index, each in enumerate(found)]
    return Template(to_volume(Voxels(*image)), results, json.loads(summary))
