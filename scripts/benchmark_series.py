#!/usr/bin/env python3
"""Measures the motion correction of a series with known rigid motion: its error, its time and its memory.

The series and the results go to the temporary folder, which TMPDIR chooses.
"""

import argparse
import csv
import json
import tempfile
from pathlib import Path

import numpy as np

from benchmarking import process
from moving_head import MovingHead

POSE_COLUMNS = [f"{kind}_{axis}" for kind in ("rotation", "translation") for axis in "xyz"]


def measure(head: MovingHead, series: Path, program: str, options: list[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = program, "batch", series, "-o", folder, "--model", "rigid", "--json", folder / "batch.json", "--quiet"
        run = process.measure(*command, *options)
        with (folder / "summary.csv").open() as file:
            poses = np.array([[row[column] for column in POSE_COLUMNS] for row in csv.DictReader(file)], float)
        workers = json.loads((folder / "batch.json").read_text())["workers"]
    errors = [head.error(frame, pose) for frame, pose in enumerate(poses)]
    print(f"{len(poses)} frames, {series.stat().st_size / 2**20:.0f} MiB, on {', '.join(workers)}: {' '.join(options)}")
    print(f"  error   {np.mean(errors):.4f} voxel on average, {max(errors):.4f} at most, at the head's worst point")
    print(f"  time    {run.seconds:.2f} s in all, {run.cpu_seconds:.2f} s of CPU")
    print(f"  memory  {run.host_mib:.0f} MiB, {run.host_mib - series.stat().st_size / 2**20:.0f} MiB beyond the series")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to volmatch.", allow_abbrev=False)
    parser.add_argument("program")
    parser.add_argument("--frames", type=int, nargs="+", default=[30, 300])
    arguments, options = parser.parse_known_args()
    for frames in arguments.frames:
        with tempfile.TemporaryDirectory() as name:
            head = MovingHead((96, 96, 60), frames)
            series = head.save(Path(name) / "series.nrrd")
            measure(head, series, arguments.program, options)
            measure(head, series, arguments.program, [*options, "--warped"])


if __name__ == "__main__":
    main()
