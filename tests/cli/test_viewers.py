"""What ParaView and ImageJ make of the outputs, and what volmatch makes of VTK's images."""

import shlex
import subprocess
import sys

import nibabel
import numpy as np
import pytest
import tifffile
import vtk_files
from field_cases import field_of, grid, save_in_microns, textured, wavy
from vtkmodules.vtkCommonCore import vtkMath

from synthetic import Volume, grains, linear_map, rotation

PRINCIPAL = np.array([0.05, 0.02, -0.18])
AXES = rotation((2, -1, 1), 50)
GREEN = AXES * PRINCIPAL @ AXES.T
STRETCH = AXES * np.sqrt(1 + 2 * PRINCIPAL) @ AXES.T
RAW = "EncodeAppendedDataOff"


def principal_values_in_vtk(components):
    """As VTK's filters take a tensor."""
    tensor = list(components) + [0.0] * (9 - len(components))
    if len(components) == 6:
        vtkMath.TensorFromSymmetricTensor(tensor)
    values = [0.0] * 3
    vtkMath.Diagonalize3x3(np.reshape(tensor, (3, 3)).tolist(), values, np.zeros((3, 3)).tolist())
    return sorted(values, reverse=True)


@pytest.mark.parametrize("output", ["e.vti", "e.vti --compress", "e.nrrd", "e.mha", "e.nii", "e.nii.gz"])
def test_vtk_finds_the_principal_strains(volmatch, output):
    volmatch.save("field.nrrd", field_of(linear_map(STRETCH, grid().centre())))
    name, *options = output.split()
    volmatch("strain", "field.nrrd", "-o", name, *options)
    tensors = vtk_files.values(vtk_files.read(volmatch.folder / name))
    assert len(tensors) == grid().data.size and np.allclose(tensors, GREEN.ravel(), atol=2e-5)
    assert principal_values_in_vtk(tensors[-1]) == pytest.approx(PRINCIPAL, abs=2e-5)


def test_only_a_field_is_labelled_as_vectors(volmatch):
    volmatch.save("field.nrrd", field_of(wavy()))
    volmatch("strain", "field.nrrd", "-o", "e.vti", "--measure", "hencky")
    tensors = vtk_files.read(volmatch.folder / "e.vti").GetPointData().GetTensors()
    assert (tensors.GetName(), tensors.GetComponentName(5)) == ("hencky_strain", "yz")
    for name in "e.vti", "e.nrrd":
        volmatch("strain", "field.nrrd", "-o", name, "--measure", "principal")
    data = vtk_files.read(volmatch.folder / "e.vti").GetPointData()
    assert data.GetVectors() is None and data.GetScalars().GetComponentName(2) == "third"
    assert b"intent_code" not in (volmatch.folder / "e.nrrd").read_bytes()


@pytest.mark.parametrize("name", ["old.nrrd", "old.mha", "old.nii.gz"])
def test_strain_files_with_six_components_still_open(volmatch, name):
    """As version 0.2.0 wrote them: the upper triangle, labelled as a vector."""
    on = Volume(np.zeros((6, 5, 4)))
    volmatch.save("field.nrrd", field_of(linear_map(STRETCH, on.centre()), on))
    volmatch("strain", "field.nrrd", "-o", "new.vti")
    old = on.with_data((on.data[..., None] + GREEN[np.triu_indices(3)]).astype("f4"))
    body, path = vtk_files.in_vtk_order(old.data).tobytes(), volmatch.folder / name
    if name == "old.nrrd":
        path.write_bytes(old.nrrd_header()[:-1] + b"components:=xx xy xz yy yz zz\n\n" + body)
    elif name == "old.mha":
        header = "NDims = 3\nBinaryData = True\nElementSpacing = 1 1 1\nDimSize = 6 5 4\nElementNumberOfChannels = 6\n"
        path.write_bytes(f"{header}ElementType = MET_FLOAT\nElementDataFile = LOCAL\n".encode() + body)
    else:
        image = nibabel.Nifti1Image(old.data[:, :, :, None], np.diag([-1.0, -1, 1, 1]))
        image.header.set_intent("vector")
        image.to_filename(path)
    assert volmatch.json("info", name)["files"][0]["components"] == 6
    volmatch("compare", name, "new.vti", "--tolerance", 1e-5)
    volmatch("compare", "new.vti", name, "--tolerance", 1e-5)
    old.data[3, 2, 1, 5] += 1
    volmatch.save("changed.nrrd", old)
    for other in name, "new.vti":
        found = volmatch.json("compare", other, "changed.nrrd", status=1)
        assert found["difference"]["max"] == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("options", [(), ("--compress",)])
def test_vtk_places_a_field_on_a_sheared_grid(volmatch, options):
    on = grid((70, 50, 40), grid().axes @ [[1, 0, 0], [0, -1, 0.3], [0, 0, 1]])
    field = field_of(wavy(), on)
    volmatch("compose", volmatch.save("field.nrrd", field), "-o", "field.vti", *options)
    image = vtk_files.read(volmatch.folder / "field.vti")
    assert image.GetPointData().GetVectors().GetName() == "displacement"
    assert np.allclose(vtk_files.values(image), vtk_files.in_vtk_order(field.data), atol=1e-6)
    assert np.allclose(vtk_files.points(image), vtk_files.in_vtk_order(on.points()), atol=1e-9)


def test_a_vti_serves_as_a_field_and_as_an_image(volmatch):
    volmatch.save("field.nrrd", field_of(wavy()))
    volmatch.save("image.nrrd", textured("i2"))
    volmatch("compose", "field.nrrd", "-o", "field.vti")
    volmatch("warp", "image.nrrd", "field.nrrd", "-o", "expected.nrrd")
    volmatch("warp", "image.nrrd", "field.vti", "-o", "warped.vti")
    volmatch("compare", "warped.vti", "expected.nrrd")
    found = vtk_files.values(vtk_files.read(volmatch.folder / "warped.vti"))
    assert found.dtype == "i2" and np.array_equal(found, vtk_files.in_vtk_order(volmatch.load("expected.nrrd").data))


@pytest.mark.parametrize(
    "settings",
    [
        ("SetCompressorTypeToNone", "SetHeaderTypeToUInt64"),
        ("SetCompressorTypeToNone", "SetByteOrderToBigEndian"),
        ("SetCompressorTypeToZLib", "SetHeaderTypeToUInt32"),
        ("SetCompressorTypeToZLib", "SetHeaderTypeToUInt64", "SetByteOrderToBigEndian"),
        ("SetCompressorTypeToLZ4",),
    ],
)
@pytest.mark.parametrize("encoding", [RAW, "EncodeAppendedDataOn", "SetDataModeToBinary"])
def test_a_field_that_vtk_saved_again_is_the_same(volmatch, settings, encoding):
    save_in_microns(volmatch.folder / "field.nrrd", field_of(wavy(), grid((70, 50, 40))))
    volmatch("compose", "field.nrrd", "-o", "field.vti")
    vtk_files.write(volmatch.folder / "saved.vti", vtk_files.read(volmatch.folder / "field.vti"), encoding, *settings)
    volmatch("compare", "saved.vti", "field.vti")
    found = volmatch.json("info", "saved.vti")["files"][0]
    assert found["unit"] == "um" and not found["notes"]


def test_vtks_own_tensor_order_and_extent_are_followed(volmatch):
    tensors = np.zeros((4, 3, 2, 6), "f4") + np.float32([11, 22, 33, 12, 23, 13])
    image = vtk_files.image_of((4, 3, 2), strain=tensors, vtkValidPointMask=np.ones((4, 3, 2), "u1"))
    image.GetPointData().SetActiveTensors("strain")
    image.SetExtent(5, 8, -1, 1, 0, 1)
    vtk_files.write(volmatch.folder / "e.vti", image, RAW)
    expected = Volume(0 * tensors + np.float32([11, 12, 13, 22, 23, 33]), origin=np.array([5, -1, 0]))
    volmatch("compare", "e.vti", volmatch.save("expected.nrrd", expected))


@pytest.mark.parametrize("dtype", ["u1", "i2", "f8"])
def test_values_as_text(volmatch, dtype):
    data = (textured().data - 500).astype(dtype)
    vtk_files.write(volmatch.folder / "in.vti", vtk_files.image_of(data.shape, grey=data), "SetDataModeToAscii")
    volmatch("compare", "in.vti", volmatch.save("expected.nrrd", Volume(data)))


def test_each_cell_is_a_voxel_at_its_centre(volmatch):
    data, axes = textured("u2").data, AXES @ np.diag([0.5, 1, 2])
    image = vtk_files.image_of(np.add(data.shape, 1), grey=data)
    image.GetCellData().ShallowCopy(image.GetPointData())
    image.GetPointData().Initialize()
    image.SetSpacing(0.5, 1, 2)
    image.SetDirectionMatrix(AXES.ravel())
    vtk_files.write(volmatch.folder / "in.vti", image)
    volmatch("compare", "in.vti", volmatch.save("expected.nrrd", Volume(data, axes, axes @ [0.5, 0.5, 0.5])))


def test_lzma_is_refused_with_a_conversion_that_works(volmatch):
    data = textured("u2").data
    vtk_files.write(volmatch.folder / "in.vti", vtk_files.image_of(data.shape, grey=data), "SetCompressorTypeToLZMA")
    remedy = volmatch("info", "in.vti", status=3).stderr.partition("python3 ")[2].replace("'IN'", "'in.vti'")
    subprocess.run([sys.executable, *shlex.split(remedy)], cwd=volmatch.folder, check=True)
    volmatch("compare", "OUT.vti", volmatch.save("expected.nrrd", Volume(data)))


@pytest.mark.parametrize(
    "old, new, message",
    [
        (b"vtkOther", b"another1", "2 arrays"),
        (b"0 33 0 31", b"0 34 0 31", "its extent needs"),
        (b'<Piece Extent="0 33', b'<Piece Extent="0 20', "in pieces"),
        (b'Spacing="1 1 1"', b'Spacing="1 1 x"', "Spacing is invalid"),
        (b'"UInt16"', b'"String"', "String, is not supported"),
        (b'offset="0"    ', b'offset="99999"', "truncated"),
        (b"</VTKFile>", b"", "truncated"),
    ],
)
def test_a_vti_that_cannot_be_used_is_refused(volmatch, old, new, message):
    data, path = textured("u2").data, volmatch.folder / "in.vti"
    vtk_files.write(path, vtk_files.image_of(data.shape, grey=data, vtkOther=0 * data), RAW)
    path.write_bytes(path.read_bytes().replace(old, new))
    assert message in volmatch("info", "in.vti", status=3).stderr


@pytest.mark.parametrize("measure, values", [("jacobian", [np.linalg.det(STRETCH)]), ("green", GREEN.ravel())])
def test_strain_as_a_tiff_stack_has_a_channel_for_each_component(volmatch, measure, values):
    on = Volume(np.zeros((8, 7, 6)), np.diag([0.5, 0.5, 2]))
    volmatch.save("field.nrrd", field_of(linear_map(STRETCH, on.centre()), on))
    volmatch("strain", "field.nrrd", "-o", "e.tif", "--measure", measure)
    with tifffile.TiffFile(volmatch.folder / "e.tif") as file:
        assert file.imagej_metadata["spacing"] == 2
        assert np.allclose(file.asarray().reshape(6, -1, 7, 8), np.reshape(values, (-1, 1, 1)), atol=2e-5)
    assert "for a field" in volmatch("compose", "field.nrrd", "-o", "field.tif", status=2).stderr


def test_the_images_of_a_registration_as_tiff_stacks(volmatch):
    data, axes = (255 * grains((34, 32, 30), 0)).astype("u1"), np.diag([0.5, 0.5, 0.5])
    pair = [volmatch.save(f"s{shift}.nrrd", Volume(np.roll(data, shift, 0), axes)) for shift in (0, 1)]
    spacings = {"warped": 0.5, "confidence": 1, "uncertainty": 1}
    for kind in "nrrd", "tif":
        volmatch(*pair, "--step", 2, *(word for name in spacings for word in (f"--{name}", f"{name}.{kind}")))
    for name, spacing in spacings.items():
        expected = volmatch.load(f"{name}.nrrd").data
        with tifffile.TiffFile(volmatch.folder / f"{name}.tif") as file:
            assert file.imagej_metadata["spacing"] == spacing
            assert file.asarray().dtype == expected.dtype and np.array_equal(file.asarray().T, expected)


def test_what_a_tiff_cannot_hold_is_refused_before_the_work(volmatch):
    data = grains((20, 20, 20), 0)
    upright, shifted = volmatch.save("a.nrrd", Volume(data)), volmatch.save("b.nrrd", Volume(data, origin=np.ones(3)))
    assert "float64" in volmatch(upright, upright, "--warped", "w.tif", "--dry-run", status=4).stderr
    assert "origin" in volmatch(shifted, upright, "--uncertainty", "u.tif", "--dry-run", status=4).stderr
    for option in "-o", "--inverse":
        assert "for a field" in volmatch(upright, upright, option, "f.tif", "--dry-run", status=2).stderr
