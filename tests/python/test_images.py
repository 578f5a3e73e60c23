"""An image of another package means what its file means, and comes back in its own kind."""

import subprocess
import sys
from importlib.util import find_spec

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
import volmatch
from conftest import assert_same_bytes, command, load

# Its numbers are exact in a NIfTI header's floats.
AFFINE = np.array([[0, 0.75, 0, -10], [0, 0, -1, 20], [0.5, 0, 0, 5], [0, 0, 0, 1]])
QUICK = {"model": "rigid"}


def nifti(voxels, name, affine=AFFINE):
    """`voxels` is [z, y, x], or has frames first."""
    image = nibabel.Nifti1Image(voxels.T, affine)
    if voxels.ndim == 4:
        image.header.set_zooms((*image.header.get_zooms()[:3], 2.5))
        image.header.set_xyzt_units("mm", "sec")
    nibabel.save(image, name)
    return name


def itk_kind():
    itk = pytest.importorskip("itk")

    def read(name):
        image = sitk.ReadImage(name)
        own = itk.image_from_array(sitk.GetArrayFromImage(image))
        own.SetSpacing(image.GetSpacing())
        own.SetOrigin(image.GetOrigin())
        own.SetDirection(itk.matrix_from_array(np.reshape(image.GetDirection(), (image.GetDimension(), -1))))
        return own

    return read


READERS = {
    "nibabel": lambda: nibabel.load,
    "SimpleITK": lambda: sitk.ReadImage,
    "itk": itk_kind,
    "ants": lambda: pytest.importorskip("ants").image_read,
}


@pytest.mark.parametrize("kind", READERS)
def test_frames_and_masks_give_the_bytes_of_their_files(pair, kind):
    read = READERS[kind]()
    fixed, series = nifti(pair[0].astype("f4"), "fixed.nii"), nifti(np.stack(pair).astype("f4"), "series.nii")
    mask = nifti((pair[0] > 20).astype("f4"), "mask.nii")
    command(fixed, series, "--frame", 1, "--fixed-mask", mask, "-o", "field.nrrd", "--warped", "one.nii")
    result = volmatch.register(read(fixed), read(series), frame=1, fixed_mask=read(mask))
    assert_same_bytes(result.field, load("field.nrrd"))

    command("warp", series, "field.nrrd", "-o", "all.nii")
    for frame, expected in (None, "one.nii"), ("all", "all.nii"):
        image = result.warp_image(read(series), frame=frame)
        assert type(image) is type(read(expected))
        (own,), (right,) = (volmatch.info(each)["files"] for each in (image, expected))
        assert all(own[key] == right[key] for key in ("frames", "frame_seconds", "type", "origin", "directions"))
        assert volmatch.compare(image, expected)["status"] == 0


def test_a_warped_image_has_the_fixed_geometry_and_its_channels(pair):
    fixed = nifti(pair[0][2:, :, 4:], "fixed.nii", AFFINE + np.outer([0, -2, 2, 0], [0, 0, 0, 1]))
    result = volmatch.register(fixed, nifti(pair[1], "moving.nii"), **QUICK)
    expected = result.warp("moving.nii")
    image = result.warp_image(nibabel.load("moving.nii"))
    assert np.array_equal(image.affine, nibabel.load(fixed).affine) and np.array_equal(image.dataobj, expected.T)
    with pytest.raises(volmatch.InputError, match="Give an image"):
        volmatch.register(*map(nibabel.load, (fixed, "moving.nii")), **QUICK).warp(pair[1].T.copy())
    colours = result.warp_image(sitk.Compose([sitk.ReadImage("moving.nii")] * 2))
    assert colours.GetOrigin() == sitk.ReadImage(fixed).GetOrigin()
    assert np.array_equal(sitk.GetArrayFromImage(colours), np.stack([expected] * 2, -1))
    volume = result.warp_image("moving.nii")
    assert volume.origin == result.origin and np.array_equal(volume, expected)


def no_forms(image):
    image.header["sform_code"] = 0


def only_a_qform(image):
    image.header.set_qform(AFFINE, 1)
    no_forms(image)


def scaled_in_microns(image):
    image.header.set_xyzt_units("micron")
    image.header.set_slope_inter(0.3, -7)


@pytest.mark.parametrize("edit", [no_forms, only_a_qform, scaled_in_microns])
@pytest.mark.parametrize("order", "<>")
def test_a_nifti_header_is_read_as_in_its_file(pair, edit, order):
    header = nibabel.Nifti1Header(endianness=order)
    header.set_data_dtype("i2")
    image = nibabel.Nifti1Image(pair[1].T.astype("i2"), None, header)
    image.header.set_sform(AFFINE)
    edit(image)
    nibabel.save(image, "image.nii")
    loaded = nibabel.load("image.nii")
    (own,), (right,) = (volmatch.info(each)["files"] for each in (loaded, "image.nii"))
    assert {key for key in own if own[key] != right[key]} == {"file", "file_format"}
    assert volmatch.compare(loaded, "image.nii")["status"] == 0
    lazy = volmatch.Volume(loaded.dataobj, own["spacing"], own["origin"], np.transpose(own["directions"]), "xyz")
    assert volmatch.compare(lazy, "image.nii")["status"] == 0


def test_a_nifti_field_has_the_axes_that_its_intent_says(result):
    image = nibabel.Nifti1Image(np.moveaxis(result.field, 3, 0).T[:, :, :, None], AFFINE)
    image.header.set_intent("displacement vector")
    nibabel.save(image, "field.nii")
    assert_same_bytes(volmatch.Transform(image).field, volmatch.load_transform("field.nii").field)
    assert np.array_equal(volmatch.Transform(image).field, result.field * [-1, -1, 1])


def test_an_array_whose_order_is_unclear_is_refused(pair):
    images = [
        nibabel.load(nifti(volume[:, :28, :28], name)) for volume, name in zip(pair, ("f.nii", "m.nii"), strict=True)
    ]
    result, own = volmatch.register(*images, **QUICK), images[1].get_fdata()
    for call in (
        lambda: result.warp(own),
        lambda: volmatch.compose(result).warp(own),
        lambda: result.strain(mask=own > 0),
        lambda: volmatch.register(*images, moving_mask=own > 0),
        lambda: volmatch.compare(images[1], own),
    ):
        with pytest.raises(volmatch.InputError, match=r"\[x, y, z\]. Give an image"):
            call()
    assert_same_bytes(result.warp(own.T), result.warp(nibabel.Nifti1Image(own, images[1].affine)))


@pytest.mark.parametrize("package", ["SimpleITK", "itk", "h5py", "vtk", "torch"])
def test_it_imports_beside_another_package_in_either_order(pair, package):
    if find_spec(package) is None:
        pytest.skip(f"there is no {package}")
    nifti(pair[0], "image.nii")
    for first, second in ("volmatch", package), (package, "volmatch"):
        script = f"import {first}, {second}; assert volmatch.compare('image.nii', 'image.nii')['status'] == 0"
        subprocess.run([sys.executable, "-c", script], check=True)
