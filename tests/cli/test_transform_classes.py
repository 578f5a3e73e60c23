"""ITK's transform classes do what they do in SimpleITK, and elastix's B-splines what they do in transformix."""

import h5py
import numpy as np
import pytest
import SimpleITK as sitk
from field_cases import field_of, grid, is_inside, save_in_microns, textured, wavy
from format_writers import words
from other_tools import run_tool, transformix_points
from test_transforms import CENTRE, MATRIX, POINTS, elastix_text, itk_text, mapped

from synthetic import rotation

VERSOR = [0.1, -0.2, 0.25]
SHIFT = [1, -2, 0.5]
LINEAR = {
    "TranslationTransform": (SHIFT, []),
    "ScaleTransform": ([1.1, 0.9, 1.2], CENTRE),
    "ScaleLogarithmicTransform": ([0.1, -0.1, 0.2], CENTRE),
    "VersorTransform": (VERSOR, CENTRE),
    "VersorRigid3DTransform": (VERSOR + SHIFT, CENTRE),
    "Euler3DTransform": (VERSOR + SHIFT, [*CENTRE, 1]),
    "CenteredEuler3DTransform": ([*VERSOR, *CENTRE, *SHIFT], [*CENTRE, 0]),
    "QuaternionRigidTransform": ([0.1, 0.7, 0.1, 0.7, *SHIFT], CENTRE),
    "Similarity3DTransform": ([*VERSOR, *SHIFT, 1.2], CENTRE),
    "ScaleVersor3DTransform": ([*VERSOR, *SHIFT, 1.1, 0.9, 1.2], CENTRE),
    "ScaleSkewVersor3DTransform": ([*VERSOR, *SHIFT, 1.1, 0.9, 1.2, 0.1, 0, -0.1, 0.2, 0, 0.05], CENTRE),
    "ComposeScaleSkewVersor3DTransform": ([*VERSOR, *SHIFT, 1.1, 0.9, 1.2, 0.1, -0.1, 0.2], CENTRE),
    "AffineTransform": ([*MATRIX.ravel(), *SHIFT], CENTRE),
    "CenteredAffineTransform": ([*MATRIX.ravel(), *CENTRE, *SHIFT], CENTRE),
    "FixedCenterOfRotationAffineTransform": ([*MATRIX.ravel(), *SHIFT], CENTRE),
    "ScalableAffineTransform": ([*MATRIX.ravel(), *SHIFT], CENTRE),
    "IdentityTransform": ([], []),
}


def mapped_by(transform, points=POINTS):
    return np.reshape([transform.TransformPoint(point) for point in points.reshape(-1, 3)], points.shape)


@pytest.mark.parametrize("kind", LINEAR)
def test_a_linear_class_does_what_it_does_in_simpleitk(volmatch, tmp_path, kind):
    (tmp_path / "t.tfm").write_text(itk_text(kind, *LINEAR[kind]))
    # SimpleITK has no class for some of them, but reads all within a composite.
    (tmp_path / "in.tfm").write_text("Transform: CompositeTransform_double_3_3\n" + (tmp_path / "t.tfm").read_text())
    assert np.abs(mapped(volmatch, "t.tfm") - mapped_by(sitk.ReadTransform(tmp_path / "in.tfm"))).max() < 1e-6


def spline(order=3):
    """It covers all of `grid()`, and its control points lie along other axes."""
    axes = rotation((3, 1, 2), 20)
    transform = sitk.BSplineTransform(3, order)
    transform.SetTransformDomainDirection(axes.ravel())
    transform.SetTransformDomainOrigin(CENTRE - axes @ [33, 30, 36])
    transform.SetTransformDomainPhysicalDimensions([66, 60, 72])
    transform.SetTransformDomainMeshSize([4, 5, 6])
    transform.SetParameters(np.random.default_rng(order).uniform(-2, 2, transform.GetNumberOfParameters()))
    return transform


@pytest.mark.parametrize("name, order", [("t.tfm", 3), ("t.mat", 3), ("t.h5", 3), ("t.tfm", 2), ("t.h5", 1)])
def test_a_b_spline_does_what_it_does_in_simpleitk(volmatch, tmp_path, name, order):
    sitk.WriteTransform(spline(order), tmp_path / name)
    # Some of these lie beyond its domain.
    far = CENTRE + 8 * (POINTS - CENTRE)
    assert np.abs(mapped(volmatch, name, points=far) - mapped_by(spline(order), far)).max() < 1e-6
    assert np.abs(mapped(volmatch, name, "--inverse", points=mapped_by(spline(order))) - POINTS).max() < 1e-3


def test_every_command_takes_a_composite_with_a_b_spline(volmatch, tmp_path):
    both = sitk.CompositeTransform([sitk.AffineTransform(MATRIX.ravel(), SHIFT, CENTRE), spline()])
    sitk.WriteTransform(both, tmp_path / "t.h5")
    volmatch.save("field.nrrd", field_of(lambda points: mapped_by(both, points)))
    volmatch.save("image.nrrd", textured())
    for command in ["warp", "image.nrrd"], ["compose"], ["strain"]:
        volmatch(*command, "t.h5", "-o", "a.nrrd", "--like", "field.nrrd")
        volmatch(*command, "field.nrrd", "-o", "b.nrrd")
        volmatch("compare", "a.nrrd", "b.nrrd", "--tolerance", 1e-3)
    volmatch("invert", "t.h5", "-o", "back.nrrd", "--like", "field.nrrd")
    assert np.abs(mapped_by(both, grid().points() + volmatch.load("back.nrrd").data) - grid().points()).max() < 1e-3
    assert "give --like" in volmatch("compose", "t.h5", "-o", "a.nrrd", status=2).stderr


def test_a_registration_starts_from_a_b_spline(volmatch, tmp_path, follow_up_ct):
    # With a constant displacement, the spline undoes a shift that --max-shift would not allow.
    transform = sitk.BSplineTransformInitializer(sitk.ReadImage(follow_up_ct.files[0]), [2] * 3)
    transform.SetParameters(np.repeat([200.0, 0, 0], 125))
    sitk.WriteTransform(transform, tmp_path / "t.tfm")
    moving = follow_up_ct.moving
    moving.origin = moving.origin + [200, 0, 0]
    field = volmatch.field(follow_up_ct.fixed, moving, "--initial", "t.tfm", "--max-shift", 40)
    truth = follow_up_ct.truth
    assert np.median(np.linalg.norm(field.sample(truth.points()) - truth.data - [200, 0, 0], axis=-1)) < 2


def test_a_b_spline_is_converted_from_the_unit_that_it_states(volmatch, tmp_path):
    sitk.WriteTransform(spline(), tmp_path / "t.tfm")
    (tmp_path / "t.tfm").write_text((tmp_path / "t.tfm").read_text() + "#Length unit: mm\n")
    save_in_microns(tmp_path / "expected.nrrd", field_of(lambda points: mapped_by(spline(), points)))
    volmatch("compose", "t.tfm", "-o", "out.nrrd", "--like", "expected.nrrd")
    volmatch("compare", "out.nrrd", "expected.nrrd", "--tolerance", 1e-2)


def renamed(path, transform, kind):
    sitk.WriteTransform(transform, path)
    with h5py.File(path, "a") as file:
        file["TransformGroup/0/TransformType"][0] = f"{kind}_double_3_3"


def test_slicers_inverse_classes_lead_the_other_way(volmatch, tmp_path):
    field = sitk.ReadImage(volmatch.save("field.nrrd", field_of(wavy())), sitk.sitkVectorFloat64)
    for kind, forward in ("DisplacementField", sitk.DisplacementFieldTransform(field)), ("BSpline", spline()):
        renamed(tmp_path / "t.h5", forward, f"Inverse{kind}Transform")
        assert is_inside(grid(), POINTS).all()
        assert np.abs(mapped(volmatch, "t.h5", points=mapped_by(forward)) - POINTS).max() < 1e-3


@pytest.mark.parametrize(
    "kind", ["InverseThinPlateSplineKernelTransform", "MyBSplineTransform", "BSplineExponentialDiffeomorphicTransform"]
)
def test_a_class_is_known_only_by_its_whole_name(volmatch, tmp_path, kind):
    renamed(tmp_path / "t.h5", spline(), kind)
    assert kind in volmatch("invert", "t.h5", "-o", "out.tfm", status=3).stderr


def test_a_b_spline_whose_grid_itk_cannot_invert_is_refused(volmatch, tmp_path):
    nodes = [4, 4, 4, -1, -1, -1, 1, 1, 1, 1, 4.14452303e-317, 0, 0, 1.00011099, 0, 0, 0, 1]
    (tmp_path / "t.tfm").write_text(itk_text("BSplineTransform", [0] * 192, nodes))
    assert "is invalid" in volmatch("invert", "t.tfm", "-o", "out.tfm", status=3).stderr


def test_the_b_spline_of_itk_3_is_added_to_its_bulk_transform(volmatch, tmp_path):
    own = itk_text("BSplineDeformableTransform", spline().GetParameters(), spline().GetFixedParameters())
    (tmp_path / "t.tfm").write_text(own + itk_text("AffineTransform", *LINEAR["AffineTransform"]))
    bulk = sitk.AffineTransform(MATRIX.ravel(), SHIFT, CENTRE)
    assert np.abs(mapped(volmatch, "t.tfm") - (mapped_by(bulk) + mapped_by(spline()) - POINTS)).max() < 1e-6


@pytest.mark.parametrize("kind, order", [("BSpline", 3), ("BSpline", 2), ("BSpline", 1), ("RecursiveBSpline", 3)])
def test_a_b_spline_of_elastix_does_what_transformix_does(volmatch, tmp_path, kind, order):
    axes, size = rotation((3, 1, 2), 20), np.array([8, 9, 10])
    origin = CENTRE - axes @ ((size - 1) / 2 * [9, 8, 7])
    entries = {"Size": size, "Index": [0] * 3, "Spacing": [9, 8, 7], "Origin": origin, "Direction": axes.T.ravel()}
    more = "".join(f"(Grid{name} {words(values)})\n" for name, values in entries.items())
    parameters = np.random.default_rng(0).uniform(-2, 2, 3 * size.prod())
    (tmp_path / "first.txt").write_text(elastix_text("Euler", [0.2, 0.1, -0.4, 2, 0, 0]))
    more += f"(BSplineTransformSplineOrder {order})\n"
    (tmp_path / "second.txt").write_text(elastix_text(kind, parameters, tmp_path / "first.txt", more))
    far = CENTRE + 6 * (POINTS - CENTRE)
    assert (
        np.abs(mapped(volmatch, "second.txt", points=far) - transformix_points(tmp_path / "second.txt", far)).max()
        < 1e-5
    )


def test_a_result_of_elastix_brings_its_fixed_grid(volmatch, tmp_path):
    fixed, moving = (
        volmatch.save("fixed.nrrd", grid().with_data(textured().sample(wavy()(grid().points())).astype("f4"))),
        volmatch.save("moving.nrrd", textured()),
    )
    settings = {
        "Registration": '"MultiResolutionRegistration"',
        "Transform": '"BSplineTransform"',
        "Metric": '"AdvancedMeanSquares"',
        "Optimizer": '"AdaptiveStochasticGradientDescent"',
        "ImageSampler": '"Random"',
        "NumberOfResolutions": 1,
        "MaximumNumberOfIterations": 10,
        "FinalGridSpacingInPhysicalUnits": 12,
        "WriteResultImage": '"false"',
        "ResultImageFormat": '"nrrd"',
    }
    (tmp_path / "settings.txt").write_text("".join(f"({key} {value})\n" for key, value in settings.items()))
    run_tool("elastix", "-f", fixed, "-m", moving, "-p", tmp_path / "settings.txt", "-out", tmp_path)
    run_tool("transformix", "-def", "all", "-tp", tmp_path / "TransformParameters.0.txt", "-out", tmp_path)
    volmatch("compose", "TransformParameters.0.txt", "-o", "out.nrrd")
    assert np.abs(volmatch.load("out.nrrd").data).max() > 0.5
    volmatch("compare", "out.nrrd", "deformationField.nrrd", "--tolerance", 1e-4)
