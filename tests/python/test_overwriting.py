"""Nothing that a call reads is overwritten by it, and a result does not change when its file does."""

from pathlib import Path

import h5py
import nibabel
import numpy as np
import pytest
import volmatch
from conftest import Tensor, assert_same_bytes, save


def test_no_output_replaces_a_file_that_is_read(pair, result):
    files = save("fixed.nrrd", pair[0]), save("moving.nrrd", pair[1])
    result.save("field.nrrd")
    nibabel.save(nibabel.Nifti1Image(pair[1].T, np.diag([-1, -1, 1, 1])), "moving.nii")
    image, mapped = nibabel.load("moving.nii"), np.memmap("raw.nrrd", "u1", "w+", shape=pair[1].shape)
    before = {file: file.read_bytes() for file in Path().iterdir()}
    for call in (
        lambda: volmatch.register(*files, out="./moving.nrrd"),
        lambda: volmatch.register(*pair, initial="field.nrrd", out="field.nrrd"),
        lambda: volmatch.register(files[0], image, confidence="moving.nii"),
        lambda: result.warp("moving.nrrd", out="moving.nrrd"),
        lambda: result.warp(pair[1], like="fixed.nrrd", out="fixed.nrrd"),
        lambda: result.warp(image, out="moving.nii"),
        lambda: result.warp(mapped[::-1], out="raw.nrrd"),
        lambda: result.strain(mask="fixed.nrrd", out="fixed.nrrd"),
        lambda: volmatch.compose(result, "field.nrrd", out="field.nrrd"),
        lambda: volmatch.invert("field.nrrd", out="field.nrrd"),
    ):
        with pytest.raises(volmatch.InputError, match="would overwrite the input"):
            call()
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


def test_no_output_shares_memory_with_an_input_or_another_output(pair, result):
    fixed, room = pair[0].astype("f4"), np.empty(pair[0].shape, "f4")
    file = h5py.File("pair.h5", "w")
    file["fixed"] = fixed
    start = volmatch.register(*pair, out=np.empty_like(result.field))
    for first, keywords in (
        (fixed, {"confidence": fixed}),
        (fixed, {"confidence": fixed[::-1]}),
        (Tensor(fixed), {"confidence": Tensor(fixed)}),
        (np.ma.masked_array(fixed), {"uncertainty": fixed}),
        (file["fixed"], {"confidence": file["fixed"]}),
        (pair[0], {"fixed_mask": fixed, "confidence": fixed}),
        (fixed, {"confidence": room, "uncertainty": Tensor(room)}),
        (fixed, {"initial": start, "out": start.field}),
        (fixed, {"initial": start.field, "out": start.field}),
    ):
        with pytest.raises(volmatch.InputError, match="shares its memory"):
            volmatch.register(first, pair[1], **keywords)
    assert np.array_equal(fixed, pair[0]) and np.array_equal(file["fixed"], pair[0])
    assert_same_bytes(start.field, result.field)


def test_a_transform_keeps_its_field_when_the_file_or_the_array_changes(result):
    result.save("field.nrrd")
    field = result.field.copy()
    transforms = volmatch.load_transform("field.nrrd"), volmatch.Transform(field)
    volmatch.invert(result).save("field.nrrd")
    field[:] = 0
    for transform in transforms:
        assert_same_bytes(transform.field, result.field)


@pytest.mark.parametrize("name", ["field.nrrd", "field.zarr"])
def test_a_result_that_lives_in_its_file_guards_it_and_sees_it_change(pair, name):
    fixed, moving = (np.tile(volume, (2, 2, 1)) for volume in pair)
    options = {"out": name, "memory": "16M", "model": "translation"}
    first = volmatch.register(fixed, moving, **options)
    with pytest.raises(volmatch.InputError, match="would overwrite"):
        first.save(name)
    first.save("copy.nrrd")
    volmatch.register(moving, fixed, **options)
    with pytest.raises(volmatch.InputError, match="no longer holds this result's field"):
        first.save("copy.nrrd")
