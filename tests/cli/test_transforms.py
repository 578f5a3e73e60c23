"""Lists of transforms, and the files of other tools."""

import subprocess

import numpy as np
import pytest
from field_cases import field_of, grid, is_inside, save_in_microns, textured, wavy
from format_writers import words
from other_tools import transformix_points

from synthetic import rotation

CENTRE = grid().centre()
MATRIX = rotation((1, -1, 2), 12) @ np.diag([1.05, 0.95, 1])
WIDE = grid((40, 44, 36), rotation((2, 0, 1), -40) @ np.diag([1.5, 1.3, 1.7]))
POINTS = CENTRE + np.random.default_rng(0).uniform(-6, 6, (200, 3))


def itk_text(kind, parameters, fixed):
    start = f"#Insight Transform File V1.0\n#Transform 0\nTransform: {kind}_double_3_3\n"
    return f"{start}Parameters: {words(parameters)}\nFixedParameters: {words(fixed)}\n"


def affine(points):
    return (points - CENTRE) @ MATRIX.T + CENTRE + [1, -2, 0.5]


@pytest.fixture
def parts(volmatch):
    (volmatch.folder / "affine.tfm").write_text(itk_text("AffineTransform", [*MATRIX.ravel(), 1, -2, 0.5], CENTRE))
    (volmatch.folder / "rigid.txt").write_text(itk_text("Euler3DTransform", [0.1, -0.2, 0.3, 0, 1, 1], [*CENTRE, 0]))
    volmatch.save("near.nrrd", field_of(wavy()))
    volmatch.save("wide.nrrd", field_of(wavy(rotation((1, 0, 0), -20), (0, 1, 1)), WIDE))
    volmatch.save("image.nrrd", textured())


def mapped(volmatch, *arguments, points=POINTS):
    np.savetxt(volmatch.folder / "in.csv", points, delimiter=",", header="x,y,z", comments="")
    volmatch("points", "in.csv", *arguments, "-o", "out.csv")
    return np.loadtxt(volmatch.folder / "out.csv", delimiter=",", skiprows=1)[:, :3]


def mapped_by_itk(volmatch, program, files, points=POINTS):
    text = "\n".join(map(words, points.reshape(-1, 3)))
    lines = subprocess.check_output([program, "points", *files], input=text, text=True, cwd=volmatch.folder)
    return np.loadtxt(lines.splitlines()).reshape(points.shape)


CHAINS = [
    "affine.tfm",
    "rigid.txt affine.tfm",
    "near.nrrd affine.tfm",
    "affine.tfm wide.nrrd",
    "near.nrrd wide.nrrd",
    "rigid.txt near.nrrd affine.tfm wide.nrrd rigid.txt",
]


@pytest.mark.parametrize("chain", CHAINS)
def test_a_list_is_itks_composite(volmatch, parts, itk_apply, chain):
    files = chain.split()
    there = mapped(volmatch, *files)
    assert np.abs(there - mapped_by_itk(volmatch, itk_apply, files)).max() < 1e-6
    assert np.abs(mapped(volmatch, *files, "--inverse", points=there) - POINTS).max() < 1e-4

    volmatch.save("like.nrrd", grid())
    targets, image = mapped_by_itk(volmatch, itk_apply, files, grid().points()), textured()
    volmatch("compose", *files, "-o", "all.nrrd", "--like", "like.nrrd")
    assert np.abs(volmatch.load("all.nrrd").data + grid().points() - targets).max() < 1e-5
    volmatch("warp", "image.nrrd", *files, "-o", "out.nrrd", "--like", "like.nrrd")
    expected = np.where(is_inside(image, targets, -0.5), image.sample(targets), 0)
    assert np.abs(volmatch.load("out.nrrd").data - expected).max() < 1e-3


@pytest.mark.parametrize(
    "name, chain",
    [("t.h5", chain) for chain in CHAINS] + [("t.mat", CHAINS[0]), ("t.tfm", CHAINS[1]), ("t.tfm", CHAINS[2])],
)
def test_what_itk_saved_as_one_file_does_what_the_list_does(volmatch, parts, itk_apply, name, chain):
    subprocess.run([itk_apply, "join", name, *chain.split()], check=True, cwd=volmatch.folder)
    assert np.abs(mapped(volmatch, name) - mapped(volmatch, *chain.split())).max() < 1e-6


def test_a_composite_as_ants_saves_it_is_taken_by_every_command(volmatch, parts, itk_apply):
    subprocess.run([itk_apply, "join", "t.h5", "near.nrrd", "affine.tfm"], check=True, cwd=volmatch.folder)
    volmatch.save("one.nrrd", field_of(lambda points: affine(wavy()(points))))
    for command in ["warp", "image.nrrd"], ["compose"], ["invert"], ["strain"]:
        volmatch(*command, "t.h5", "-o", "a.nrrd")
        volmatch(*command, "one.nrrd", "-o", "b.nrrd")
        volmatch("compare", "a.nrrd", "b.nrrd", "--tolerance", 1e-3)
    whole = (volmatch.folder / "t.h5").read_bytes()
    for size in 20, len(whole) // 2, len(whole) - 1:
        (volmatch.folder / "cut.h5").write_bytes(whole[:size])
        assert volmatch("compose", "cut.h5", "-o", "a.nrrd", status=3).stderr.count("\n") == 1


def test_linear_transforms_stay_linear(volmatch, parts, itk_apply):
    volmatch("compose", "rigid.txt", "affine.tfm", "-o", "both.tfm")
    there = mapped_by_itk(volmatch, itk_apply, ["both.tfm"])
    assert np.allclose(there, mapped_by_itk(volmatch, itk_apply, ["rigid.txt", "affine.tfm"]), atol=1e-9)
    volmatch("invert", "both.tfm", "-o", "back.tfm")
    assert np.allclose(mapped_by_itk(volmatch, itk_apply, ["back.tfm"], there), POINTS, atol=1e-9)
    volmatch("invert", "affine.tfm", "-o", "back.nrrd", "--like", "near.nrrd")
    assert np.allclose(affine(grid().points() + volmatch.load("back.nrrd").data), grid().points(), atol=1e-5)


def test_a_linear_transform_keeps_the_unit_that_it_was_made_in(volmatch, parts, itk_apply):
    save_in_microns(volmatch.folder / "small.nrrd", textured())
    (volmatch.folder / "shift.tfm").write_text(itk_text("TranslationTransform", [1000, 0, -2000], []))
    volmatch("compose", "shift.tfm", "--like", "small.nrrd", "-o", "microns.tfm")
    assert np.allclose(mapped_by_itk(volmatch, itk_apply, ["microns.tfm"]), POINTS + [1000, 0, -2000])
    assert np.allclose(mapped(volmatch, "near.nrrd", "microns.tfm"), mapped(volmatch, "near.nrrd") + [1, 0, -2])


def elastix_text(kind, parameters, initial="NoInitialTransform", more=""):
    return (
        f'// Written for a test\n(Transform "{kind}Transform")\n(NumberOfParameters {len(parameters)})\n'
        f'(TransformParameters {words(parameters)})\n(InitialTransformParametersFileName "{initial}")\n'
        '(HowToCombineTransforms "Compose")\n(FixedImageDimension 3)\n(MovingImageDimension 3)\n(Size 2 2 2)\n'
        f'(UseDirectionCosines "true")\n(CenterOfRotationPoint {words(CENTRE)})\n{more}'
    )


@pytest.mark.parametrize(
    "kind, parameters, more",
    [
        ("Translation", [1, 2, 3], ""),
        ("Euler", [0.3, -0.5, 0.7, 1, 2, 3], ""),
        ("Euler", [0.3, -0.5, 0.7, 1, 2, 3], '(ComputeZYX "true")\n'),
        ("Affine", [*MATRIX.ravel(), 1, 2, 3], ""),
    ],
)
def test_elastix_files_do_what_transformix_does(volmatch, kind, parameters, more):
    folder = volmatch.folder / "run"
    folder.mkdir()
    (folder / "first.txt").write_text(elastix_text("Euler", [0.2, 0.1, -0.4, 5, 0, 0]))
    (folder / "second.txt").write_text(elastix_text(kind, parameters, folder / "first.txt", more))
    expected = transformix_points(folder / "second.txt", POINTS)
    folder.rename(volmatch.folder / "moved")
    assert np.abs(mapped(volmatch, "moved/second.txt") - expected).max() < 1e-5


@pytest.mark.parametrize("stated", ["first.toml", "D:\\study\\run 1\\first.toml", "/gone/first.toml"])
def test_a_chain_in_toml_is_found_beside_its_file_and_is_never_overwritten(volmatch, stated):
    start = 'FixedImageDimension = 3 # in space\nNumberOfParameters = 3\nTransform = "TranslationTransform"\n'
    (volmatch.folder / "run").mkdir()
    (volmatch.folder / "run/first.toml").write_text(start + "TransformParameters = [\n  1, 2.5,\n  -3e0,\n]\n")
    (volmatch.folder / "run/second.txt").write_text(elastix_text("Translation", [0, 1, 0], stated))
    assert np.allclose(mapped(volmatch, "run/second.txt"), POINTS + [1, 3.5, -3])
    overwriting = "compose", "run/second.txt", "-o", "out.tfm", "--json", "run/first.toml"
    assert "would overwrite" in volmatch(*overwriting, status=2).stderr


def test_a_name_in_toml_may_have_any_letters(volmatch):
    (volmatch.folder / "gr\u00f6\u00dfe 5%20.txt").write_text(elastix_text("Translation", [0, 1, 0]))
    text = 'NumberOfParameters = 3\nTransform = "TranslationTransform"\nTransformParameters = [1, 0, 0]\n'
    (volmatch.folder / "t.toml").write_text(text + 'InitialTransformParameterFileName = "gr\u00f6\u00dfe 5%20.txt"\n')
    assert np.allclose(mapped(volmatch, "t.toml"), POINTS + [1, 1, 0])
    (volmatch.folder / "t.toml").write_text(text.replace("0]", "0.\u02df]"))
    assert "starts with TransformParameters" in volmatch("invert", "t.toml", "-o", "out.tfm", status=3).stderr


def test_elastixs_similarity_is_a_versor_a_shift_and_a_scale(volmatch):
    (volmatch.folder / "t.txt").write_text(elastix_text("Similarity", [0, 0, np.sin(np.pi / 8), 1, 2, 3, 1.2]))
    expected = 1.2 * (POINTS - CENTRE) @ rotation((0, 0, 1), 45).T + CENTRE + [1, 2, 3]
    assert np.allclose(mapped(volmatch, "t.txt"), expected, atol=1e-6)


@pytest.mark.parametrize(
    "text, message",
    [
        (elastix_text("SplineKernel", [0] * 24), "transformix -def all"),
        (elastix_text("Euler", [0] * 6, "gone.txt"), "gone.txt is not there"),
        (elastix_text("Euler", [0] * 6).replace('"true"', '"false"'), "UseDirectionCosines"),
        (elastix_text("Euler", [0] * 6).split("(CenterOf")[0], "truncated or damaged"),
        ('(Transform "EulerTransform")\n(NumberOfResolutions 4)\n', "settings, not its result"),
        ("1 0 0 5\n0 1 0 0\n0 0 1 0\n0 0 0 1\n", "does not state its axes"),
    ],
)
def test_what_could_be_misread_is_refused(volmatch, text, message):
    (volmatch.folder / "t.txt").write_text(text)
    assert message in volmatch("invert", "t.txt", "-o", "out.tfm", status=3).stderr


@pytest.mark.parametrize(
    "command, status, message",
    [
        ("warp image.nrrd -o out.nrrd", 2, "TRANSFORM is required"),
        ("warp image.nrrd affine.tfm -o out.nrrd", 2, "give --like"),
        ("warp image.nrrd affine.tfm near.nrrd -o out.nrrd", 2, "give --like"),
        ("warp image.nrrd near.nrrd,affine.tfm -o out.nrrd", 2, "an argument of its own"),
        ("warp image.nrrd near.nrrd [affine.tfm,1] -o out.nrrd", 2, "volmatch invert"),
        ("warp affine.tfm image.nrrd -o out.nrrd", 3, "Check the order"),
        ("warp image.nrrd near.nrrd absent.tfm -o out.nrrd", 3, "no such file"),
        ("compose near.nrrd affine.tfm -o out.tfm", 2, "the result is a field"),
        ("compose rigid.txt affine.tfm -o out.nrrd", 2, "the result is linear"),
        ("compose rigid.txt affine.tfm -o affine.tfm", 2, "would overwrite"),
        ("invert near.nrrd -o out.tfm", 2, "the result is a field"),
        ("strain affine.tfm -o out.nrrd", 2, "has no grid"),
    ],
)
def test_a_wrong_list_gets_one_line(volmatch, parts, command, status, message):
    (line,) = volmatch(*command.split(), status=status).stderr.splitlines()
    assert message in line and not list(volmatch.folder.glob("out*"))
