"""Bad input raises an exception that names the cause, and the interpreter goes on."""

import logging
import os
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
import volmatch
from conftest import Sliced, Tensor, sample, save


class Short(Sliced):
    def __getitem__(self, box):
        return self.array[box][1:]


@pytest.mark.parametrize(
    ("volume", "words"),
    [
        (None, "NoneType"),
        ([[[1]]], "list"),
        ("absent.nrrd", "absent.nrrd"),
        (os.fsdecode(b"\xff.nrrd"), "no such file"),
        ("", "empty"),
        ("a\0b.nrrd", "file name"),
        (np.zeros((8, 8)), "three axes"),
        (np.zeros((8, 8, 8, 2)), "three axes"),
        (np.zeros((8, 0, 8)), "8 x 0 x 8"),
        (np.broadcast_to(np.uint8(0), (2, 2, 2**33)), "65535"),
        (np.zeros((8, 8, 8), complex), "complex"),
        (np.zeros((8, 8, 8), object), "object"),
        (np.zeros((8, 8, 8), "U1"), "real numbers"),
        (Tensor(np.zeros((8, 8, 8), ">f4")), "DLPack"),
        (Short(np.zeros((8, 8, 8))), "for a slice of shape"),
        (sitk.Image(8, 8, sitk.sitkUInt8), "three axes"),
        (sitk.Image([8, 8], sitk.sitkVectorUInt8, 3), "2D image"),
        (sitk.Image([8, 8, 8], sitk.sitkVectorFloat32, 3), "choose one with `channel`"),
        (volmatch.Volume(np.zeros((8, 8, 8)), spacing=(1, 0, 1)), "spacing"),
        (volmatch.Volume(np.zeros((8, 8, 8)), origin=(0, np.nan, 0)), "finite"),
        (volmatch.Volume(np.zeros((8, 8, 8)), direction=np.ones((3, 3))), "in one plane"),
        (volmatch.Volume(np.zeros((8, 8, 8)), axes="zyy"), "`axes`"),
        (sample("follow_up_ct")[0], "give `spacing`"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_bad_volumes(pair, result, volume, words):
    for call in volmatch.register, volmatch.match, lambda volume, _: result.warp(volume):
        with pytest.raises(volmatch.InputError, match=words):
            call(volume, pair[1])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("spacing", (1, 1)),
        ("spacing", (1, -1, 1)),
        ("spacing", np.nan),
        ("spacing", "1"),
        ("model", "elastic"),
        ("model", 2),
        ("initial", np.eye(3)),
        ("initial", np.diag([-1, 1, 1, 1])),
        ("initial", np.full((4, 4), np.nan)),
        ("initial", np.zeros((14, 16, 18, 3))),
        ("max_shift", -1),
        ("smoothness", 0),
        ("smoothness", np.nan),
        ("step", 0),
        ("step", 1.5),
        ("step", 10**30),
        ("template", 0),
        ("search", 21),
        ("search", (1, 2, 3, 4)),
        ("region", "0:9"),
        ("region", ((0, 9), (0, 9), (0, 99))),
        ("region", ((0, 9), (9, 0), (0, 9))),
        ("region", np.s_[:9, :9, 40:]),
        ("region", np.s_[:9, :9, :9:2]),
        ("fixed_mask", 3),
        ("out", np.empty((3, 3, 3, 3), "f4")),
        ("out", np.empty((28, 32, 36, 3), "i4")),
        ("out", np.broadcast_to(np.float32(0), (28, 32, 36, 3))),
        ("out", Tensor(np.empty((28, 32, 36, 2), "f4"))),
        ("out", 3),
        ("uncertainty", np.empty((28, 32, 36, 3), "f4")),
        ("frame", -1),
        ("device", "tpu"),
        ("memory", "lots"),
        ("threads", 0),
        ("max_launch_ms", 0),
        ("progress", True),
    ],
)
def test_bad_options(pair, name, value):
    with pytest.raises(volmatch.InputError, match=f"`{name}`") as refusal:
        volmatch.register(*pair, **{name: value})
    assert isinstance(refusal.value, ValueError) and "--" not in str(refusal.value)


def test_bad_uses_of_a_result(pair):
    result = volmatch.register(*pair)
    for points in [1, 2], [[1, 2, np.inf]], "here", None:
        with pytest.raises(volmatch.InputError, match="point"):
            result.map_points(points)
    with pytest.raises(volmatch.InputError, match="`background`"):
        result.warp(pair[1], background=-1000)
    for name in "field.png", None:
        with pytest.raises(volmatch.InputError):
            result.save(name)
    result.field[3, 2, 1] = np.nan
    with pytest.raises(volmatch.InputError, match="1, 2, 3 is NaN"):
        result.warp(pair[1])


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (np.diag([0, 1, 1, 1]), "flattens"),
        ([1, 2], "4 x 4"),
        ("field.nrrd", "load_transform"),
        (np.zeros((8, 8, 8)), "not a displacement field"),
    ],
)
def test_what_is_no_transform(given, words):
    with pytest.raises(volmatch.InputError, match=words):
        volmatch.Transform(given)


def test_outputs_and_devices_have_errors_of_their_own(pair, result):
    with pytest.raises(volmatch.OutputError, match="no/field.nrrd"):
        result.save("no/field.nrrd")
    with pytest.raises(volmatch.DeviceError, match="`device` cuda:999"):
        volmatch.register(*pair, device="cuda:999")
    with pytest.raises(volmatch.DeviceError, match="`memory`"):
        volmatch.register(*pair, memory=1000)
    huge = np.broadcast_to(np.uint8(0), (60000, 60000, 60000))
    with pytest.raises(volmatch.DeviceError, match="host memory"):
        volmatch.register(huge, huge)
    assert not list(Path().iterdir())


def test_the_callers_own_exceptions_pass(pair, result):
    def fail(*_):
        raise ZeroDivisionError

    broken = type("Broken", (Sliced,), {"__getitem__": fail, "__setitem__": fail})
    for keywords in {"progress": fail}, {"fixed_mask": broken(pair[0])}, {"out": broken(result.field)}:
        with pytest.raises(ZeroDivisionError):
            volmatch.register(*pair, **keywords)


def test_what_had_to_be_assumed_is_logged(pair, caplog):
    with caplog.at_level(logging.INFO, "volmatch"):
        volmatch.match(save("fixed.nrrd", pair[0]), save("moving.nrrd", pair[1]), search=1, spacing=2)
    assert "fixed.nrrd: `spacing` replaces its spacing" in caplog.text
