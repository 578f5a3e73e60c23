"""DICOM as scanners, archives and planning systems export it."""

import subprocess
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pydicom
from format_cases import SCAN, VOXELS, Case, content, dicom, dicom_slice, edited, inside
from format_writers import (
    dataset,
    decimals,
    dicom_name,
    dicom_pose,
    plane_groups,
    write_dicom_file,
    write_multiframe_dicom,
)
from pydicom import uid

DEPTH = len(VOXELS)
SIGNED = SCAN.holding(VOXELS.astype("i2") * 30 - 2000)
CORONAL = replace(SCAN, axes=SCAN.axes[:, [0, 2, 1]])
DOSE = {"SOPClassUID": uid.RTDoseStorage, "Modality": "RTDOSE", "DoseGridScaling": 0.125}
IN_GRAY = SCAN.holding(VOXELS / np.float32(8))
OFFSETS = np.arange(DEPTH) * SCAN.spacing[2]
SQUARES = np.arange(20, 100, dtype="<u2") ** 2
MASK = (VOXELS > 60).astype("u1") * ~np.isin(np.arange(DEPTH), [3, 4, 7])[:, None, None]


def signed_12_bit(codec):
    """The codecs know no signs, and compress the stored bits."""

    def write(folder):
        dicom(SIGNED.holding(SIGNED.voxels.view("u2") & 0xFFF), BitsStored=12, HighBit=11)(folder)
        for path in list(folder.iterdir()):
            subprocess.run(["gdcmconv", codec, path, path], check=True)
            data = pydicom.dcmread(path)
            data.PixelRepresentation = 1
            data.save_as(path)

    return write


def modality_lut(first, table, bits):
    lut = dataset()
    lut.add_new("LUTDescriptor", "SS" if first < 0 else "US", [len(table), first, bits])
    lut.add_new("LUTData", "OW", table.tobytes())
    return [lut]


def one_file(pixels, **attributes):
    return partial(write_dicom_file, pixels=pixels, NumberOfFrames=DEPTH, **attributes)


def spect(voxels, first, spacing, kind="RECON TOMO"):
    pose = dicom_pose(SCAN, first)
    return one_file(
        voxels,
        SOPClassUID=uid.NuclearMedicineImageStorage,
        ImageType=["ORIGINAL", "PRIMARY", kind, "EMISSION"],
        PixelSpacing=pose.pop("PixelSpacing"),
        SpacingBetweenSlices=spacing,
        SliceVector=list(range(1, DEPTH + 1)),
        DetectorInformationSequence=[dataset(**pose)],
    )


def segmentation(path):
    """Empty planes are left out, and the others are packed with no padding between them."""
    kept = [z for z in range(DEPTH) if MASK[z].any()]
    pixels = MASK[kept, :17, :19]
    write_multiframe_dicom(
        path,
        SCAN,
        pixels,
        [plane_groups(SCAN, z, SegmentIdentificationSequence=dataset(ReferencedSegmentNumber=1)) for z in kept],
        {"SpacingBetweenSlices": SCAN.spacing[2]},
        SOPClassUID=uid.SegmentationStorage,
        Modality="SEG",
        **{"BitsAllocated": 1, "BitsStored": 1, "HighBit": 0},
        PixelData=np.packbits(pixels, bitorder="little").tobytes(),
    )


def parametric_map(element, numbers, slope):
    mapping = dataset(RealWorldValueSlope=slope, RealWorldValueIntercept=0.0)
    return partial(
        write_multiframe_dicom,
        scan=SCAN,
        pixels=numbers,
        planes=[plane_groups(SCAN, z, RealWorldValueMappingSequence=mapping) for z in range(DEPTH)],
        SOPClassUID="1.2.840.10008.5.1.4.1.1.30",
        **({"PixelData": None} | {element: numbers.tobytes()}),
    )


def other_object(name, sop_class, **options):
    return inside(name, partial(write_dicom_file, pixels=None, SOPClassUID=sop_class, SeriesNumber=9, **options))


def below(folder, step):
    def write(path):
        (path / folder).mkdir(parents=True, exist_ok=True)
        step(path / folder)

    return write


def without(*slices):
    return [inside(dicom_name(z), Path.unlink) for z in slices]


def relabelled(syntax):
    """Under a transfer syntax whose name is as long as that of RLE."""
    rle = uid.RLELossless.encode()
    return [inside(dicom_name(z), edited(lambda data: data.replace(rle, syntax.encode()))) for z in range(DEPTH)]


EXPORT = [
    below("DICOM/ST1/SE2", dicom()),
    below("DICOM/ST1/SE1", dicom(CORONAL.holding(VOXELS[:2]), SeriesNumber=2, ImageType=["ORIGINAL", "", "LOCALIZER"])),
    below("DICOM/ST1/SE3", dicom(SeriesNumber=3, ImagePositionPatient=None)),
    below("DICOM/ST1/SE4", dicom(SCAN.holding(VOXELS[:1]), SeriesNumber=4, PixelData=None)),
    below("VIEWER", inside("fonts.dat", content(b"\x08\0\x01\0\xff\xff\xff\xff" * 99))),
    other_object("DICOMDIR", uid.MediaStorageDirectoryStorage),
]
# Linear along z, so that resampling gives back the slices that were left out.
RAMP = SCAN.holding(VOXELS[0] + np.arange(DEPTH, dtype="u2")[:, None, None] * 3)
OFF_THE_LINE = decimals(SCAN.origin + SCAN.axes @ [2, 0, 5])

VALID = [
    *(Case(f"signed_{codec}", [signed_12_bit(f"--{codec}")], means=SIGNED) for codec in ["jpegls", "j2k", "jpeg"]),
    Case("deflated", [dicom(syntax=uid.DeflatedExplicitVRLittleEndian)]),
    Case(
        "lut",
        [dicom(ModalityLUTSequence=modality_lut(20, SQUARES, 16))],
        means=SCAN.holding(VOXELS.clip(20, 99) ** 2),
    ),
    Case(
        "signed_byte_lut",
        [
            dicom(
                SCAN.holding(VOXELS.astype("i2") - 60),
                ModalityLUTSequence=modality_lut(-60, np.uint8(range(120))[::-1], 8),
            )
        ],
        means=SCAN.holding(119 - VOXELS),
    ),
    Case("dose_slices", [dicom(**DOSE)], means=IN_GRAY),
    Case(
        "dose.dcm",
        [one_file(VOXELS.astype("u4"), **DOSE, **dicom_pose(SCAN, 0), GridFrameOffsetVector=decimals(OFFSETS))],
        means=IN_GRAY,
    ),
    Case(
        "dose_downward.dcm",
        [one_file(VOXELS[::-1], **DOSE, **dicom_pose(SCAN, DEPTH - 1), GridFrameOffsetVector=decimals(70 - OFFSETS))],
        means=IN_GRAY,
    ),
    Case(
        "dose_rle.dcm",
        [
            one_file(
                VOXELS, syntax=uid.RLELossless, **DOSE, **dicom_pose(SCAN, 0), GridFrameOffsetVector=decimals(OFFSETS)
            )
        ],
        means=IN_GRAY,
    ),
    Case("spect.dcm", [spect(VOXELS, 0, SCAN.spacing[2])]),
    Case("spect_downward.dcm", [spect(VOXELS[::-1], DEPTH - 1, -SCAN.spacing[2])]),
    Case("segmentation.dcm", [segmentation], means=SCAN.holding(MASK[:, :17, :19])),
    Case("floats.dcm", [parametric_map("FloatPixelData", IN_GRAY.voxels, 1.0)], means=IN_GRAY),
    Case("doubles.dcm", [parametric_map("DoubleFloatPixelData", VOXELS / 8, 1.0)], means=IN_GRAY),
    Case("real_world.dcm", [parametric_map("PixelData", VOXELS, 0.125)], means=IN_GRAY),
    Case("export", EXPORT, "only 3D series, 1 (12 files)"),
    Case("indexed/DICOMDIR", [lambda path, step=step: step(path.parent) for step in EXPORT], "only 3D series"),
    Case("with_a_subfolder", [dicom(), below("other", dicom(SeriesNumber=2))]),
    Case(
        "companions",
        [
            dicom(),
            other_object("registration", "1.2.840.10008.5.1.4.1.1.66.1"),
            other_object("structures", uid.RTStructureSetStorage, syntax=uid.ImplicitVRLittleEndian),
            other_object("histogram", uid.RTDoseStorage, syntax=uid.DeflatedExplicitVRLittleEndian),
            other_object("report", uid.BasicTextSRStorage, syntax=uid.DeflatedExplicitVRLittleEndian),
            other_object("spectrum", "1.2.840.10008.5.1.4.1.1.4.2", Rows=1, SpectroscopyData=bytes(8)),
            other_object("private", "2.25.99", syntax=uid.ExplicitVRBigEndian),
            dicom_slice(98, None, SOPClassUID="1.3.46.670589.11.0.0.12.2", Rows=18, Columns=20),
            dicom_slice(99, None, SOPClassUID="1.3.46.670589.11.0.0.12.1", Rows=1, **dicom_pose(SCAN, 3)),
        ],
    ),
    Case("localizer", [dicom(), dicom_slice(99, VOXELS[0, :9], ImageType=["DERIVED", "", "LOCALIZER"])], "A localizer"),
    Case("unnamed_localizer", [dicom(), dicom_slice(99, VOXELS[0], **dicom_pose(CORONAL, 0))], "A localizer"),
    Case("uneven", [dicom(RAMP), *without(1, 3, 5)], "9 slices lie 2.5 to 5 mm apart, and were resampled to 12", RAMP),
]

BROKEN = [
    Case(
        "private_images",
        [dicom(SOPClassUID="2.25.99"), dicom_slice(0, VOXELS[0], SOPClassUID="2.25.99", PixelData=None)],
        "no pixel data",
    ),
    Case("two_gaps", [dicom(), *without(3, 5)], "slice is missing"),
    Case("gap_at_the_end", [dicom(), *without(10)], "slice is missing"),
    Case("gap_among_uneven", [dicom(), *without(1, 3, 5, 9)], "slice is missing"),
    Case("off_the_line", [dicom(), dicom_slice(5, VOXELS[5], ImagePositionPatient=OFF_THE_LINE)], "along one line"),
    Case("lost_echo", [dicom(), dicom_slice(99, VOXELS[0], **dicom_pose(SCAN, 0), EchoTime=9)], "2 images at"),
    Case("projections.dcm", [spect(VOXELS, 0, 1, "TOMO")], "reconstructed series"),
    Case(
        "new_codec", [dicom(syntax=uid.RLELossless), *relabelled("1.2.840.10008.1.2.9")], "1.2.840.10008.1.2.9, is not"
    ),
    Case("big_endian_dose", [dicom(SCAN.as_type("u4"), syntax=uid.ExplicitVRBigEndian, **DOSE)], "little-endian"),
    Case("short_lut", [dicom(ModalityLUTSequence=modality_lut(0, np.uint8(range(8)), 16))], "Modality LUT"),
    Case("plan", [below("CT", dicom()), dicom(SeriesNumber=2, **DOSE)], "2 (RTDOSE, 12 files)"),
]
