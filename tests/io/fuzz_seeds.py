"""fuzz_seeds.py FOLDER: writes the fuzzer's first inputs into FOLDER/EXTENSION/."""

import struct
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import dicom_cases
import format_cases
import laboratory_cases
import test_frames
import vtk_files

READER_OF = {".nhdr": "nrrd", ".gz": "nii", ".mhd": "mha", ".tiff": "tif", ".hdf5": "h5", "": "dcm"}


def put(extension: str, name: str, data: bytes) -> None:
    folder = Path(sys.argv[1]) / extension
    folder.mkdir(exist_ok=True)
    (folder / name).write_bytes(data)


cases = [case for module in (format_cases, dicom_cases, laboratory_cases) for case in module.VALID + module.BROKEN]
cases += [format_cases.Case(name, [save]) for name, save, *_ in test_frames.SERIES]
for number, case in enumerate(cases):
    with TemporaryDirectory() as scratch:
        path = case.write(Path(scratch))
        seed = min(path.iterdir(), default=path) if path.is_dir() else path
        if seed.is_file():
            put(READER_OF.get(seed.suffix.lower(), seed.suffix.lower()[1:]), str(number), seed.read_bytes())
# The data file that the headers name.
(Path(sys.argv[1]) / "v.raw").write_bytes(format_cases.RAW)
for compressor in "None", "ZLib":
    put("vti", compressor, b"")
    image = vtk_files.image_of((4, 3, 2), grey=format_cases.VOXELS[:4, :3, :2])
    settings = "EncodeAppendedDataOff", f"SetCompressorTypeTo{compressor}"
    vtk_files.write(Path(sys.argv[1]) / "vti" / compressor, image, *settings)
put("csv", "slicer", b"# CoordinateSystem = 0\n# columns = id,x,y,z,associatedNodeID\nA,1,2,3,,2,0\nB,,,,,0,0\n")
put("csv", "table", b"label;l;p;s;defined\nA;1,5;2;3;1\nB;0;0;0;0\n")
put("csv", "elastix", b"point\n2\n1 2 3\n4 5 6\n")
put("json", "markups", b'{"markups": [{"coordinateUnits": "um", "controlPoints": [{"position": [1, 2, 3]}]}]}')
put("tfm", "shift", b"Transform: TranslationTransform_double_3_3\nParameters: 1 2 3\nFixedParameters:\n")
put("tfm", "elastix", b'(Transform "EulerTransform")\n(NumberOfParameters 6)\n(TransformParameters 0 0 1 2 3 4)\n')
put("tfm", "matrix", b"1 0 0 0\n0 1 0 0\n0 0 1 0\n")
put("mat", "column", struct.pack("<5i10s3d", 0, 3, 1, 0, 10, b"Transform", 1, 2, 3) * 2)
