"""fuzz_seeds.py FOLDER: writes the fuzzer's first inputs into FOLDER/EXTENSION/."""

import struct
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import dicom_cases
import format_cases
import hdf5_cases
import laboratory_cases
import numpy as np
import SimpleITK as sitk
import test_dicom_registration as registration
import test_frames
import test_transform_classes as classes
import test_transforms
import test_zarr
import vtk_files
import zarr_cases
from field_cases import field_of, grid, wavy

READER_OF = {".nhdr": "nrrd", ".gz": "nii", ".mhd": "mha", ".tiff": "tif", ".hdf5": "h5", ".nxs": "h5", "": "dcm"}


def put(extension: str, name: str, data: bytes) -> None:
    folder = Path(sys.argv[1]) / extension
    folder.mkdir(exist_ok=True)
    (folder / name).write_bytes(data)


def packed(folder: Path) -> bytes:
    files = [file for file in sorted(folder.rglob("*")) if file.is_file()]
    return b"".join(f"@file {file.relative_to(folder)}\n".encode() + file.read_bytes() for file in files)


def written(extension: str, name: str) -> Path:
    put(extension, name, b"")
    return Path(sys.argv[1]) / extension / name


modules = format_cases, dicom_cases, laboratory_cases, hdf5_cases, zarr_cases
cases = [case for module in modules for case in module.VALID + module.BROKEN]
cases += [format_cases.Case(name, [save]) for name, save, *_ in test_frames.SERIES]
for number, case in enumerate(cases):
    with TemporaryDirectory() as scratch:
        path = case.write(Path(scratch))
        if path.suffix == ".zarr" or any(path.glob("*.tif")):
            put("zarr" if path.suffix == ".zarr" else "tifs", str(number), packed(path))
            continue
        seed = min(path.iterdir(), default=path) if path.is_dir() else path
        if seed.is_file():
            put(READER_OF.get(seed.suffix.lower(), seed.suffix.lower()[1:]), str(number), seed.read_bytes())
# The data file that the headers name.
(Path(sys.argv[1]) / "v.raw").write_bytes(format_cases.RAW)
for compressor in "None", "ZLib", "LZ4":
    for encoding in "EncodeAppendedDataOff", "EncodeAppendedDataOn", "SetDataModeToBinary", "SetDataModeToAscii":
        image = vtk_files.image_of((4, 3, 2), grey=format_cases.VOXELS[:4, :3, :2])
        vtk_files.write(written("vti", compressor + encoding), image, encoding, f"SetCompressorTypeTo{compressor}")
with TemporaryDirectory() as scratch:
    test_zarr.write_stores(Path(scratch), test_zarr.VALUES[:2, :, :6, :7, :9])
    for store in Path(scratch).glob("*.zarr"):
        put("zarr", store.name, packed(store))
spline = sitk.BSplineTransform(3)
field = sitk.DisplacementFieldTransform(sitk.GetImageFromArray(np.ones((2, 2, 2, 3)), isVector=True))
for name, transform in {
    "spline": spline,
    "all": sitk.CompositeTransform([sitk.Euler3DTransform(), spline, field]),
}.items():
    sitk.WriteTransform(transform, written("itk", f"{name}.h5"))
    sitk.WriteTransform(transform, text := written("tfm", f"{name}.tfm"))
    put(
        "tfm",
        f"inverse_{name}",
        text.read_bytes().replace(b": BSpline", b": InverseBSpline").replace(b": Disp", b": InverseDisp"),
    )
sitk.WriteTransform(spline, written("mat", "spline.mat"))
for kind, numbers in classes.LINEAR.items():
    put("tfm", kind, test_transforms.itk_text(kind, *numbers).encode())
nodes = "(GridSize 4 4 4)\n(GridOrigin -9 -9 -9)\n(GridSpacing 9 9 9)\n(GridIndex 0 0 0)\n"
put("tfm", "elastix_spline", test_transforms.elastix_text("BSpline", [1] * 192, more=nodes).encode())
put("toml", "shift", b'NumberOfParameters = 3\nTransform = "TranslationTransform"\nTransformParameters = [1, 2.5, 0]\n')
for syntax in "1.2.840.10008.1.2", "1.2.840.10008.1.2.1":
    rigid = [registration.OWN, registration.OTHER]
    deformable = [registration.deformable_item(field_of(wavy(), grid((3, 2, 2))))]
    registration.write_object(written("reg", f"r{syntax}"), registration.RIGID, syntax, RegistrationSequence=rigid)
    registration.write_object(
        written("reg", f"d{syntax}"), registration.DEFORMABLE, syntax, DeformableRegistrationSequence=deformable
    )
put("csv", "slicer", b"# CoordinateSystem = 0\n# columns = id,x,y,z,associatedNodeID\nA,1,2,3,,2,0\nB,,,,,0,0\n")
put("csv", "table", b"label;l;p;s;defined\nA;1,5;2;3;1\nB;0;0;0;0\n")
put("csv", "elastix", b"point\n2\n1 2 3\n4 5 6\n")
put("json", "markups", b'{"markups": [{"coordinateUnits": "um", "controlPoints": [{"position": [1, 2, 3]}]}]}')
put("tfm", "shift", b"Transform: TranslationTransform_double_3_3\nParameters: 1 2 3\nFixedParameters:\n")
put("tfm", "elastix", b'(Transform "EulerTransform")\n(NumberOfParameters 6)\n(TransformParameters 0 0 1 2 3 4)\n')
put("tfm", "matrix", b"1 0 0 0\n0 1 0 0\n0 0 1 0\n")
put("mat", "column", struct.pack("<5i10s3d", 0, 3, 1, 0, 10, b"Transform", 1, 2, 3) * 2)
