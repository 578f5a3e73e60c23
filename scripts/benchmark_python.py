#!/usr/bin/env python3
"""Times each function of the Python package beside the computing time that its command reports.

The package must be importable. The files go to the temporary folder, which TMPDIR chooses.
"""

import argparse
import json
import logging
import statistics
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import volmatch

from moving_head import MovingHead
from synthetic import Volume, deformed, grains, linear_map, rotation, with_waves

RUNS = 5


def command_seconds(program: Path, words: str, folder: Path) -> float:
    done = subprocess.run([program, *words.split(), "--json", "-", "--quiet"], cwd=folder, capture_output=True)
    return float(json.loads(done.stdout)["seconds"]["compute"])


def jobs_in(folder: Path, side: int, device: str) -> dict[str, tuple[str, Callable[[], object]]]:
    """Writes the inputs. For each function, the words of its command and the call. {run} numbers the runs."""
    source = Volume(grains((side, side, side), 1).astype("f4"))
    mapping = with_waves(linear_map(rotation((1, 2, 3), 2), source.centre(), (1, -2, 0.5)), 1, 50)
    other = deformed(source, source, mapping)[0]
    other.with_data(other.data.astype("f4")).save(folder / "fixed.nrrd")
    source.save(folder / "moving.nrrd")
    fixed, moving = (np.ascontiguousarray(volume.data.T, "f4") for volume in (other, source))
    result = volmatch.register(fixed, moving, device=device)
    result.save(folder / "field.nrrd")
    points = np.random.default_rng(1).uniform(0, side - 1, (side**3 // 40, 3))
    np.savetxt(folder / "points.csv", points, delimiter=",", header="x,y,z", comments="")
    series = MovingHead((side // 2, side // 2, side // 3), 8).save(folder / "series.nrrd")
    on = f"--device {device}"
    return {
        "register": (
            f"fixed.nrrd moving.nrrd -o out.nrrd {on}",
            lambda: volmatch.register(fixed, moving, device=device),
        ),
        "match": (
            f"match fixed.nrrd moving.nrrd -o out.nrrd --step 4 {on}",
            lambda: volmatch.match(fixed, moving, step=4, device=device),
        ),
        "warp": ("warp moving.nrrd field.nrrd -o out.nrrd", lambda: result.warp(moving)),
        "strain": ("strain field.nrrd -o out.nrrd", lambda: result.strain()),
        "invert": ("invert field.nrrd -o out.nrrd", lambda: volmatch.invert(result)),
        "compose": (
            "compose field.nrrd field.nrrd -o out.nrrd",
            lambda: volmatch.compose(result, result),
        ),
        "compare": ("compare fixed.nrrd moving.nrrd", lambda: volmatch.compare(fixed, moving)),
        "map_points": ("points points.csv field.nrrd -o out.csv", lambda: result.map_points(points)),
        "register_series": (
            f"batch series.nrrd -o run{{run}} --model rigid --workers 1 {on}",
            lambda: volmatch.register_series(series, model="rigid", workers=1, device=device),
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--sides", type=int, nargs="+", default=[48, 160])
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    logging.getLogger("volmatch").setLevel(logging.ERROR)
    for side in arguments.sides:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for function, (words, call) in jobs_in(folder, side, arguments.device).items():
                runs = [command_seconds(arguments.program.resolve(), words.format(run=n), folder) for n in range(RUNS)]
                command = statistics.median(runs)
                own = statistics.median(timeit.repeat(call, number=1, repeat=RUNS))
                print(
                    f"{side}³ {function:16}{1000 * own:9.2f} ms, command {1000 * command:9.2f} ms, {own / command:.2f}"
                )


if __name__ == "__main__":
    main()
