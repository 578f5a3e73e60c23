"""Times each function of the Python package beside the computing time of its command, on the CPU.

python_tools_benchmark.py VOLMATCH [SIDE...]   for cubes of so many voxels a side
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import volmatch

import synthetic

REPEATS = 5


def command_seconds(program: str, words: str) -> float:
    run = subprocess.run([program, *words.split(), "--quiet", "--json", "-"], capture_output=True)
    seconds = json.loads(run.stdout)["seconds"]
    # A batch's frames overlap, so its own sum counts some moments twice.
    return float(seconds["total"] - seconds["start"] if "start" in seconds else seconds["compute"])


def call_seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def compare_times(program: str, side: int) -> None:
    fixed = (1000 * synthetic.smooth_noise((side,) * 3, 1.5, 0)).astype("f4", order="C")
    moving = np.roll(fixed, (1, 2), (0, 2))
    for name, voxels in ("fixed", fixed), ("moving", moving):
        synthetic.Volume(voxels.T).save(Path(f"{name}.nrrd"))
    field = np.moveaxis(np.sin(np.indices(fixed.shape, "f4") / 9), 0, -1)
    transform = volmatch.Transform(volmatch.Volume(field))
    transform.save("field.nrrd")
    image, points = volmatch.Volume(moving), np.random.default_rng(0).uniform(0, side - 1, (side**2, 3))
    np.savetxt("points.csv", points, delimiter=",", header="x,y,z", comments="")
    rigid = {"model": "rigid", "device": "cpu"}
    volmatch.Transform(np.eye(4)).warp(np.stack([fixed, moving])[..., None], like=image, spacing=1, out="series.nrrd")
    calls: dict[str, Callable[[], object]] = {
        "warp moving.nrrd field.nrrd -o out.nrrd": lambda: transform.warp(image),
        "warp moving.nrrd field.nrrd -o out.nrrd --interpolation cubic": lambda: transform.warp(
            image, interpolation="cubic"
        ),
        "points points.csv field.nrrd -o out.csv": lambda: transform.map_points(points),
        "strain field.nrrd -o out.nrrd": transform.strain,
        "strain field.nrrd -o out.nrrd --measure jacobian": lambda: transform.strain("jacobian"),
        "compose field.nrrd field.nrrd -o out.nrrd": lambda: volmatch.compose(transform, transform),
        "invert field.nrrd -o out.nrrd": lambda: volmatch.invert(transform),
        "compare fixed.nrrd moving.nrrd": lambda: volmatch.compare(fixed, moving),
        "fixed.nrrd moving.nrrd -o out.nrrd --model rigid --device cpu": lambda: volmatch.register(
            fixed, moving, **rigid
        ),
        "batch series.nrrd -o out --model rigid --device cpu --warped": lambda: volmatch.register_series(
            "series.nrrd", **rigid
        ).warped(),
    }
    for words, call in calls.items():
        command, own = np.min([(command_seconds(program, words), call_seconds(call)) for _ in range(REPEATS)], axis=0)
        print(f"{side:4}  {own / command:5.2f} times {1e3 * command:8.2f} ms  {words}", flush=True)


def main(program: str, *sides: str) -> None:
    program = os.path.abspath(program)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for side in sides or ("48", "160"):
            compare_times(program, int(side))


if __name__ == "__main__":
    main(*sys.argv[1:])
