"""Fixtures for the tests that run the program. VOLMATCH names it, and VOLMATCH_DEVICE the device (cpu)."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from synthetic import Volume

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("VOLMATCH", str(ROOT / "build" / "volmatch"))
DEVICE = os.environ.get("VOLMATCH_DEVICE", "cpu")
COMMANDS_WITHOUT_DEVICE = {"info", "warp", "points", "compose", "invert", "strain", "compare"}


class Runner:
    """Runs volmatch in a folder of the test's own."""

    def __init__(self, folder):
        self.folder = folder

    def command(self, *arguments):
        words = [str(argument) for argument in arguments]
        if words and words[0] not in COMMANDS_WITHOUT_DEVICE and "--device" not in words:
            words += ["--device", DEVICE]
        return [PROGRAM, *words]

    def __call__(self, *arguments, status=0, **options):
        result = subprocess.run(self.command(*arguments), cwd=self.folder, capture_output=True, text=True, **options)
        # None stands for either verdict.
        assert result.returncode in ((0, 6) if status is None else (status,)), result.stderr
        return result

    def json(self, *arguments, status=0):
        return json.loads(self(*arguments, "--json", "-", status=status).stdout)

    def save(self, name, volume):
        return volume.save(self.folder / name)

    def load(self, name):
        return Volume.load(self.folder / name)

    def field(self, fixed, moving, *options, command=(), status=0):
        """The field for two volumes. The run's JSON is left in `summary`."""
        files = self.save("fixed.nrrd", fixed), self.save("moving.nrrd", moving)
        self.summary = self.json(*command, *files, "-o", "field.nrrd", *options, status=status)
        return self.load("field.nrrd")


class Sample:
    def __init__(self, name):
        folder = ROOT / "data" / name
        self.files = folder / "fixed.nrrd", folder / "moving.nrrd"
        self.fixed, self.moving = map(Volume.load, self.files)
        self.truth = Volume.load(folder / "truth.nrrd")


@pytest.fixture
def volmatch(tmp_path):
    return Runner(tmp_path)


@pytest.fixture
def micro_ct():
    return Sample("micro_ct")


@pytest.fixture
def follow_up_ct():
    return Sample("follow_up_ct")


@pytest.fixture
def mr_to_ct():
    return Sample("mr_to_ct")


@pytest.fixture(scope="session")
def has_gpu():
    devices = json.loads(subprocess.check_output([PROGRAM, "info", "--json", "-"]))["devices"]
    return len(devices) > 1


@pytest.fixture
def gpu(has_gpu):
    if not has_gpu:
        assert "VOLMATCH_REQUIRE_GPU" not in os.environ
        pytest.skip("there is no GPU")


@pytest.fixture
def itk_apply():
    return os.environ.get("VOLMATCH_ITK_APPLY", str(Path(PROGRAM).with_name("itk_apply")))
