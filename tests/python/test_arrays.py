"""Arrays of any layout, type and library, as inputs and as outputs."""

import ctypes
import gc
import os
from pathlib import Path

import dask.array
import h5py
import numpy as np
import pytest
import volmatch
import zarr
from conftest import Sliced, Tensor, assert_same_bytes, command, load


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def misaligned(array):
    records = np.zeros(array.shape, [("flag", "u1"), ("value", "u2")])
    records["value"] = array
    return records["value"]


def in_hdf5(array):
    return h5py.File(f"{id(array)}.h5", "w").create_dataset("volume", data=array.astype(">i2"), chunks=(8, 8, 8))


FORMS = {
    "fortran": np.asfortranarray,
    "negative strides": lambda array: np.flip(np.flip(array).copy()),
    "gaps": lambda array: np.repeat(array, 2, axis=2)[:, :, ::2],
    "read-only": read_only,
    "misaligned": misaligned,
    "dlpack": lambda array: Tensor(np.asfortranarray(array)),
    "dlpack float16": lambda array: Tensor(array.astype("f2")),
    "sliced": Sliced,
    "zarr": lambda array: zarr.array(array, chunks=(16, 16, 16)),
    "dask": lambda array: dask.array.from_array(array, chunks=16),
    "h5py": in_hdf5,
} | {code: lambda array, code=code: array.astype(code) for code in "i1 u2 i2 u4 i4 u8 i8 f2 f4 f8 g >u2 >f4".split()}


@pytest.mark.parametrize("form", FORMS)
def test_any_form_gives_the_same_field(pair, result, form):
    fixed, moving = map(FORMS[form], pair)
    assert_same_bytes(volmatch.register(fixed, moving).field, result.field)
    np.testing.assert_allclose(result.warp(moving), result.warp(pair[1].astype("f4")), atol=0.5)


def test_booleans_count_as_0_and_1(pair):
    solid = [volume > 64 for volume in pair]
    assert_same_bytes(
        volmatch.match(*solid, search=3), volmatch.match(*(mask.astype("u1") for mask in solid), search=3)
    )


def test_masked_voxels_are_missing(pair):
    masked = np.ma.masked_array(pair[0], np.broadcast_to(np.arange(36) < 9, pair[0].shape))
    expected = volmatch.register(masked.astype("f4").filled(np.nan), pair[1])
    assert_same_bytes(volmatch.register(masked, pair[1]).field, expected.field)


def test_each_array_may_have_its_own_geometry(pair):
    fixed = volmatch.Volume(pair[0], spacing=2)
    result = volmatch.register(fixed, volmatch.Volume(pair[1][:, :, ::-1], 2, (70, 0, 0), np.diag([-1, 1, 1])))
    expected = volmatch.register(*pair, spacing=2)
    assert result.spacing == (2, 2, 2) and np.abs(result.field - expected.field).mean() < 0.1


OUTPUTS = {
    "numpy": lambda shape: np.empty(shape, "f4"),
    "fortran": lambda shape: np.empty(shape, "f4", order="F"),
    "zarr": lambda shape: zarr.open("field.zarr", mode="w", shape=shape, dtype="f4", chunks=(16, 16, 16, 3)),
    "h5py": lambda shape: h5py.File("field.h5", "w").create_dataset("field", shape, "f4"),
    "dlpack": lambda shape: Tensor(np.empty(shape, "f4")),
}


@pytest.mark.parametrize("kind", OUTPUTS)
def test_the_field_goes_to_out_and_is_applied_from_there(pair, result, kind):
    out = OUTPUTS[kind](result.field.shape)
    own = volmatch.register(*pair, out=out)
    assert own.field is out
    assert_same_bytes(out.array if kind == "dlpack" else out[:], result.field)
    assert_same_bytes(own.warp(pair[1]), result.warp(pair[1]))
    assert own.summary["displacement"] == result.summary["displacement"]


def test_a_region_of_zarr_arrays_beyond_memory(pair):
    small, huge = ([zarr.zeros((side,) * 3, chunks=32, dtype="u1") for _ in pair] for side in (128, 8000))
    for array, voxels in zip(small + huge, pair + pair, strict=True):
        array[:28, :32, :36] = voxels
    region = np.s_[:28, :32, :36]
    expected = volmatch.register(small[0][:], small[1][:], region=region)
    lazy, out = [Sliced(array) for array in huge], zarr.zeros((28, 32, 36, 3), chunks=16, dtype="f4")
    result = volmatch.register(*lazy, region=region, out=out)
    assert result.matched
    assert_same_bytes(out[:], expected.field)
    assert_same_bytes(result.warp(lazy[1]), expected.warp(small[1][:]))
    assert max(axis.stop for array in lazy for box in array.boxes for axis in box) <= 128


def test_an_hdf5_file_beside_one_of_h5py(pair, result):
    with h5py.File("fixed.h5", "w") as file:
        file["scan"] = pair[0]
    assert_same_bytes(volmatch.register("fixed.h5:/scan", in_hdf5(pair[1])).field, result.field)


@pytest.mark.parametrize("mode", ["r", "r+"])
def test_an_hdf5_file_that_h5py_has_open(pair, result, mode):
    with h5py.File("pair.h5", "w") as file:
        file["fixed"], file["moving"] = pair
    with h5py.File("pair.h5", mode) as file:
        assert_same_bytes(volmatch.register("pair.h5:/fixed", file["moving"]).field, result.field)
        assert_same_bytes(file["fixed"][:], pair[0])


def test_a_call_that_fails_leaves_a_streamed_file_as_it_was(pair):
    def fail_once_it_is_begun(_):
        assert len(os.listdir()) == 2
        raise ZeroDivisionError

    Path("field.nrrd").write_text("earlier")
    with pytest.raises(ZeroDivisionError):
        volmatch.register(
            *(np.tile(volume, (2, 2, 1)) for volume in pair),
            memory="16M",
            out="field.nrrd",
            progress=fail_once_it_is_begun,
        )
    assert os.listdir() == ["field.nrrd"] and Path("field.nrrd").read_text() == "earlier"


def test_outputs_to_a_file_to_an_array_and_to_nowhere(pair, result):
    confidence = np.zeros(pair[0].shape)
    own = volmatch.register(*pair, out="field.nrrd", confidence=confidence)
    assert_same_bytes(load("field.nrrd"), result.field)
    os.mkdir("elsewhere")
    os.chdir("elsewhere")
    assert_same_bytes(own.field, result.field)
    assert own.confidence is confidence and confidence.mean() > 0.5 and own.uncertainty is None
    rigid = volmatch.register(*pair, model="rigid", out=False)
    assert rigid.warp(pair[1]).shape == pair[0].shape
    with pytest.raises(volmatch.InputError, match="needs the field"):
        rigid.save("field.nrrd")


def test_a_field_outlives_its_result_and_its_inputs(pair, result):
    field = volmatch.register(pair[0].copy(), pair[1].copy()).field
    gc.collect()
    volmatch.register(pair[1], pair[0])
    assert_same_bytes(field, result.field)


class TensorOnGpu(Tensor):
    """Host memory that claims to be on GPU 0."""

    def __dlpack__(self, **_):
        capsule = self.array.__dlpack__()
        pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = pointer_in(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_int32.from_address(tensor + ctypes.sizeof(ctypes.c_void_p)).value = 2
        return capsule

    def __dlpack_device__(self):
        return 2, 0


def test_a_tensor_on_a_gpu_asks_for_that_gpu(pair, result):
    if len(command("info")["devices"]) > 1:
        pytest.skip("a real GPU would be asked for this memory")
    with pytest.raises(volmatch.DeviceError, match="cuda:0"):
        volmatch.register(TensorOnGpu(pair[0]), pair[1])
    with pytest.raises(volmatch.DeviceError, match="cuda:0"):
        volmatch.register(*pair, out=TensorOnGpu(np.empty_like(result.field)))
    with pytest.raises(volmatch.InputError, match="float32"):
        volmatch.register(TensorOnGpu(pair[0].astype("f2")), pair[1])
