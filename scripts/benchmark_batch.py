#!/usr/bin/env python3
"""Measures how well a batch overlaps its work, whether its memory stays flat, and that its fields are a single run's.

The volumes should be uncompressed, and single files. The fields go to the temporary folder, which TMPDIR chooses.
"""

import argparse
import csv
import filecmp
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def memory_of(process: int) -> dict[str, float]:
    """VmRSS and its peak, VmHWM, in MiB. Empty once the process is ending."""
    status = Path(f"/proc/{process}/status").read_text()
    return {name: int(size) / 1024 for name, size in re.findall(r"(VmRSS|VmHWM):\s+(\d+)", status)}


def run_batch(command: list[str | Path]) -> dict[int, dict[str, float]]:
    """The process's memory after each pair that left time to read it."""
    memory: dict[int, dict[str, float]] = {}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        for line in process.stderr or ():
            if not (done := re.match(r"\[(\d+)/", line)):
                print(line, end="", file=sys.stderr)
            elif sample := memory_of(process.pid):
                memory[int(done[1])] = sample
    if process.returncode != 0:
        sys.exit(f"the batch ended with status {process.returncode}")
    return memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("fixed", type=Path)
    parser.add_argument("moving", type=Path)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--pairs", type=int, default=100)
    parser.add_argument("--workers")
    arguments = parser.parse_args()
    volumes = arguments.fixed.resolve(), arguments.moving.resolve()
    device = "--device", arguments.device

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        single, results = folder / "single.nrrd", folder / "results"
        subprocess.run([arguments.program, *volumes, "-o", single, "--quiet", *device], check=True)
        names = [f"pair{number}" for number in range(1, arguments.pairs + 1)]
        with (folder / "pairs.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("name", "fixed", "moving"), *((name, *volumes) for name in names)])

        start = time.perf_counter()
        options = (
            "-o",
            results,
            "--json",
            folder / "batch.json",
            *(["--workers", arguments.workers] if arguments.workers else []),
        )
        memory = run_batch([arguments.program, "batch", folder / "pairs.csv", *options, *device])
        wall = time.perf_counter() - start

        summary = json.loads((folder / "batch.json").read_text())
        records = [json.loads((results / name / "result.json").read_text()) for name in names]
        equal = sum(filecmp.cmp(single, results / name / "field.nrrd", shallow=False) for name in names)

    seconds = summary["seconds"]
    bound = max(seconds["compute"], seconds["read"] + seconds["write"]) / len(summary["workers"])
    print(f"workers      {', '.join(summary['workers'])} ({records[0]['device_name']})")
    print(
        f"sums         compute {seconds['compute']:.2f} s, read {seconds['read']:.2f} s, write {seconds['write']:.2f} s"
    )
    print(f"wall         {wall:.2f} s, of which {seconds['start']:.2f} s before the first pair")
    print(f"ratio        {wall / bound:.2f} of the larger of compute and file time, for each worker")
    early, late = min(10, max(memory)), max(memory)
    for pair in early, late:
        host, working = memory[pair], records[pair - 1]["working_memory_bytes"] / 2**20
        print(f"pair {pair:<8}host {host['VmRSS']:.0f} MiB, peak {host['VmHWM']:.0f} MiB, working {working:.0f} MiB")
    print(f"peak growth  {100 * (memory[late]['VmHWM'] / memory[early]['VmHWM'] - 1):.1f}%")
    print(f"same bytes   {equal} of {len(names)} fields")
    sys.exit(equal != len(names))


if __name__ == "__main__":
    main()
