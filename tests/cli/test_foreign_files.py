"""Fields in other programs' conventions, and the remedies that refusals give."""

import shlex
import subprocess
import sys

import hdf5_cases
import laboratory_cases
import nibabel
import numpy as np
import pytest
from format_cases import AXIS_BEFORE, BROKEN, RAW, SCAN, SPACING, VOXELS, nifti, nrrd
from format_writers import FLIP_TO_RAS, words

SHIFT = np.array([1.5, -2, 0.75])
PLACES = np.moveaxis(np.indices(VOXELS.shape)[::-1], 0, -1) @ SCAN.axes.T + SCAN.origin
EVERYWHERE = np.broadcast_to(SHIFT, PLACES.shape)


def nifti_field(vectors, scan=SCAN, **fields):
    return nifti(scan.holding(np.moveaxis(vectors, -1, 0)[:, None].astype("f4")), **fields)


def nrrd_field(vectors, scan=SCAN, key=None, **entries):
    changes = AXIS_BEFORE | {"space directions": "none " + words(f"({words(step, ',')})" for step in scan.axes.T)}
    kinds = "vector domain domain domain" + (f"\n{key}" if key else "")
    return nrrd(scan.holding(vectors.astype("f4")), changes, kinds=kinds, **entries)


def map_a_point(volmatch, field, status=0):
    (volmatch.folder / "in.csv").write_text("x,y,z\n" + words(PLACES[5, 6, 7], ","))
    return volmatch("points", "in.csv", field, "-o", "out.csv", status=status)


def assert_shifts(volmatch, field):
    map_a_point(volmatch, field)
    mapped = np.loadtxt(volmatch.folder / "out.csv", delimiter=",", skiprows=1)[:3]
    np.testing.assert_allclose(mapped - PLACES[5, 6, 7], SHIFT, atol=1e-4)


def follow(volmatch, refusal, name):
    """Runs the command in the message's last line."""
    program, *arguments = shlex.split(
        refusal.stderr.splitlines()[-1].replace("'IN'", repr(name)).replace("'PATH'", "'v'")
    )
    assert program == "python3"
    subprocess.run([sys.executable, *arguments], cwd=volmatch.folder, check=True)


@pytest.mark.parametrize(
    "name, save",
    [
        ("microns.nii", nifti_field(EVERYWHERE * 1e3, SCAN.scaled(1e3), intent_code=1007, xyzt_units=3)),
        ("metres.nii", nifti_field(EVERYWHERE @ FLIP_TO_RAS / 1e3, SCAN.scaled(1e-3), intent_code=1006, xyzt_units=1)),
        (
            "mixed.nrrd",
            nrrd_field(EVERYWHERE * [1, 1, 0.1], SCAN.mapped(np.diag([1, 1, 0.1])), space_units='"mm" "mm" "cm"'),
        ),
        ("slicer.nrrd", nrrd_field(EVERYWHERE, key="displacement field type:=resampling")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_vectors_are_in_the_unit_of_their_grid(volmatch, tmp_path, name, save):
    save(tmp_path / name)
    assert_shifts(volmatch, name)


def test_a_modeling_field_is_refused_and_can_be_turned_round(volmatch, tmp_path):
    nrrd_field(-EVERYWHERE, key="displacement field type:=modeling")(tmp_path / "slicer.nrrd")
    assert "modeling" in map_a_point(volmatch, "slicer.nrrd", status=3).stderr
    whole = (tmp_path / "slicer.nrrd").read_bytes()
    (tmp_path / "edited.nrrd").write_bytes(whole.replace(b"displacement field type:=modeling\n", b""))
    volmatch("invert", "edited.nrrd", "-o", "field.nrrd")
    assert_shifts(volmatch, "field.nrrd")


@pytest.mark.parametrize("marks", [{"intent_code": 1007, "intent_name": "Mapping"}, {"descrip": "Inverse Deformation"}])
def test_an_spm_deformation_is_refused_and_can_be_converted(volmatch, tmp_path, marks):
    nifti_field((PLACES + SHIFT) @ FLIP_TO_RAS, **marks)(tmp_path / "y_brain.nii")
    refusal = map_a_point(volmatch, "y_brain.nii", status=3)
    assert "SPM deformation" in refusal.stderr
    follow(volmatch, refusal, "y_brain.nii")
    assert_shifts(volmatch, "OUT.nii")


@pytest.mark.parametrize("name", ["second.nii", "brain.mgz"])
def test_nibabel_converts_what_is_not_read(volmatch, tmp_path, name):
    next(case for case in BROKEN + laboratory_cases.BROKEN if case.name == name).write(tmp_path)
    follow(volmatch, volmatch("info", name, status=3), name)
    np.testing.assert_allclose(volmatch.json("info", "OUT.nii")["files"][0]["origin"], SCAN.origin, atol=1e-4)
    assert np.array_equal(nibabel.load(tmp_path / "OUT.nii").get_fdata(), VOXELS.T)


def test_h5py_undoes_a_compression_that_is_not_read(volmatch, tmp_path):
    hdf5_cases.hdf5({"v": VOXELS}, compression="lzf")(tmp_path / "lzf.h5")
    follow(volmatch, volmatch("info", "lzf.h5", status=3), "lzf.h5")
    assert volmatch.json("info", "OUT.h5")["files"][0]["max"] == VOXELS.max()


def test_the_header_that_is_shown_for_raw_data_opens_it(volmatch, tmp_path):
    (tmp_path / "core 1.raw").write_bytes(RAW)
    advice, header = volmatch("info", "core 1.raw", status=3).stderr.split("\n", 1)
    assert "core 1.nhdr" in advice
    header = header.replace("1000 1000 800", "20 18 12").replace("0.01 0.01 0.01", words(SPACING))
    (tmp_path / "core 1.nhdr").write_text(header)
    described = volmatch.json("info", "core 1.nhdr")["files"][0]
    assert (described["spacing"], described["max"], described["notes"]) == (list(SPACING), VOXELS.max(), [])


def test_an_hdf5_file_is_not_overwritten_through_its_data_set(volmatch, tmp_path):
    hdf5_cases.hdf5({"v": VOXELS})(tmp_path / "scan.h5")
    assert "would overwrite" in volmatch("info", "scan.h5:/v", "--json", "scan.h5", status=2).stderr
