"""fuzz_seeds.py FOLDER: writes the fuzzer's first inputs into FOLDER/EXTENSION/."""

import struct
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from format_cases import BROKEN, VALID

READER_OF = {".nhdr": "nrrd", ".gz": "nii", ".mhd": "mha", ".tiff": "tif", "": "dcm"}


def put(extension: str, name: str, data: bytes) -> None:
    folder = Path(sys.argv[1]) / extension
    folder.mkdir(exist_ok=True)
    (folder / name).write_bytes(data)


for number, case in enumerate(VALID + BROKEN):
    with TemporaryDirectory() as scratch:
        path = case.write(Path(scratch))
        seed = min(path.iterdir(), default=path) if path.is_dir() else path
        if seed.is_file():
            put(READER_OF.get(seed.suffix.lower(), seed.suffix.lower()[1:]), str(number), seed.read_bytes())
put("tfm", "shift", b"Transform: TranslationTransform_double_3_3\nParameters: 1 2 3\nFixedParameters:\n")
put("tfm", "elastix", b'(Transform "EulerTransform")\n(NumberOfParameters 6)\n(TransformParameters 0 0 1 2 3 4)\n')
put("tfm", "matrix", b"1 0 0 0\n0 1 0 0\n0 0 1 0\n")
put("mat", "column", struct.pack("<5i10s3d", 0, 3, 1, 0, 10, b"Transform", 1, 2, 3) * 2)
