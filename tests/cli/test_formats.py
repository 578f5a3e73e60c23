"""Inputs: every valid form means the same scan, and every broken one is refused by name."""

import resource
import subprocess
from dataclasses import replace

import dicom_cases
import hdf5_cases
import laboratory_cases
import numpy as np
import pytest
import zarr_cases
from format_cases import BROKEN, SCAN, TILTED, TRIPLES, UNSPACED, UPRIGHT, VALID, VOXELS, metaimage, nifti, nrrd, tiff
from format_writers import dicom_name, write_dicom, write_nrrd

MEMORY_CAP = 2 << 30
SHIFT = np.array([1, -1, 0])
SEARCH = "--template", 3, "--search", 3
INTERIOR = (slice(3, -3),) * 3


def name_of(case):
    return case.name


def shifted(scan):
    return scan.holding(np.roll(scan.voxels, SHIFT[::-1], (0, 1, 2)))


def describe(volmatch, path, *options):
    return volmatch.json("info", path, *options)["files"][0]


def axes_of(described):
    return np.transpose(described["directions"]) * described["spacing"]


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))


@pytest.mark.parametrize(
    "case", VALID + dicom_cases.VALID + laboratory_cases.VALID + hdf5_cases.VALID + zarr_cases.VALID, ids=name_of
)
def test_a_valid_file_means_its_scan(volmatch, tmp_path, case):
    path = case.write(tmp_path)
    described = describe(volmatch, path)
    assert described["unit"] == case.unit
    assert (described["min"], described["max"]) == (case.means.voxels.min(), case.means.voxels.max())
    tolerance = 1e-5 * case.means.spacing.max()
    np.testing.assert_allclose(axes_of(described), case.means.axes, atol=tolerance)
    np.testing.assert_allclose(described["origin"], case.means.origin, atol=tolerance)

    # With one candidate and one voxel, the cost is the difference of the two volumes.
    write_nrrd(tmp_path / "plain.nrrd", case.means, {"space units": f'"{case.unit}" ' * 3})
    run = volmatch(
        "match", path, "plain.nrrd", "-o", "field.nrrd", "--cost", "cost.nrrd", "--template", 1, "--search", 1
    )
    cost = volmatch.load("cost.nrrd").data
    assert cost.shape == case.means.voxels.T.shape and not cost.any()
    assert case.says in run.stderr if case.says else described["notes"] == []


@pytest.mark.parametrize(
    "case", BROKEN + dicom_cases.BROKEN + laboratory_cases.BROKEN + hdf5_cases.BROKEN + zarr_cases.BROKEN, ids=name_of
)
def test_a_broken_file_is_refused_by_name(volmatch, tmp_path, case):
    path = case.write(tmp_path)
    write_nrrd(tmp_path / "plain.nrrd", SCAN)
    before = sorted(tmp_path.iterdir())
    for pair in [(path, "plain.nrrd"), ("plain.nrrd", path)]:
        run = volmatch(*pair, "-o", "field.nrrd", "--quiet", "--device", "cpu", status=3, preexec_fn=cap_memory)
        message = [line for line in run.stderr.splitlines() if "warning:" not in line]
        assert f"{path}: " in message[0] and case.says in run.stderr.rpartition(f"{path}: ")[2]
        assert len(message) <= 2
        assert sorted(tmp_path.iterdir()) == before


@pytest.mark.parametrize(
    "stored",
    [
        replace(SCAN, voxels=VOXELS[::-1], axes=SCAN.axes * [1, 1, -1], origin=SCAN.origin + 11 * SCAN.axes[:, 2]),
        replace(SCAN, voxels=VOXELS.T, axes=SCAN.axes[:, ::-1]),
    ],
    ids=["flipped", "permuted"],
)
def test_the_order_of_storage_does_not_matter(volmatch, tmp_path, stored):
    write_nrrd(tmp_path / "fixed.nrrd", stored)
    nifti(shifted(SCAN))(tmp_path / "moving.nii")
    volmatch("match", "fixed.nrrd", "moving.nii", "-o", "field.nrrd", *SEARCH)
    assert np.abs(volmatch.load("field.nrrd").data[INTERIOR] - SCAN.axes @ SHIFT).max() < 1e-5


@pytest.mark.parametrize("fixed_unit, per_mm", [("um", 1000), ("mm", 1)])
def test_microns_register_against_millimetres(volmatch, tmp_path, fixed_unit, per_mm):
    moving_unit, moving_per_mm = ("mm", 1) if fixed_unit == "um" else ("um", 1000)
    nrrd(SCAN.scaled(per_mm), space_units=f'"{fixed_unit}" ' * 3)(tmp_path / "fixed.nrrd")
    metaimage(shifted(SCAN).scaled(moving_per_mm), DistanceUnits=moving_unit)(tmp_path / "moving.mha")
    volmatch("match", "fixed.nrrd", "moving.mha", "-o", "field.nrrd", *SEARCH)
    field = volmatch.load("field.nrrd")
    np.testing.assert_allclose(field.origin, SCAN.origin * per_mm)
    assert np.abs(field.data[INTERIOR] / per_mm - SCAN.axes @ SHIFT).max() < 1e-5
    assert describe(volmatch, "field.nrrd")["unit"] == fixed_unit


def test_gantry_tilt_is_kept_or_the_output_format_refused(volmatch, tmp_path):
    write_dicom(tmp_path / "fixed", TILTED)
    write_nrrd(tmp_path / "moving.nrrd", TILTED.holding(np.roll(VOXELS, 1, 0)))
    volmatch("match", "fixed", "moving.nrrd", "-o", "field.nrrd", *SEARCH)
    assert np.abs(volmatch.load("field.nrrd").data[INTERIOR] - TILTED.axes[:, 2]).max() < 1e-5
    assert "sheared" in volmatch("fixed", "moving.nrrd", "-o", "field.nii", status=4).stderr


@pytest.mark.parametrize("options, scan", [((), UNSPACED), (("--spacing", "0.625,1.25,2.5"), UPRIGHT)])
def test_spacing_turns_voxels_into_millimetres(volmatch, tmp_path, options, scan):
    tiff()(tmp_path / "fixed.tif")
    tiff(shifted(SCAN).voxels)(tmp_path / "moving.tif")
    run = volmatch("match", "fixed.tif", "moving.tif", "-o", "field.nrrd", *SEARCH, *options)
    assert np.all(volmatch.load("field.nrrd").data[INTERIOR] == scan.axes @ SHIFT)
    assert describe(volmatch, "field.nrrd")["unit"] == ("mm" if options else "voxel")
    assert ("in voxels" in run.stderr) == (not options)


@pytest.mark.parametrize("wanted", ["4", "T2 axial", "2.25.7.4"])
def test_series_picks_one_of_several(volmatch, tmp_path, wanted):
    write_dicom(tmp_path / "study", SCAN)
    write_dicom(tmp_path / "study", UPRIGHT.holding(VOXELS[:5]), SeriesNumber=4, SeriesDescription="T2 axial")
    assert describe(volmatch, "study", "--series", wanted)["size"] == [20, 18, 5]
    assert "Choose one with --series" in volmatch("info", "study", "--series", 9, status=3).stderr


def test_a_dicom_slice_cut_anywhere_is_refused(volmatch, tmp_path):
    write_dicom(tmp_path / "series", SCAN.holding(VOXELS[:3]))
    last = (tmp_path / "series" / dicom_name(2)).rename(tmp_path / "series" / "last.dcm")
    whole = last.read_bytes()
    for size in range(0, len(whole) - VOXELS[0].nbytes + 20, 14):
        last.write_bytes(whole[:size])
        assert "last.dcm" in volmatch("info", "series", status=3).stderr


@pytest.mark.parametrize("name, save", [("v.nrrd", nrrd), ("v.nii", nifti), ("v.mha", metaimage)])
def test_nan_and_infinity_are_missing_in_every_format(volmatch, tmp_path, name, save):
    scan = SCAN.as_type("f4")
    scan.voxels[6, 9, 4:8] = np.nan, np.inf, -np.inf, np.nan
    save(scan)(tmp_path / name)
    described = describe(volmatch, name)
    assert (described["missing_voxels"], described["min"], described["max"]) == (4, VOXELS.min(), VOXELS.max())
    volmatch("match", name, name, "-o", "field.nrrd", *SEARCH)
    assert not volmatch.load("field.nrrd").data.any()


def test_info_shows_each_file(volmatch, tmp_path):
    nifti(replace(UPRIGHT, axes=UPRIGHT.axes[:, [1, 2, 0]] * [1, -1, -1]), sform_code=0)(tmp_path / "a.nii")
    metaimage(replace(TRIPLES.as_type("f8"), axes=TILTED.axes), DistanceUnits="um")(tmp_path / "b.mha")
    first, second = (" ".join(text.split()) for text in volmatch("info", "a.nii", "b.mha").stdout.split("b.mha"))
    for fact in ["size 20 x 18 x 12", "type uint16", "spacing 1.25 x 2.5 x 0.625", "unit mm", "origin (0, 0, 0)"]:
        assert fact in first
    assert "toward PIR x" in first and "value range 10 to 119 missing 0 voxels" in first
    assert "float64, 3 components" in second and "unit um" in second and "sheared by 14 degrees" in second


@pytest.mark.parametrize("name", ["copy.nrrd", "copy.nii.gz", "copy.mha"])
def test_a_field_that_itk_wrote_is_read(volmatch, tmp_path, itk_apply, name):
    metaimage(TRIPLES.holding(TRIPLES.voxels * np.float32([1, 0, 0])))(tmp_path / "field.mha")
    subprocess.run([itk_apply, "copy", "field.mha", name], cwd=tmp_path, check=True)
    described = describe(volmatch, name)
    assert (described["type"], described["components"]) == ("float64", 3)
    assert (described["min"], described["max"]) == (0, VOXELS.max())
    np.testing.assert_allclose(axes_of(described), SCAN.axes, atol=1e-5)


def test_spacing_is_for_the_volume_that_has_none(volmatch, tmp_path):
    write_nrrd(tmp_path / "fixed.nrrd", UPRIGHT)
    tiff()(tmp_path / "bare.tif")
    arguments = ["match", "fixed.nrrd", "bare.tif", "-o", "field.nrrd", "--search", "1"]
    assert "give --spacing" in volmatch(*arguments, status=3).stderr
    volmatch(*arguments, "--spacing", "3")
    np.testing.assert_allclose(volmatch.load("field.nrrd").axes, UPRIGHT.axes)
    volmatch("warp", "bare.tif", "field.nrrd", "-o", "warped.nrrd", "--like", "fixed.nrrd", "--spacing", "3")
    np.testing.assert_allclose(volmatch.load("warped.nrrd").axes, UPRIGHT.axes)
    stated, bare = volmatch.json("info", "fixed.nrrd", "bare.tif", "--spacing", "3")["files"]
    assert stated["spacing"] == list(UPRIGHT.spacing) and bare["spacing"] == [3, 3, 3]
