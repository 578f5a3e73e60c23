"""The package gives the command line's bytes."""

from pathlib import Path

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
import volmatch
from conftest import assert_same_bytes, command, load, sample, save

SPACING = 0.7, 0.8, 1.1


def without_run(summary):
    return {key: value for key, value in summary.items() if key not in ("seconds", "launches", "longest_launch_ms")}


def test_every_output_of_two_files():
    files = sample("follow_up_ct")
    outputs = [
        word for name in ("warped", "inverse", "confidence", "uncertainty") for word in (f"--{name}", f"{name}.nrrd")
    ]
    summary = command(*files, "-o", "field.nrrd", "--transform", "pose.tfm", *outputs)
    del summary["inverse"]
    result = volmatch.register(*files, confidence=True, uncertainty="u.nrrd", report="report.html")
    assert result.matched is True and without_run(result.summary) == without_run(summary)
    assert_same_bytes(result.field, load("field.nrrd"))
    assert_same_bytes(result.confidence, load("confidence.nrrd"))
    assert_same_bytes(result.warp(files[1], out="w.nrrd"), load("warped.nrrd"))
    assert_same_bytes(result.warp(load(files[1])), load("warped.nrrd"))
    assert_same_bytes(result.inverse(), load("inverse.nrrd"))
    result.save("f.nrrd")
    result.save(Path("p.tfm"))
    for own, expected in (
        ("f.nrrd", "field.nrrd"),
        ("p.tfm", "pose.tfm"),
        ("u.nrrd", "uncertainty.nrrd"),
        ("w.nrrd", "warped.nrrd"),
    ):
        assert Path(own).read_bytes() == Path(expected).read_bytes()
    assert "follow_up_ct" in Path("report.html").read_text()

    image = sitk.ReadImage("field.nrrd")
    for own, expected in (
        (result.spacing, image.GetSpacing()),
        (result.origin, image.GetOrigin()),
        (result.direction, image.GetDirection()),
    ):
        np.testing.assert_allclose(own, expected, atol=1e-9)


@pytest.mark.parametrize(
    ("keywords", "options"),
    [
        ({}, ""),
        ({"model": "rigid", "max_shift": 30, "threads": 1}, "--model rigid --max-shift 30"),
        (
            {"smoothness": 2, "step": 3, "template": 6, "search": (5, 5, 3)},
            "--smoothness 2 --step 3 --template 6 --search 5,5,3",
        ),
    ],
)
def test_arrays_with_options(pair, keywords, options):
    files = save("fixed.nrrd", pair[0], SPACING), save("moving.nrrd", pair[1], SPACING)
    command(*files, "-o", "field.nrrd", *options.split())
    assert_same_bytes(volmatch.register(*pair, spacing=SPACING, **keywords).field, load("field.nrrd"))


@pytest.mark.parametrize("region", ["4:30,0:28,2:26", ((4, 30), (0, 28), (2, 26)), np.s_[2:26, :28, 4:30]])
def test_a_region(pair, region):
    files = save("fixed.nrrd", pair[0]), save("moving.nrrd", pair[1])
    command(*files, "--region", "4:30,0:28,2:26", "-o", "f.nrrd", "--warped", "w.nrrd", "--inverse", "i.nrrd")
    result = volmatch.register(*pair, region=region)
    assert result.origin == (4, 0, 2)
    for found, name in (result.field, "f.nrrd"), (result.warp(pair[1]), "w.nrrd"), (result.inverse(), "i.nrrd"):
        assert_same_bytes(found, load(name))


@pytest.mark.parametrize("region", [np.s_[4:20, :, 6:], ((6, None), (0, 32), (4, 20))])
def test_open_ends_of_a_region_take_the_rest(pair, region):
    expected = volmatch.register(*pair, model="rigid", region="6:36,0:32,4:20")
    assert_same_bytes(volmatch.register(*pair, model="rigid", region=region).field, expected.field)


def test_a_plain_mask_lies_where_its_volume_does(pair):
    mask = np.ones(pair[0].shape, bool)
    mask[:, :, :9] = False
    files = save("fixed.nrrd", pair[0], SPACING), save("moving.nrrd", pair[1], SPACING)
    command(*files, "-o", "field.nrrd", "--fixed-mask", save("mask.nrrd", mask.astype("u1"), SPACING))
    assert_same_bytes(volmatch.register(*files, fixed_mask=mask).field, load("field.nrrd"))


def test_a_start_from_a_matrix_or_a_file(pair):
    rigid = volmatch.register(*pair, model="rigid")
    rigid.save("start.tfm")
    command(save("fixed.nrrd", pair[0]), save("moving.nrrd", pair[1]), "-o", "field.nrrd", "--initial", "start.tfm")
    for initial in rigid.linear, "start.tfm":
        assert_same_bytes(volmatch.register(*pair, initial=initial).field, load("field.nrrd"))


@pytest.mark.parametrize("read", [sitk.ReadImage, nibabel.load])
def test_images_bring_their_geometry(pair, read):
    for name, voxels, origin in ("fixed.nii", pair[0], (10, -20, 5)), ("moving.nii", pair[1], (11, -19, 5)):
        image = sitk.GetImageFromArray(voxels)
        image.SetSpacing((0.5, 0.75, 1))
        image.SetOrigin(origin)
        image.SetDirection((0, -1, 0, 0, 0, 1, 1, 0, 0))
        sitk.WriteImage(image, name)
    command("fixed.nii", "moving.nii", "-o", "field.nrrd", "--warped", "warped.nrrd")
    result = volmatch.register(read("fixed.nii"), read("moving.nii"))
    assert_same_bytes(result.field, load("field.nrrd"))
    assert_same_bytes(result.warp(read("moving.nii")), load("warped.nrrd"))
    assert result.origin == (10, -20, 5)


def test_a_scaled_nifti_image_in_microns(pair):
    for name, voxels in zip(("fixed.nii.gz", "moving.nii.gz"), pair, strict=True):
        image = nibabel.Nifti1Image(voxels.T[..., None], np.diag([500.0, 500, 1000, 1]))
        image.header.set_xyzt_units("micron")
        image.header.set_slope_inter(0.3, -7)
        nibabel.save(image, name)
    command("fixed.nii.gz", "moving.nii.gz", "-o", "field.nrrd")
    result = volmatch.register(nibabel.load("fixed.nii.gz"), nibabel.load("moving.nii.gz"))
    assert_same_bytes(result.field, load("field.nrrd"))


def test_a_frame_is_picked_only_from_what_has_several(pair, result):
    nibabel.save(nibabel.Nifti1Image(np.stack(pair).T, np.diag([-1, -1, 1, 1])), "series.nii")
    own = volmatch.register(volmatch.Volume(pair[0]), "series.nii", frame=1)
    assert_same_bytes(own.field, result.field)
    for image in "series.nii", save("moving.nrrd", pair[1]):
        assert_same_bytes(own.warp(image), result.warp(pair[1]))


def test_points_and_labels(pair, result):
    result.save("field.nrrd")
    points = np.array([[3.5, 4, 20], [30, 12.25, 1], [-4, 50, 9]])
    np.savetxt("points.csv", points, delimiter=",", header="x,y,z", comments="")
    command("points", "points.csv", "field.nrrd", "-o", "mapped.csv")
    mapped = result.map_points(points)
    np.testing.assert_allclose(mapped, np.loadtxt("mapped.csv", delimiter=",", skiprows=1)[:, :3], atol=1e-5)
    np.testing.assert_allclose(result.map_points(mapped[0].tolist(), inverse=True), points[0], atol=1e-3)
    assert result.map_points(np.empty((0, 3))).shape == (0, 3)

    labels = pair[1] // 32 * 7
    command("warp", save("labels.nrrd", labels), "field.nrrd", "-o", "warped.nrrd", "--labels")
    assert_same_bytes(result.warp(labels, interpolation="labels"), load("warped.nrrd"))


def test_match(pair):
    files = save("fixed.nrrd", pair[0], SPACING), save("moving.nrrd", pair[1], SPACING)
    command("match", *files, "-o", "field.nrrd", "--template", "9,9,3", "--search", "9,9,2")
    assert_same_bytes(volmatch.match(*pair, template=(9, 9, 3), search=(9, 9, 2), spacing=SPACING), load("field.nrrd"))
    command("match", *files, "-o", "field.nrrd", "--cost", "cost.nrrd", "--step", 4, "--subvoxel", "--search", 3)
    field, cost = volmatch.match(*files, step=4, subvoxel=True, search=3, cost=True, kernel="block")
    assert_same_bytes(field, load("field.nrrd"))
    assert_same_bytes(cost, load("cost.nrrd"))


def test_volumes_that_do_not_match_raise_nothing(pair):
    result = volmatch.register(pair[0], np.zeros_like(pair[1]))
    assert result.matched is False and result.summary["status"] == 6 and "constant" in result.summary["reason"]
    assert not result.field.any()


def test_the_version():
    assert volmatch.__version__ == command("info")["version"]
