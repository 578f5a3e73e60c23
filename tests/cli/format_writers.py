"""Writes a scan in each input format, with libraries that volmatch does not use."""

import bz2
import gzip
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
import pydicom
import tifffile
from numpy.typing import NDArray
from pydicom import uid

Array = NDArray[Any]
Entries = dict[str, Any]

FLIP_TO_RAS = np.diag([-1.0, -1.0, 1.0])


@dataclass(frozen=True)
class Scan:
    voxels: Array
    """Indexed z, y, x, and then any component."""
    axes: Array
    """Each column is one voxel's step, in LPS."""
    origin: Array

    @property
    def spacing(self) -> Array:
        return np.asarray(np.linalg.norm(self.axes, axis=0))

    def holding(self, voxels: Array) -> "Scan":
        return replace(self, voxels=voxels)

    def as_type(self, dtype: str) -> "Scan":
        return self.holding(self.voxels.astype(dtype))

    def mapped(self, matrix: Array) -> "Scan":
        return replace(self, axes=matrix @ self.axes, origin=matrix @ self.origin)

    def scaled(self, factor: float) -> "Scan":
        return self.mapped(np.eye(3) * factor)

    def ras_affine(self) -> Array:
        return np.asarray(nibabel.affines.from_matvec(FLIP_TO_RAS @ self.axes, FLIP_TO_RAS @ self.origin))


def words(values: Iterable[Any], separator: str = " ") -> str:
    return separator.join(str(value) for value in values)


def header_lines(entries: Entries, separator: str) -> str:
    return "".join(f"{key}{separator}{value}\n" for key, value in entries.items() if value is not None)


def nrrd_directions(scan: Scan) -> str:
    return words(f"({words(column, ',')})" for column in scan.axes.T)


def write_nrrd(path: Path, scan: Scan, changes: Entries | None = None, newline: str = "\n") -> None:
    """`changes` replace header entries, and None removes one. With a "data file", only the header is written."""
    dtype = scan.voxels.dtype
    entries = {
        "type": {"float32": "float", "float64": "double"}.get(dtype.name, dtype.name),
        "dimension": scan.voxels.ndim,
        "space": "LPS",
        "sizes": words(reversed(scan.voxels.shape)),
        "space directions": nrrd_directions(scan),
        "space origin": f"({words(scan.origin, ',')})",
        "endian": "big" if dtype.byteorder == ">" else "little",
        "encoding": "raw",
    } | (changes or {})
    raw = scan.voxels.tobytes()
    encoded = {
        "raw": lambda: raw,
        "gzip": lambda: gzip.compress(raw),
        "bzip2": lambda: bz2.compress(raw),
        "hex": lambda: raw.hex().encode(),
        "text": lambda: f"{words(scan.voxels.ravel())}\n".encode(),
    }[str(entries["encoding"])]()
    header = ("NRRD0005\n" + header_lines(entries, ": ")).replace("\n", newline).encode()
    path.write_bytes(header if "data file" in entries else header + newline.encode() + encoded)


def write_metaimage(path: Path, scan: Scan, changes: Entries | None = None) -> None:
    dtype = scan.voxels.dtype
    names = {"i1": "CHAR", "i2": "SHORT", "i4": "INT", "i8": "LONG_LONG", "f4": "FLOAT", "f8": "DOUBLE"}
    entries = {
        "NDims": 3,
        "DimSize": words(reversed(scan.voxels.shape[:3])),
        "ElementNumberOfChannels": scan.voxels[0, 0, 0].size,
        "ElementType": "MET_" + ("U" if dtype.kind == "u" else "") + names[dtype.str[1:].replace("u", "i")],
        "ElementByteOrderMSB": dtype.byteorder == ">",
        "ElementSpacing": words(scan.spacing),
        "TransformMatrix": words((scan.axes / scan.spacing).T.ravel()),
        "Offset": words(scan.origin),
    } | (changes or {})
    data_file = entries["ElementDataFile"] = entries.pop("ElementDataFile", "LOCAL")
    data = zlib.compress(scan.voxels.tobytes()) if entries.get("CompressedData") else scan.voxels.tobytes()
    path.write_bytes(header_lines(entries, " = ").encode() + (data if data_file == "LOCAL" else b""))


def write_nifti(path: Path, scan: Scan, qform: Scan | None = None, kind: Any = None, **fields: Any) -> None:
    """`fields` go into the header as they are, past nibabel's corrections."""
    values = scan.voxels.T
    header = (kind or nibabel.Nifti1Header)(endianness=">" if values.dtype.byteorder == ">" else "<")
    header.set_data_dtype(values.dtype)
    header.set_data_shape(values.shape)
    header.set_qform((qform or scan).ras_affine(), "scanner")
    header.set_sform(scan.ras_affine(), "scanner")
    header.set_xyzt_units("mm")
    header.set_data_offset(header.single_vox_offset)
    for name, value in fields.items():
        header[name] = value
    whole = header.binaryblock.ljust(int(header["vox_offset"]), b"\0") + scan.voxels.tobytes()
    path.write_bytes(gzip.compress(whole) if path.suffix.lower() == ".gz" else whole)


def write_imagej(path: Path, scan: Scan, metadata: Entries | None = None, **options: Any) -> None:
    entries = {"axes": "ZYX", "unit": "mm", "spacing": scan.spacing[2]} | (metadata or {})
    stated = {key: value for key, value in entries.items() if value is not None}
    options = {"resolution": tuple(1 / scan.spacing[:2])} | options
    tifffile.imwrite(path, scan.voxels, imagej=True, metadata=stated, **options)


def write_tiff_slices(folder: Path, scan: Scan, pattern: str = "slice_{:03}.tif") -> None:
    folder.mkdir()
    for z, pixels in enumerate(scan.voxels):
        tifffile.imwrite(folder / pattern.format(z), pixels)


def dataset(**attributes: Any) -> Any:
    result = pydicom.Dataset()
    result.update({name: value for name, value in attributes.items() if value is not None})
    return result


def decimals(values: Array, digits: int = 7) -> list[str]:
    return [f"{value:.{digits}f}" for value in values.ravel()]


def dicom_pose(scan: Scan, z: int) -> Entries:
    return {
        "ImagePositionPatient": decimals(scan.origin + z * scan.axes[:, 2]),
        "ImageOrientationPatient": decimals((scan.axes / scan.spacing).T[:2]),
        "PixelSpacing": decimals(scan.spacing[1::-1]),
    }


def write_dicom_file(
    path: Path, pixels: Array | None, syntax: str = uid.ExplicitVRLittleEndian, **changes: Any
) -> None:
    attributes = {
        "SOPClassUID": uid.MRImageStorage,
        "SOPInstanceUID": uid.generate_uid(entropy_srcs=[str(path)]),
        "SeriesInstanceUID": f"2.25.7.{changes.get('SeriesNumber', 1)}",
        "SeriesNumber": 1,
        "ReferencedImageSequence": [dataset(ReferencedSOPInstanceUID="2.25.9")],
    }
    is_big_endian = syntax == uid.ExplicitVRBigEndian
    if pixels is not None:
        attributes |= {
            "SamplesPerPixel": 1,
            "PhotometricInterpretation": "MONOCHROME2",
            "Rows": pixels.shape[-2],
            "Columns": pixels.shape[-1],
            "BitsAllocated": 8 * pixels.itemsize,
            "BitsStored": 8 * pixels.itemsize,
            "HighBit": 8 * pixels.itemsize - 1,
            "PixelRepresentation": int(pixels.dtype.kind == "i"),
            "PixelData": (pixels.byteswap() if is_big_endian else pixels).tobytes(),
        }
    data = dataset(**(attributes | changes))
    data.file_meta = pydicom.dataset.FileMetaDataset()
    data.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian if syntax == uid.RLELossless else syntax
    data.is_little_endian, data.is_implicit_VR = not is_big_endian, syntax == uid.ImplicitVRLittleEndian
    if syntax == uid.RLELossless:
        data.compress(syntax, pixels, encoding_plugin="pydicom")
    data.save_as(path, write_like_original=False)


def dicom_name(z: int, series: int = 1) -> str:
    """Names tell nothing about the order."""
    return f"I{zlib.crc32(bytes([z, series])):08X}"


def write_dicom(folder: Path, scan: Scan, **changes: Any) -> None:
    folder.mkdir(exist_ok=True)
    for z, pixels in enumerate(scan.voxels):
        name = dicom_name(z, changes.get("SeriesNumber", 1))
        write_dicom_file(folder / name, pixels, **(dicom_pose(scan, z) | {"SliceThickness": 7} | changes))


def plane_groups(scan: Scan, z: int, **groups: Any) -> Any:
    position = dataset(ImagePositionPatient=dicom_pose(scan, z)["ImagePositionPatient"])
    return dataset(PlanePositionSequence=[position], **{name: [item] for name, item in groups.items()})


def write_multiframe_dicom(
    path: Path, scan: Scan, pixels: Array, planes: list[Any], measures: Entries | None = None, **changes: Any
) -> None:
    pose = dicom_pose(scan, 0)
    shared = dataset(
        PlaneOrientationSequence=[dataset(ImageOrientationPatient=pose["ImageOrientationPatient"])],
        PixelMeasuresSequence=[dataset(PixelSpacing=pose["PixelSpacing"], **(measures or {}))],
    )
    groups = {"SharedFunctionalGroupsSequence": [shared], "PerFrameFunctionalGroupsSequence": planes}
    attributes = {"SOPClassUID": uid.EnhancedMRImageStorage, "NumberOfFrames": len(planes)} | groups | changes
    write_dicom_file(path, pixels, **attributes)


def write_enhanced_dicom(path: Path, scan: Scan, echoes: Array | None = None) -> None:
    """One file with its planes from the top down and from the last echo on, each with its own intercept."""
    stack = scan.voxels[None] if echoes is None else echoes
    order = list(np.ndindex(stack.shape[:2]))[::-1]
    planes = [
        plane_groups(
            scan,
            z,
            PixelValueTransformationSequence=dataset(RescaleSlope=1, RescaleIntercept=-z),
            MREchoSequence=dataset(EffectiveEchoTime=4.5 * (echo + 1)),
        )
        for echo, z in order
    ]
    write_multiframe_dicom(path, scan, np.stack([stack[echo, z] + z for echo, z in order]), planes)
