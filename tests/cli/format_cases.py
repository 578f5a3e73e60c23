"""One scan as users save it, and as it arrives broken. Each case writes its file or folder at the path it is given."""

import gzip
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
import tifffile
from format_writers import (
    FLIP_TO_RAS,
    Entries,
    Scan,
    decimals,
    dicom_name,
    dicom_pose,
    nrrd_directions,
    words,
    write_dicom,
    write_dicom_file,
    write_enhanced_dicom,
    write_imagej,
    write_metaimage,
    write_nifti,
    write_nrrd,
    write_tiff_slices,
)
from pydicom import uid
from scipy.spatial.transform import Rotation

Step = Callable[[Path], Any]

VOXELS = np.random.default_rng(5).integers(10, 120, (12, 18, 20)).astype("u2")
SPACING = np.array([0.625, 1.25, 2.5])
SCAN = Scan(VOXELS, Rotation.from_rotvec([0.15, -0.3, 0.25]).as_matrix() * SPACING, np.array([31.5, -8.25, 102.0]))
UPRIGHT = Scan(VOXELS, np.diag(SPACING), np.zeros(3))
UNSPACED = Scan(VOXELS, np.eye(3), np.zeros(3))
TILTED = replace(SCAN, axes=SCAN.axes @ [[1, 0, 0], [0, 1, 0.5], [0, 0, 1]])
SKEWED = replace(SCAN, axes=SCAN.axes @ [[1, 1e-3, 0], [0, 1, 0], [0, 0, 1]])
ELSEWHERE = replace(SCAN, origin=SCAN.origin + 9)
TWICE = SCAN.holding(np.stack([VOXELS, VOXELS + 1]))
TRIPLES = SCAN.holding(np.stack([VOXELS] * 3, axis=-1))
SCALAR_TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"]

NO_SPACE = {"space": None, "space directions": None, "space origin": None}
AXIS_BEFORE = {"space directions": "none " + nrrd_directions(SCAN)}
AXIS_AFTER = {"space directions": nrrd_directions(SCAN) + " none"}
MIDDLE_SLICE = dicom_name(5)


@dataclass(frozen=True)
class Case:
    name: str
    steps: list[Step]
    says: str = ""
    """Part of the note or of the refusal. A valid file with none must be read without a word."""
    means: Scan = SCAN
    unit: str = "mm"

    def write(self, folder: Path) -> Path:
        path = folder / self.name
        Path(str(path).partition(":")[0]).parent.mkdir(exist_ok=True)
        for step in self.steps:
            step(path)
        return path


def nrrd(scan: Scan = SCAN, changes: Entries | None = None, **entries: Any) -> Step:
    spelled = {key.replace("_", " "): value for key, value in entries.items()}
    return partial(write_nrrd, scan=scan, changes=(changes or {}) | spelled)


def metaimage(scan: Scan = SCAN, **changes: Any) -> Step:
    return partial(write_metaimage, scan=scan, changes=changes)


def nifti(scan: Scan = SCAN, **fields: Any) -> Step:
    return partial(write_nifti, scan=scan, **fields)


def imagej(scan: Scan = UPRIGHT, **options: Any) -> Step:
    return partial(write_imagej, scan=scan, **options)


def tiff(voxels: Any = VOXELS, **options: Any) -> Step:
    return partial(tifffile.imwrite, data=voxels, **options)


def tiff_slices(**options: Any) -> Step:
    return partial(write_tiff_slices, scan=UNSPACED, **options)


def dicom(scan: Scan = SCAN, **changes: Any) -> Step:
    return partial(write_dicom, scan=scan, **changes)


def dicom_slice(z: int, pixels: Any, **changes: Any) -> Step:
    return inside(dicom_name(z), partial(write_dicom_file, pixels=pixels, **(dicom_pose(SCAN, z) | changes)))


def content(data: bytes) -> Step:
    return lambda path: path.write_bytes(data)


def edited(edit: Callable[[bytes], bytes]) -> Step:
    return lambda path: path.write_bytes(edit(path.read_bytes()))


def beside(name: str, step: Step) -> Step:
    return lambda path: step(path.with_name(name))


def inside(name: str, step: Step) -> Step:
    return lambda path: step(path / name)


def tiff_tags(**values: Any) -> Step:
    def overwrite(path: Path) -> None:
        with tifffile.TiffFile(path, mode="r+b") as file:
            for page in file.pages:
                for name, value in values.items():
                    page.tags[name].overwrite(value)

    return overwrite


def flip_bit(at: int) -> Step:
    return edited(lambda data: data[:at] + bytes([data[at] ^ 16]) + data[at:][1:])


CUT = edited(lambda data: data[: len(data) * 2 // 3])
RAW = VOXELS.tobytes()
RAW_SLICES = [beside(f"z{z + 1:02}.raw", content(pixels.tobytes())) for z, pixels in enumerate(VOXELS)]
SLICE_LIST = "LIST\n" + words((f"z{z + 1:02}.raw" for z in range(len(VOXELS))), "\n")
OME_SIZES = {f"PhysicalSize{axis}": size * 1000 for axis, size in zip("XYZ", SPACING, strict=True)}
MICRONS: Any = {"means": UPRIGHT.scaled(1000), "unit": "um"}
NO_SPACING: Any = {"says": "lengths are in voxels", "means": UNSPACED, "unit": "voxel"}

VALID = [
    *(Case(f"{kind}.nrrd", [nrrd(SCAN.as_type(">" + kind))]) for kind in SCALAR_TYPES),
    *(Case(f"{encoding}.nrrd", [nrrd(encoding=encoding)]) for encoding in ["gzip", "text", "hex"]),
    Case("Scans für 日本/day 1.5.NRRD", [partial(write_nrrd, scan=SCAN, newline="\r\n")]),
    Case("skips.nhdr", [beside("v", content(b"line\n123" + RAW)), nrrd(line_skip=1, byte_skip=3, data_file="v")]),
    Case("tail.nhdr", [beside("v", content(b"junk" + RAW)), nrrd(byte_skip=-1, data_file="v")]),
    Case(
        "members.nhdr",
        [
            beside("v.gz", content(gzip.compress(RAW[:99]) + gzip.compress(RAW[99:]))),
            nrrd(encoding="gzip", data_file="v.gz"),
        ],
    ),
    Case("pattern.nhdr", [*RAW_SLICES, nrrd(data_file="z%02d.raw 1 12 1")]),
    Case("list.nhdr", [*RAW_SLICES, nrrd(data_file=SLICE_LIST)]),
    Case("surplus.nrrd", [nrrd(), edited(lambda data: data + RAW)], "beyond the size in its header"),
    Case("wordy.nrrd", [nrrd(SCAN, {"# " + "words " * 999: "", "key:=" + "words " * 999: ""})]),
    Case("ras.nrrd", [nrrd(SCAN.mapped(FLIP_TO_RAS), space="RAS")]),
    Case("las.nrrd", [nrrd(SCAN.mapped(np.diag([1, -1, 1])), space="LAS")]),
    Case("um.nrrd", [nrrd(SCAN.scaled(1000), space_units='"µm" "um" "Microns"')], means=SCAN.scaled(1000), unit="um"),
    Case("mixed.nrrd", [nrrd(SCAN.mapped(np.diag([1, 1, 0.1])), space_units='"mm" "mm" "cm"')], "different units"),
    Case("spacings.nrrd", [nrrd(SCAN, NO_SPACE, spacings=words(SPACING * 1000), units='"um" "um" "um"')], **MICRONS),
    Case("mins.nrrd", [nrrd(SCAN, NO_SPACE, spacings=words(SPACING), axis_mins=words(-SPACING / 2))], means=UPRIGHT),
    Case("unspaced.nrrd", [nrrd(SCAN, NO_SPACE)], **NO_SPACING),
    Case("one_time.nrrd", [nrrd(SCAN.holding(VOXELS[None]), AXIS_AFTER)]),
    Case("one_channel.nrrd", [nrrd(SCAN.holding(VOXELS[..., None]), AXIS_BEFORE, kinds="list space space space")]),
    Case("tilted.nrrd", [nrrd(TILTED)], means=TILTED),
    *(Case(f"{kind}.nii", [nifti(SCAN.as_type(">" + kind))]) for kind in SCALAR_TYPES),
    Case("scan.NII.GZ", [nifti(vox_offset=1024)]),
    Case("twin.nii.gz", [beside("twin.nii", nifti(SCAN.holding(VOXELS * 0))), nifti()]),
    Case("pair.hdr", [lambda path: nibabel.Nifti1Pair(VOXELS.T, SCAN.ras_affine()).to_filename(path)]),
    Case("scaled.nii", [nifti(SCAN.holding(VOXELS.astype("i2") * 4 - 200), scl_slope=0.25, scl_inter=50)]),
    *(Case(f"slope_{slope}.nii", [nifti(scl_slope=slope, scl_inter=30)]) for slope in [0, np.nan]),
    Case("qform.nii", [nifti(ELSEWHERE, qform=SCAN, sform_code=0)]),
    Case("sform.nii", [nifti(qform=ELSEWHERE, qform_code=0)]),
    *(Case(f"both_{code}.nii", [nifti(qform=ELSEWHERE, sform_code=code)], "sform was used") for code in [1, 2, 4]),
    Case("empty_sform.nii", [nifti(srow_x=0, srow_y=0, srow_z=0)], "qform was used"),
    Case("pixdim.nii", [nifti(qform=UNSPACED, qform_code=0)], "sform and pixdim differ"),
    Case("no_form.nii", [nifti(qform_code=0, sform_code=0)], "neither sform nor qform", UPRIGHT),
    Case("unspaced.nii", [nifti(qform_code=0, sform_code=0, pixdim=0)], **NO_SPACING),
    Case("skewed.nii", [nifti(SKEWED, qform_code=0)], means=SKEWED),
    Case("tilted.nii", [nifti(TILTED, qform_code=0)], means=TILTED),
    Case("tilted_qform.nii", [nifti(TILTED, qform=SCAN)], "sform was used", TILTED),
    Case("metres.nii", [nifti(SCAN.scaled(1e-3), xyzt_units=1)], "converted to mm"),
    Case("microns.nii", [nifti(SCAN.scaled(1e3), xyzt_units=3 + 8)], "converted to mm"),
    Case("no_unit.nii", [nifti(xyzt_units=0)]),
    Case("one_time.nii", [nifti(SCAN.holding(VOXELS[None]))]),
    *(Case(f"{kind}.mha", [metaimage(SCAN.as_type(">" + kind))]) for kind in SCALAR_TYPES),
    Case("zlib.MHA", [metaimage(CompressedData=True)]),
    Case("skip.mhd", [beside("a b.raw", content(b"junk" + RAW)), metaimage(HeaderSize=4, ElementDataFile="a b.raw")]),
    Case("tail.mhd", [beside("v", content(b"junk" + RAW)), metaimage(HeaderSize=-1, ElementDataFile="v")]),
    Case("pattern.mhd", [*RAW_SLICES, metaimage(ElementDataFile="z%02d.raw 1 12 1")]),
    Case("list.mhd", [*RAW_SLICES, metaimage(ElementDataFile=SLICE_LIST)]),
    Case("um.mha", [metaimage(UPRIGHT.scaled(1000), DistanceUnits="um", TransformMatrix=None, Offset=None)], **MICRONS),
    Case("wordy.mha", [metaimage(Comment="words " * 999, Name="x" * 999)]),
    Case("size.mha", [metaimage(ElementSpacing=None, ElementSize=words(SPACING))]),
    Case("unspaced.mha", [metaimage(UNSPACED, ElementSpacing=None)], **NO_SPACING),
    *(Case(f"{kind}.tif", [tiff(VOXELS.astype(kind), byteorder=">")], **NO_SPACING) for kind in SCALAR_TYPES),
    Case("imagej.TIFF", [imagej()], means=UPRIGHT),
    Case("imagej_um.tif", [imagej(UPRIGHT.scaled(1000), metadata={"unit": "\\u00B5m"})], **MICRONS),
    Case("imagej_one_page.tif", [imagej(truncate=True, byteorder=">")], means=UPRIGHT),
    Case("imagej_frames.tif", [imagej(metadata={"axes": "TYX"})], "read as slices", UPRIGHT),
    Case(
        "imagej_signed.tif",
        [imagej(UPRIGHT.holding(VOXELS + np.uint16(32768)), metadata={"cf": 0, "c0": -32768.0, "c1": 1.0})],
        means=UPRIGHT,
    ),
    Case("imagej_dpi.tif", [imagej(metadata={"unit": "inch", "spacing": None}, resolution=(72, 72))], **NO_SPACING),
    Case("scan.ome.tif", [tiff(metadata={"axes": "ZYX"} | OME_SIZES)], **MICRONS),
    Case("dpi.tif", [tiff(resolution=(72, 72), resolutionunit="INCH")], **NO_SPACING),
    Case("big.tif", [tiff(bigtiff=True, compression="zlib", predictor=True, rowsperstrip=5)], **NO_SPACING),
    Case("tiled.tif", [tiff(tile=(16, 16))], **NO_SPACING),
    Case("bottom_up.tif", [tiff(VOXELS[:, ::-1], extratags=[(274, "H", 1, 4)])], **NO_SPACING),
    Case("thumbnail.tif", [tiff(), tiff(VOXELS[0, ::4, ::4], append=True, subfiletype=1)], **NO_SPACING),
    Case("bits.tif", [tiff(VOXELS > 60)], **(NO_SPACING | {"means": UNSPACED.holding((VOXELS > 60).astype("u1"))})),
    Case(
        "slices", [tiff_slices(), inside("scan.log", content(b"log")), inside("._a.tif", content(b"x"))], **NO_SPACING
    ),
    Case("unpadded", [tiff_slices(pattern="run2_{}_ch1.TIF")], **NO_SPACING),
    *(Case(f"dicom_{kind}", [dicom(SCAN.as_type(kind))]) for kind in ["u1", "i2", "u4"]),
    Case("dicom_implicit", [dicom(syntax=uid.ImplicitVRLittleEndian)]),
    Case("dicom_big_endian", [dicom(syntax=uid.ExplicitVRBigEndian)]),
    Case("dicom_rle", [dicom(syntax=uid.RLELossless)]),
    Case(
        "dicom_12_bit", [dicom(SCAN.holding(VOXELS + 1024 | 0x4000), BitsStored=12, HighBit=11, RescaleIntercept=-1024)]
    ),
    Case("dicom_slopes", [dicom(), dicom_slice(3, VOXELS[3] * 8, RescaleSlope=0.125, RescaleIntercept=0)]),
    Case(
        "dicom_strays",
        [dicom(), inside("notes.txt", content(b"notes")), dicom_slice(99, None, SOPClassUID=uid.BasicTextSRStorage)],
    ),
    Case(
        "dicom_rounded",
        [dicom(), dicom_slice(5, VOXELS[5], ImagePositionPatient=decimals(SCAN.origin + 5 * SCAN.axes[:, 2], 2))],
    ),
    Case("dicom_padded", [dicom(), inside(MIDDLE_SLICE, edited(lambda data: data + b"padding"))]),
    Case("dicom_tilted", [dicom(TILTED)], "gantry tilt", TILTED),
    Case("enhanced.dcm", [partial(write_enhanced_dicom, scan=SCAN)]),
]

BROKEN = [
    Case("absent.nrrd", [], "no such file"),
    Case("empty.nii", [content(b"")], "empty"),
    Case("photo.png", [content(b"\x89PNG" * 99)], "format is not known"),
    Case("folder", [Path.mkdir], "no DICOM or TIFF slices"),
    *(Case(f"page.{end}", [content(b"<html>" * 99)], "is not a") for end in ["nrrd", "nii", "tif"]),
    Case("page.mha", [content(b"<html>" * 99)], "lacks NDims"),
    *(
        Case(f"cut_{encoding}.nrrd", [nrrd(encoding=encoding), CUT], "truncated")
        for encoding in ["raw", "gzip", "text"]
    ),
    Case("cut.nii", [nifti(), CUT], "truncated"),
    Case("cut.nii.gz", [nifti(), CUT], "truncated"),
    Case("cut.mha", [metaimage(), CUT], "truncated"),
    Case("cut_zlib.mha", [metaimage(CompressedData=True), CUT], "truncated"),
    Case("cut.mhd", [beside("v", content(RAW[:-1])), metaimage(ElementDataFile="v")], "truncated"),
    Case("cut.tif", [imagej(), CUT], "truncated"),
    Case("cut_one_page.tif", [imagej(truncate=True), CUT], "truncated"),
    Case("cut_slice", [tiff_slices(), inside("slice_011.tif", CUT)], "slice_011.tif: it is truncated"),
    Case("rotten.nrrd", [nrrd(encoding="gzip"), flip_bit(-200)], "checksum"),
    Case("rotten.nii.gz", [nifti(), flip_bit(-6)], "checksum"),
    Case("rotten.mha", [metaimage(CompressedData=True), flip_bit(-1)], "checksum"),
    Case("rotten.tif", [imagej(compression="zlib"), flip_bit(-20)], "corrupt"),
    *(
        Case(f"vast_{encoding}.nrrd", [nrrd(sizes="2000 2000 2000", encoding=encoding)], "claims")
        for encoding in ["raw", "gzip", "text"]
    ),
    *(Case(f"vast.{end}", [nifti(dim=[3, 2000, 2000, 2000, 1, 1, 1, 1])], "claims") for end in ["nii", "nii.gz"]),
    Case("vast.mha", [metaimage(DimSize="2000 2000 2000")], "claims"),
    Case(
        "vast.tif", [tiff(metadata=None), tiff_tags(ImageWidth=20000, ImageLength=20000, RowsPerStrip=20000)], "claims"
    ),
    Case("vast_dicom", [dicom(Rows=20000, Columns=20000)], "claims"),
    Case("garbled.nrrd", [nrrd(sizes="x" * 2000)], "header is corrupt"),
    Case("pattern.nhdr", [nrrd(data_file="%d%s%n 1 12 1")], "pattern"),
    Case("commas.mha", [metaimage(ElementSpacing="0,625 1,25 2,5")], "ElementSpacing is not 3 valid numbers"),
    Case("long.nrrd", [nrrd(sizes="70000 1 1")], "limit is 65535"),
    Case("lost.nhdr", [nrrd(data_file="gone.raw")], "gone.raw is missing"),
    Case("lost.mhd", [metaimage(ElementDataFile="gone.raw")], "gone.raw is missing"),
    Case("bzip2.nrrd", [nrrd(encoding="bzip2")], "bzip2 NRRD is not supported. Convert it: teem-unu"),
    Case("second.nii", [nifti(kind=nibabel.Nifti2Header)], "NIfTI-2 is not supported. Convert it"),
    Case(
        "analyze.img",
        [lambda path: nibabel.AnalyzeImage(VOXELS.astype("i2"), np.eye(4)).to_filename(path)],
        "Analyze 7.5",
    ),
    Case("complex.nii", [nifti(SCAN.as_type("c8"))], "COMPLEX64"),
    Case("zero.nrrd", [nrrd(replace(SCAN, axes=SCAN.axes * [1, 0, 1]))], "zero spacing"),
    Case("zero.nii", [nifti(sform_code=0, pixdim=0)], "pixdim is zero"),
    Case("flat.nrrd", [nrrd(replace(SCAN, axes=SCAN.axes[:, [0, 1, 1]]))], "one plane"),
    Case("nowhere.nii", [nifti(srow_x=[1, 0, 0, np.nan], qform_code=0)], "not a finite number"),
    Case("furlongs.nrrd", [nrrd(space_units='"furlong" "furlong" "furlong"')], '"furlong" is not understood'),
    Case("plane.nrrd", [nrrd(SCAN.holding(VOXELS[0]), NO_SPACE)], "2D"),
    Case("plane.nii", [nifti(SCAN.holding(VOXELS[0]))], "2D"),
    Case("plane.mha", [metaimage(NDims=2, DimSize="20 18", TransformMatrix=None)], "2D"),
    Case("plane.tif", [tiff(VOXELS[0])], "2D"),
    Case("plane.dcm", [partial(write_dicom_file, pixels=VOXELS[0], **dicom_pose(SCAN, 0))], "single 2D DICOM slice"),
    Case("series.nrrd", [nrrd(TWICE, AXIS_AFTER)], "4D series"),
    Case("series_unspaced.nrrd", [nrrd(TWICE, NO_SPACE)], "4D series"),
    Case("series.nii", [nifti(TWICE)], "4D series"),
    Case("series.tif", [tiff(TWICE.voxels)], "4D series"),
    Case("series_imagej.tif", [imagej(TWICE, metadata={"axes": "TZYX"})], "4D series"),
    Case("channels.tif", [imagej(TWICE.holding(TWICE.voxels.swapaxes(0, 1)), metadata={"axes": "ZCYX"})], "2 channels"),
    Case("channels.ome.tif", [tiff(TWICE.voxels, metadata={"axes": "CZYX"})], "2 channels"),
    Case("colour.nrrd", [nrrd(TRIPLES.as_type("u1"), AXIS_BEFORE, kinds="RGB-color space space space")], "RGB"),
    Case("colour.nii", [nifti(SCAN.as_type("u4"), datatype=128, bitpix=24)], "RGB"),
    Case("colour.tif", [tiff(TRIPLES.voxels, photometric="rgb")], "RGB"),
    Case("field.nrrd", [nrrd(TRIPLES.as_type("f4"), AXIS_BEFORE, kinds="vector space space space")], "field"),
    Case("field.nii", [nifti(SCAN.holding(np.stack([VOXELS[None]] * 3)), intent_code=1007)], "field"),
    Case("field.mha", [metaimage(TRIPLES.as_type("f4"))], "field"),
    Case("odd_page.tif", [tiff(), tiff(VOXELS[0, 1:], append=True)], "page 13 is 20 x 17"),
    Case("odd_slice", [tiff_slices(), inside("slice_004.tif", tiff(VOXELS[0].astype("u1")))], "slice_004.tif is"),
    Case("lost_slice", [tiff_slices(), inside("slice_001.tif", Path.unlink)], "slice_000.tif and slice_002.tif"),
    Case("stray_slice", [tiff_slices(), inside("dark.tif", tiff(VOXELS[0]))], "dark.tif"),
    Case("dicom_gap", [dicom(), inside(MIDDLE_SLICE, Path.unlink)], "slice is missing"),
    Case("dicom_copy", [dicom(), lambda path: shutil.copy(path / MIDDLE_SLICE, path / "copy")], "duplicate"),
    Case("dicom_cut", [dicom(), inside(dicom_name(0), CUT)], "truncated"),
    Case("dicom_cut_rle", [dicom(syntax=uid.RLELossless), inside(dicom_name(0), CUT)], "truncated"),
    Case("dicom_rotten", [dicom(), inside(dicom_name(0), flip_bit(133))], "corrupt"),
    Case("dicom_no_pixels", [dicom(), dicom_slice(0, VOXELS[0], PixelData=None)], "truncated"),
    Case("dicom_localizer", [dicom(), dicom_slice(99, VOXELS[0], **dicom_pose(SCAN.scaled(2), 0))], "localizer"),
    Case("dicom_unplaced", [dicom(ImagePositionPatient=None)], "lacks the position"),
    Case("dicom_mosaic", [dicom(ImageType=["ORIGINAL", "PRIMARY", "M", "MOSAIC"])], "mosaic"),
    Case("dicom_two", [dicom(), dicom(SeriesNumber=4, SeriesDescription="T2 axial")], "4 (T2 axial, 12 files)"),
]
