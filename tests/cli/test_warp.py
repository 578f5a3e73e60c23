import subprocess

import nibabel
import numpy as np
import pytest
import tifffile
from field_cases import field_of, grid, is_inside, save_in_microns, textured, wavy

from synthetic import Volume


@pytest.mark.parametrize("interpolation", ["linear", "cubic"])
def test_agrees_with_itk_on_a_field_that_itk_wrote(volmatch, itk_apply, interpolation):
    image, field = textured(), field_of(wavy())
    files = volmatch.save("image.nrrd", image), volmatch.save("field.nrrd", field)
    subprocess.run([itk_apply, "resample", *files, volmatch.folder / "itk.nrrd", interpolation], check=True)
    subprocess.run([itk_apply, "copy", files[1], volmatch.folder / "field.nii.gz"], check=True)
    volmatch("warp", "image.nrrd", "field.nii.gz", "-o", "out.nrrd", "--interpolation", interpolation)
    ours, theirs = volmatch.load("out.nrrd").data, volmatch.load("itk.nrrd").data
    assert ((ours == 0) == (theirs == 0)).all() and 0.02 < (ours == 0).mean() < 0.5
    assert np.abs(ours - theirs).max() < 1e-3


@pytest.mark.parametrize("dtype", ["u1", "i2", "u4", "f8"])
def test_keeps_the_type_and_does_not_wrap_around(volmatch, dtype):
    top = 255 if dtype == "f8" else np.iinfo(dtype).max
    step = np.zeros((24, 4, 4), dtype)
    step[12:] = top
    volmatch.save("image.nrrd", Volume(step))
    volmatch.save("field.nrrd", field_of(lambda points: points + [0.4, 0, 0], Volume(step)))
    volmatch("warp", "image.nrrd", "field.nrrd", "-o", "out.nrrd", "--interpolation", "cubic")
    out = volmatch.load("out.nrrd").data
    assert out.dtype == dtype
    assert out[:11].max() < 0.05 * top and out[12:].min() > 0.95 * top


def test_labels_keep_their_values_and_beat_the_nearest_voxel(volmatch):
    def labels_at(points):
        radius = np.linalg.norm(points - grid().centre(), axis=-1)
        return np.select([radius < 5, radius < 10], [4_000_000_001, 7], 0).astype("u4")

    coarse, fine = grid((18, 18, 18), np.eye(3) * 2), grid((44, 44, 44), np.eye(3) / 2)
    labels = coarse.with_data(labels_at(coarse.points()))
    volmatch.save("labels.nrrd", labels)
    volmatch.save("field.nrrd", field_of(wavy(), fine))
    volmatch("warp", "labels.nrrd", "field.nrrd", "-o", "out.nrrd", "--labels")
    out, targets = volmatch.load("out.nrrd").data, wavy()(fine.points())
    assert set(np.unique(out)) == {0, 7, 4_000_000_001}
    assert (out != labels_at(targets)).sum() < 0.8 * (labels.sample(targets, 0) != labels_at(targets)).sum()


def test_a_coarse_field_in_another_unit_is_applied_on_the_grid_of_like(volmatch):
    image, fixed = textured(), grid()
    coarse = field_of(wavy(), Volume(fixed.data[::4, ::4, ::4], fixed.axes * 4, fixed.origin))
    save_in_microns(volmatch.folder / "field.nrrd", coarse)
    volmatch.save("image.nrrd", image)
    volmatch.save("fixed.nrrd", fixed)
    volmatch("warp", "image.nrrd", "field.nrrd", "-o", "out.nrrd", "--like", "fixed.nrrd", "--background", -1000)
    out, targets = volmatch.load("out.nrrd"), fixed.points() + coarse.sample(fixed.points())
    assert np.allclose(out.axes, fixed.axes) and np.allclose(out.origin, fixed.origin)
    assert np.allclose(out.data, np.where(is_inside(image, targets, -0.5), image.sample(targets), -1000), atol=0.01)


def test_a_missing_voxel_spreads_no_further_under_cubic_than_under_linear(volmatch):
    image = textured()
    image.data[17, 16, 15] = np.nan
    volmatch.save("image.nrrd", image)
    volmatch.save("field.nrrd", field_of(lambda points: points + 0.3, image))
    volmatch("warp", "image.nrrd", "field.nrrd", "-o", "out.nrrd", "--interpolation", "cubic")
    assert np.isnan(volmatch.load("out.nrrd").data).sum() == 8


@pytest.mark.parametrize("output", ["out.tif", "out.nii.gz", "out.nrrd"])
def test_every_frame_and_channel_of_a_hyperstack_is_moved(volmatch, output):
    stack = np.random.default_rng(0).integers(0, 60000, (4, 9, 2, 10, 20), "u2")
    metadata = {"axes": "TZCYX", "unit": "um", "spacing": 2, "finterval": 1.5}
    tifffile.imwrite(volmatch.folder / "in.tif", stack, imagej=True, resolution=(2, 2), metadata=metadata)
    shift = "Transform: TranslationTransform_double_3_3\nParameters: 1.5 0 2\nFixedParameters:\n"
    (volmatch.folder / "shift.tfm").write_text(shift)
    volmatch("warp", "in.tif", "shift.tfm", "--like", "in.tif", "-o", output, "--background", 7)
    expected = np.full_like(stack, 7)
    expected[:, :-1, ..., :-3] = stack[:, 1:, ..., 3:]
    if output == "out.tif":
        assert np.array_equal(tifffile.imread(volmatch.folder / output), expected)
    if output == "out.nii.gz":
        image = nibabel.load(volmatch.folder / output)
        assert np.array_equal(image.dataobj, expected.transpose(4, 3, 1, 0, 2)) and image.header.get_zooms()[3] == 1.5
    (volmatch.folder / "none.tfm").write_text(shift.replace("1.5 0 2", "0 0 0"))
    volmatch("warp", output, "none.tfm", "--like", output, "-o", "one.nrrd", "--frame", 3, "--channel", 1)
    assert np.array_equal(volmatch.load("one.nrrd").data, expected[3, :, 1].T)
    refusal = volmatch("warp", output, "none.tfm", "--like", output, "-o", "no.nrrd", "--frame", 4, status=3)
    assert "frames 0 to 3" in refusal.stderr


@pytest.mark.parametrize(
    "command, status, message",
    [
        ("warp image.nrrd image.nrrd -o out.nrrd", 3, "an image, not a displacement field"),
        ("warp field.nrrd field.nrrd -o out.nrrd", 3, "a vector field, not an image"),
        ("invert image.nrrd -o out.nrrd", 3, "an image, not a displacement field"),
        ("strain image.nrrd -o out.nrrd", 3, "an image, not a displacement field"),
        ("points points.csv image.nrrd -o out.csv", 3, "an image, not a displacement field"),
        ("compare image.nrrd field.nrrd", 3, "image.nrrd is an image and field.nrrd is a field"),
        ("warp image.nrrd gaps.nrrd -o out.nrrd", 3, "voxel 1, 2, 3 is NaN"),
        ("warp image.nrrd field.nrrd -o image.nrrd", 2, "would overwrite"),
        ("points points.csv field.nrrd -o points.csv", 2, "would overwrite"),
        ("warp image.nrrd field.nrrd -o out.nrrd --background -1", 2, "uint16 voxels cannot hold -1"),
        ("warp image.nrrd field.nrrd -o out.nrrd --labels --interpolation cubic", 2, "--labels"),
        ("strain field.nrrd -o nowhere/out.nrrd", 4, "cannot be written"),
    ],
)
def test_wrong_arguments_are_explained(volmatch, command, status, message):
    field = field_of(wavy())
    volmatch.save("image.nrrd", textured("u2"))
    volmatch.save("field.nrrd", field)
    field.data[1, 2, 3, 1] = np.nan
    volmatch.save("gaps.nrrd", field)
    (volmatch.folder / "points.csv").write_text("x,y,z\n1,2,3\n")
    assert message in volmatch(*command.split(), status=status).stderr
    assert not list(volmatch.folder.glob("out*"))


@pytest.mark.parametrize("options, outside", [((), -1000), (("--labels",), 0), (("--background", 5), 5)])
def test_the_outside_of_a_ct_is_air(volmatch, options, outside):
    ct = textured().with_data(np.where(textured().data > 500, 40, -1024).astype("i2"))
    volmatch.save("field.nrrd", field_of(lambda points: points + 3 * ct.axes[:, 2], ct))
    volmatch("warp", volmatch.save("ct.nrrd", ct), "field.nrrd", "-o", "out.nrrd", *options)
    assert (volmatch.load("out.nrrd").data[:, :, -2:] == outside).all()
