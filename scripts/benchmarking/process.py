"""Measures whole processes."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path


class Failure(Exception):
    """A command did not end with status 0."""


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    host_mib: float
    output: str

    def working_mib(self) -> float | None:
        """For a run of volmatch with `--json -`."""
        size = json.loads(self.output).get("working_memory_bytes")
        return size / 2**20 if size else None


def measure(*command: object, folder: Path | None = None) -> Run:
    words = [str(word) for word in command]
    launcher = [sys.executable, "-I", "-S", str(Path(__file__).with_name("launcher.py"))]
    done = subprocess.run([*launcher, *words], cwd=folder, capture_output=True, text=True)
    if done.returncode != 0:
        raise Failure(f"{' '.join(words)} ended with status {done.returncode}: {done.stderr.strip()}")
    output, _, figures = done.stdout.rstrip().rpartition("\n")
    seconds, cpu_seconds, host_mib = map(float, figures.split())
    return Run(seconds, cpu_seconds, host_mib, output)


def median_run(runs: int, *command: object) -> Run:
    """Each run is in an empty folder, so that it has no output to replace, and a batch nothing to skip."""

    def once() -> Run:
        with tempfile.TemporaryDirectory() as folder:
            return measure(*command, folder=Path(folder))

    return sorted((once() for _ in range(runs)), key=lambda run: run.seconds)[runs // 2]


def show(*command: object) -> None:
    """Runs a command that prints its own figures."""
    subprocess.run([str(word) for word in command], check=True)
