"""Fixtures for the tests of the Python package. VOLMATCH names the program that it is compared with."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import volmatch

import synthetic

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("VOLMATCH", str(ROOT / "build" / "volmatch"))
DEVICE = os.environ.get("VOLMATCH_DEVICE", "cpu")


def load(file):
    """As [z, y, x], with any components last."""
    return synthetic.Volume.load(Path(file)).data.swapaxes(0, 2).copy()


def save(file, voxels, spacing=(1, 1, 1)):
    return synthetic.Volume(voxels.swapaxes(0, 2), np.diag(spacing)).save(Path(file))


def command(*arguments):
    """Runs the program, and returns its summary."""
    has_device = arguments[0] not in ("info", "warp", "points", "compose", "invert", "strain", "compare")
    device = ["--device", DEVICE] if has_device and "--device" not in arguments else []
    return json.loads(subprocess.check_output([PROGRAM, *map(str, arguments), *device, "--quiet", "--json", "-"]))


def sample(name):
    return ROOT / "data" / name / "fixed.nrrd", ROOT / "data" / name / "moving.nrrd"


def assert_same_bytes(found, expected):
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    assert found.tobytes() == expected.tobytes()


class Sliced:
    """The least that a lazy array must offer. It notes the boxes that it is asked for."""

    def __init__(self, array):
        self.array, self.shape, self.dtype, self.boxes = array, array.shape, array.dtype, []

    def __getitem__(self, box):
        self.boxes.append(box)
        return self.array[box]


class Tensor:
    """Speaks only DLPack, as a tensor of another framework does."""

    def __init__(self, array):
        self.array, self.shape = array, array.shape

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session", autouse=True)
def started_device(pair):
    """Once a GPU has been started, `auto` takes it also for small pairs."""
    volmatch.register(*pair, device=DEVICE)


@pytest.fixture(scope="session")
def pair():
    """A corner of a sample, with values that every voxel type holds."""
    volumes = [load(file)[8:36, 8:40, 8:44].astype(float) for file in sample("micro_ct")]
    low, high = min(map(np.min, volumes)), max(map(np.max, volumes))
    return [((volume - low) / (high - low) * 127).astype("u1") for volume in volumes]


@pytest.fixture(scope="session")
def result(pair):
    found = volmatch.register(*pair)
    assert found.matched
    return found
