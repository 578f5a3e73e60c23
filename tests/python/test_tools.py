"""Each function that applies or measures a transform gives the bytes of its command."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
import volmatch
from conftest import assert_same_bytes, command, load, save

SPACING = 0.7, 0.8, 1.1
SHIFT = np.array([[1, 0, 0.02, 0.5], [0, 1, 0, -1], [-0.02, 0, 1, 0.25], [0, 0, 0, 1]])


@pytest.fixture(scope="module")
def found(pair):
    return volmatch.register(*pair, spacing=SPACING, confidence=True)


@pytest.fixture(autouse=True)
def files(own_folder, pair, found):
    save("fixed.nrrd", pair[0], SPACING)
    save("moving.nrrd", pair[1], SPACING)
    save("coarse.nrrd", pair[0][::2, ::2, ::2], np.multiply(SPACING, 2))
    found.save("field.nrrd")
    volmatch.Transform(SHIFT).save("shift.tfm")


def assert_same_file(own, expected):
    assert Path(own).read_bytes() == Path(expected).read_bytes()


@pytest.mark.parametrize(
    ("keywords", "options"),
    [
        ({}, ""),
        ({"interpolation": "cubic", "background": 9}, "--interpolation cubic --background 9"),
        ({"interpolation": "labels", "like": "coarse.nrrd"}, "--labels --like coarse.nrrd"),
    ],
)
def test_warp(pair, found, keywords, options):
    command("warp", "moving.nrrd", "field.nrrd", "-o", "warped.nrrd", *options.split())
    loaded = volmatch.load_transform("field.nrrd")
    assert_same_bytes(loaded.warp("moving.nrrd", out="own.nrrd", **keywords), load("warped.nrrd"))
    assert_same_file("own.nrrd", "warped.nrrd")
    assert_same_bytes(loaded.warp(volmatch.Volume(pair[1], SPACING), **keywords), load("warped.nrrd"))
    assert_same_bytes(found.warp(pair[1], **keywords), load("warped.nrrd"))


def test_a_loaded_transform_does_not_guess_where_a_plain_array_lies(pair):
    with pytest.raises(volmatch.InputError, match="give `spacing`"):
        volmatch.load_transform("field.nrrd").warp(pair[1])


def test_frames_and_channels_of_an_array_are_told_by_its_shape(pair, found):
    one_by_one = np.stack([found.warp(volume) for volume in pair])
    assert_same_bytes(found.warp(np.stack(pair)), one_by_one)
    assert_same_bytes(found.warp(np.stack(pair, -1)), np.moveaxis(one_by_one, 0, -1))
    assert_same_bytes(found.warp(np.stack(pair), frame=1), one_by_one[1])
    named = found.warp_image(volmatch.Volume(np.stack(pair, 1), SPACING, axes="zcyx"))
    assert named.axes == "zcyx" and np.array_equal(named, np.moveaxis(one_by_one, 0, 1))
    with pytest.raises(volmatch.InputError, match="axes="):
        volmatch.Transform(np.zeros((4, 4, 4, 3))).warp(np.zeros((4, 4, 4, 4)))


@pytest.mark.parametrize(
    ("names", "like", "out"),
    [
        (["field.nrrd", "shift.tfm"], None, "out.nrrd"),
        (["shift.tfm", "field.nrrd"], "coarse.nrrd", "out.nii.gz"),
        (["shift.tfm", "shift.tfm"], None, "out.tfm"),
        (["shift.tfm"], "fixed.nrrd", "out.mha"),
    ],
)
def test_compose(names, like, out):
    command("compose", *names, "-o", out, *(["--like", like] if like else []))
    for transforms in names, map(volmatch.load_transform, names):
        volmatch.compose(*transforms, like=like).save(f"own_{out}")
        assert_same_file(f"own_{out}", out)


def test_invert(pair, found):
    command("invert", "field.nrrd", "-o", "back.nrrd", "--like", "moving.nrrd")
    for back in (
        volmatch.invert("field.nrrd", like="moving.nrrd"),
        volmatch.invert(found, like=pair[1]),
        volmatch.invert(found),
    ):
        assert_same_bytes(back.field, load("back.nrrd"))
    command("warp", "fixed.nrrd", "back.nrrd", "-o", "warped.nrrd")
    assert_same_bytes(volmatch.invert(found).warp(pair[0]), load("warped.nrrd"))
    command("invert", "shift.tfm", "-o", "back.tfm")
    np.testing.assert_allclose(volmatch.invert("shift.tfm", out="own.tfm").linear, np.linalg.inv(SHIFT), atol=1e-12)
    assert_same_file("own.tfm", "back.tfm")


@pytest.mark.parametrize("measure", ["green", "small", "jacobian", "log-jacobian", "equivalent", "hencky", "principal"])
def test_strain(pair, found, measure):
    labels = pair[0] // 64
    save("labels.nrrd", labels, SPACING)
    for keywords, options in ({}, ""), ({"mask": labels, "window": 3}, "--mask labels.nrrd --window 3"):
        command("strain", "field.nrrd", "-o", "strain.nrrd", "--measure", measure, *options.split())
        assert_same_bytes(found.strain(measure, **keywords), load("strain.nrrd"))
    assert_same_bytes(found.strain(measure, out="own.nrrd", **keywords), load("strain.nrrd"))
    assert_same_file("own.nrrd", "strain.nrrd")


def test_compare_and_info(pair, found):
    def figures(summary):
        return {key: value for key, value in summary.items() if key != "seconds"}

    labels = [volume // 32 for volume in pair]
    names = save("a.nrrd", labels[0], SPACING), save("b.nrrd", labels[1], SPACING)
    expected = figures(command("compare", *names, "--labels", "--tolerance", 1))
    for both in names, (labels[0], names[1]), (sitk.ReadImage(str(names[0])), labels[1]):
        assert figures(volmatch.compare(*both, labels=True, tolerance=1)) == expected
    assert volmatch.compare(*labels)["status"] == 1
    assert figures(volmatch.compare(found, "field.nrrd")) == figures(command("compare", "field.nrrd", "field.nrrd"))
    assert volmatch.info("a.nrrd") == command("info", "a.nrrd") and volmatch.info() == command("info")


def test_a_start_from_a_result_a_transform_or_a_field(pair, found):
    command("fixed.nrrd", "moving.nrrd", "-o", "again.nrrd", "--initial", "field.nrrd")
    for initial in found, volmatch.load_transform("field.nrrd"), found.field, sitk.ReadImage("field.nrrd"):
        assert_same_bytes(volmatch.register(*pair, spacing=SPACING, initial=initial).field, load("again.nrrd"))


def test_simpleitk_moves_points_alike(found):
    point = 7.3, 11.0, 15.9
    for transform in found, volmatch.load_transform("shift.tfm"):
        np.testing.assert_allclose(transform.to_sitk().TransformPoint(point), transform.map_points(point), atol=1e-9)


def test_a_sampling_grid_holds_the_places_in_the_moving_volume(pair, found):
    moving = volmatch.Volume(pair[1][2:, :, ::2], (1.4, 0.8, 1.1), (0, 0, 2.2))
    (grid,) = found.to_sampling_grid(moving)
    places = (grid + 1) / 2 * (np.array(moving.voxels.shape[::-1]) - 1) * moving.spacing + moving.origin
    voxels = np.moveaxis(np.indices(pair[0].shape)[::-1], 0, -1)
    np.testing.assert_allclose(places, voxels * SPACING + found.field, atol=1e-4)


def test_a_b_spline_is_applied_as_by_the_command_but_cannot_be_pickled():
    spline = sitk.BSplineTransformInitializer(sitk.ReadImage("fixed.nrrd"), [2, 2, 2])
    spline.SetParameters(np.random.default_rng(0).uniform(-1, 1, spline.GetNumberOfParameters()).tolist())
    sitk.WriteTransform(spline, "spline.tfm")
    command("warp", "moving.nrrd", "spline.tfm", "--like", "fixed.nrrd", "-o", "warped.nrrd")
    transform = volmatch.load_transform("spline.tfm")
    assert_same_bytes(transform.warp("moving.nrrd", like="fixed.nrrd"), load("warped.nrrd"))
    assert_same_bytes(copy.deepcopy(transform).warp("moving.nrrd", like="fixed.nrrd"), load("warped.nrrd"))
    with pytest.raises(volmatch.InputError, match="`like`"):
        transform.warp("moving.nrrd")
    with pytest.raises(volmatch.InputError, match="B-spline"):
        pickle.dumps(transform)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_copy_works_alike(pair, found, duplicate):
    rigid = volmatch.register(*pair, spacing=SPACING, model="rigid", region=np.s_[4:20], step=2)
    for original in found, rigid, volmatch.compose(SHIFT, found, like="fixed.nrrd"):
        twin = duplicate(original)
        assert type(twin) is type(original) and twin.origin == original.origin
        assert_same_bytes(twin.field, original.field)
        assert_same_bytes(twin.warp(pair[1]), original.warp(pair[1]))
    twin = duplicate(found)
    assert twin.summary == found.summary and np.array_equal(twin.confidence, found.confidence)
    assert_same_bytes(twin.inverse(), found.inverse())


def test_a_result_shows_itself_in_a_notebook(pair, found):
    assert "<dd>matched" in found._repr_html_() and found._repr_html_().count('src="data:image/jpeg;base64,/9j/') == 3
    assert "constant" in volmatch.register(pair[0], np.zeros_like(pair[1]))._repr_html_()
    without_field = volmatch.register(*pair, out=False)._repr_html_()
    assert "<dd>matched" in without_field and "<img" not in without_field


def test_an_unknown_keyword_is_refused(found):
    with pytest.raises(TypeError, match="windows"):
        found.strain(windows=3)
