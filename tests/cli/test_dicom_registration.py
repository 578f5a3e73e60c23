"""DICOM's spatial registration objects, against pydicom and the equations of PS3.3 C.20."""

import subprocess
from dataclasses import replace

import numpy as np
import pydicom
import pytest
from field_cases import field_of, grid, wavy
from format_cases import SCAN, TILTED
from format_writers import Scan, dataset, decimals, write_dicom, write_dicom_file
from nibabel.affines import apply_affine, from_matvec
from pydicom import uid
from test_transforms import POINTS, mapped

from synthetic import Volume, rotation

RIGID, DEFORMABLE = "1.2.840.10008.5.1.4.1.1.66.1", "1.2.840.10008.5.1.4.1.1.66.3"
FIXED = {"FrameOfReferenceUID": "2.25.11", "StudyInstanceUID": "2.25.21", "SeriesNumber": 1}
MOVING = {"FrameOfReferenceUID": "2.25.12", "StudyInstanceUID": "2.25.22", "SeriesNumber": 2}
PATIENT = {
    "SpecificCharacterSet": "ISO_IR 100",
    "PatientName": "Müller^Jörg",
    "PatientID": "7",
    "StudyID": "3",
    "StudyDate": "20240229",
    "StudyTime": "1200",
}
TURN = from_matvec(rotation((1, 2, 3), 8), [3, -2, 1])
STRETCH = from_matvec(rotation((0, 1, 1), -5) @ np.diag([1.1, 1, 0.9]), [-1, 4, 2])


def export(volmatch, name, volume, **attributes):
    scan = Scan(volume.data.T.astype("u2"), volume.axes, volume.origin).mapped(rotation((1, 1, 0), 10))
    write_dicom(volmatch.folder / name, scan, **PATIENT, **attributes)


def validated(path):
    report = subprocess.run(["dciodvfy", path], capture_output=True, text=True, errors="replace").stderr
    assert "SpatialRegistration" in report and "Error" not in report, report
    return pydicom.dcmread(path)


def matrix_of(item):
    return np.reshape(item.FrameOfReferenceTransformationMatrix, (4, 4)).astype(float)


def vectors_of(item):
    (stored,) = item.DeformableRegistrationGridSequence
    row, column = np.reshape(stored.ImageOrientationPatient, (2, 3)).astype(float)
    axes = np.transpose([row, column, np.cross(row, column)]) * stored.GridResolution
    vectors = np.frombuffer(stored.VectorGridData, "<f4").reshape(*stored.GridDimensions[::-1], 3)
    return Volume(vectors.swapaxes(0, 2), axes, np.array(stored.ImagePositionPatient, float))


def instances_in(folder):
    return {pydicom.dcmread(path).SOPInstanceUID for path in folder.iterdir()}


def referenced(items):
    return {item.ReferencedSOPInstanceUID for item in items}


@pytest.mark.parametrize("moving", [MOVING, FIXED | {"SeriesNumber": 2}], ids=["two_studies", "one_frame"])
def test_the_objects_of_a_registration_are_valid_and_lead_as_the_standard_says(
    volmatch, tmp_path, follow_up_ct, moving
):
    export(volmatch, "fixed", follow_up_ct.fixed, **FIXED)
    export(volmatch, "moving", follow_up_ct.moving, **moving)
    volmatch("fixed", "moving", "-o", "f.dcm", "--transform", "t.dcm", "--inverse", "i.dcm", "--step", 2)
    volmatch("fixed", "moving", "-o", "f.nrrd", "--transform", "t.tfm", "--inverse", "i.nrrd", "--step", 2)
    frames = FIXED["FrameOfReferenceUID"], moving["FrameOfReferenceUID"]

    rigid = validated(tmp_path / "t.dcm")
    assert (rigid.SOPClassUID, rigid.FrameOfReferenceUID, rigid.StudyInstanceUID) == (RIGID, frames[0], "2.25.21")
    assert (rigid.PatientName, rigid.PatientID) == ("Müller^Jörg", "7")
    assert tuple(item.FrameOfReferenceUID for item in rigid.RegistrationSequence) == frames
    for item, folder in zip(rigid.RegistrationSequence, ["fixed", "moving"], strict=True):
        assert referenced(item.ReferencedImageSequence) == instances_in(tmp_path / folder)
    own, other = (
        matrix_of(item.MatrixRegistrationSequence[0].MatrixSequence[0]) for item in rigid.RegistrationSequence
    )
    there = mapped(volmatch, "t.tfm")
    assert np.array_equal(own, np.eye(4)) and np.abs(there - POINTS).max() > 1
    assert np.abs(apply_affine(other, there) - POINTS).max() < 1e-5
    assert np.abs(mapped(volmatch, "t.dcm") - there).max() < 1e-5

    for name, ends, source in ("f", frames, "moving"), ("i", frames[::-1], "fixed"):
        deformable, field = validated(tmp_path / f"{name}.dcm"), volmatch.load(f"{name}.nrrd")
        (item,) = deformable.DeformableRegistrationSequence
        assert (deformable.SOPClassUID, deformable.FrameOfReferenceUID, item.SourceFrameOfReferenceUID) == (
            DEFORMABLE,
            *ends,
        )
        assert referenced(item.ReferencedImageSequence) == instances_in(tmp_path / source)
        assert np.array_equal(matrix_of(item.PreDeformationMatrixRegistrationSequence[0]), np.eye(4))
        assert np.array_equal(matrix_of(item.PostDeformationMatrixRegistrationSequence[0]), np.eye(4))
        assert np.array_equal(vectors_of(item).data, field.data)
        assert np.abs(vectors_of(item).points() - field.points()).max() < 1e-4
        volmatch("compose", f"{name}.dcm", "-o", "back.nrrd")
        volmatch("compare", "back.nrrd", f"{name}.nrrd", "--tolerance", 1e-4)


def matrix_items(*matrices):
    return [dataset(FrameOfReferenceTransformationMatrix=decimals(matrix, 9)) for matrix in matrices]


def rigid_item(frame, *matrices):
    return dataset(
        FrameOfReferenceUID=frame, MatrixRegistrationSequence=[dataset(MatrixSequence=matrix_items(*matrices))]
    )


def write_object(path, sop_class, syntax=uid.ImplicitVRLittleEndian, **attributes):
    write_dicom_file(path, None, syntax, SOPClassUID=sop_class, FrameOfReferenceUID="2.25.11", **attributes)


OWN, OTHER = rigid_item("2.25.11", np.eye(4)), rigid_item("2.25.12", TURN, STRETCH)


@pytest.mark.parametrize("items", [[OWN, OTHER], [OTHER, OWN], [OTHER], [rigid_item("2.25.11", TURN, STRETCH), OWN]])
def test_a_rigid_object_leads_from_the_moving_series_through_its_matrices_in_order(volmatch, tmp_path, items):
    write_object(tmp_path / "REG1", RIGID, RegistrationSequence=items)
    assert np.abs(apply_affine(STRETCH @ TURN, mapped(volmatch, "REG1")) - POINTS).max() < 1e-5


def deformable_item(field):
    spacing = np.linalg.norm(field.axes, axis=0)
    stored = dataset(
        ImagePositionPatient=decimals(field.origin),
        ImageOrientationPatient=decimals((field.axes / spacing).T[:2], 10),
        GridDimensions=list(field.data.shape[:3]),
        GridResolution=list(spacing),
        VectorGridData=field.data.swapaxes(0, 2).tobytes(),
    )
    return dataset(
        SourceFrameOfReferenceUID="2.25.12",
        PreDeformationMatrixRegistrationSequence=matrix_items(TURN),
        PostDeformationMatrixRegistrationSequence=matrix_items(STRETCH),
        DeformableRegistrationGridSequence=[stored],
    )


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian])
def test_a_deformable_object_adds_its_vectors_between_its_two_matrices(volmatch, tmp_path, syntax):
    field = field_of(wavy())
    field.data[3, 4, 5] = np.nan
    items = [dataset(SourceFrameOfReferenceUID="2.25.11"), deformable_item(field)]
    write_object(tmp_path / "d.dcm", DEFORMABLE, syntax, DeformableRegistrationSequence=items)
    assert "1 of its 14040 vectors are undefined" in volmatch("compose", "d.dcm", "-o", "out.nrrd").stderr
    expected = apply_affine(STRETCH, apply_affine(TURN, grid().points()) + np.nan_to_num(field.data))
    found = volmatch.load("out.nrrd")
    assert np.abs(found.points() + found.data - expected).max() < 1e-4


def test_an_object_that_leads_the_other_way_is_not_applied(volmatch, tmp_path):
    write_dicom(tmp_path / "fixed", SCAN, **FIXED)
    write_dicom(tmp_path / "moving", SCAN, **MOVING)
    write_object(tmp_path / "t.dcm", RIGID, RegistrationSequence=[OWN, OTHER])
    volmatch("warp", "moving", "t.dcm", "--like", "fixed", "-o", "out.nrrd")
    for command in "warp fixed t.dcm --like out.nrrd", "compose t.dcm --like moving", "moving fixed --initial t.dcm":
        assert "leads the other way" in volmatch(*command.split(), "-o", "wrong.nrrd", status=3).stderr


@pytest.mark.parametrize(
    "sop_class, attributes, message",
    [
        (RIGID, {"RegistrationSequence": [OWN, OTHER, rigid_item("2.25.13", TURN)]}, "registers 2 series"),
        (RIGID, {"RegistrationSequence": [rigid_item("2.25.12", np.ones((4, 4)))]}, "not an affine"),
        (RIGID, {"RegistrationSequence": [rigid_item("2.25.12")]}, "has no matrix"),
        (DEFORMABLE, {"DeformableRegistrationSequence": [deformable_item(grid())]}, "one vector for each point"),
        (uid.RTStructureSetStorage, {}, "no spatial registration object"),
    ],
)
def test_an_object_that_is_not_one_registration_is_refused(volmatch, tmp_path, sop_class, attributes, message):
    write_object(tmp_path / "t.dcm", sop_class, **attributes)
    assert message in volmatch("invert", "t.dcm", "-o", "out.tfm", status=3).stderr


@pytest.mark.parametrize(
    "command, status, message",
    [
        ("fixed v.nrrd -o out.dcm", 2, "two DICOM series"),
        ("v.nrrd fixed --transform out.dcm", 2, "two DICOM series"),
        ("fixed fixed -o out.dcm --spacing 2", 2, "their own spacing"),
        ("compose v.nrrd.tfm -o out.dcm", 2, "two DICOM series"),
        ("fixed bare -o out.dcm", 2, "the moving series lacks the UID"),
        ("fixed fixed --warped out.dcm", 2, "not an output format for an image"),
        ("tilted fixed -o out.dcm", 4, "sheared"),
    ],
)
def test_what_no_object_can_hold_is_refused_at_the_start(volmatch, tmp_path, command, status, message):
    write_dicom(tmp_path / "fixed", SCAN, **FIXED)
    write_dicom(tmp_path / "tilted", TILTED, **MOVING)
    write_dicom(tmp_path / "bare", replace(SCAN, origin=SCAN.origin + 1))
    volmatch.save("v.nrrd", grid())
    (tmp_path / "v.nrrd.tfm").write_text("Transform: IdentityTransform_double_3_3\nFixedParameters:\n")
    assert message in volmatch(*command.split(), status=status).stderr and not (tmp_path / "out.dcm").exists()
