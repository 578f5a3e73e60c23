"""Frames and channels: each form of a series gives the same volumes, and --frame and --channel pick one."""

from functools import partial

import nibabel
import numpy as np
import pytest
import tifffile
from format_cases import (
    AXIS_AFTER,
    AXIS_BEFORE,
    NO_SPACE,
    SCAN,
    UNSPACED,
    UPRIGHT,
    VOXELS,
    imagej,
    metaimage,
    nifti,
    nrrd,
    tiff,
)
from format_writers import (
    dataset,
    decimals,
    dicom_pose,
    plane_groups,
    words,
    write_dicom_file,
    write_enhanced_dicom,
    write_multiframe_dicom,
    write_nrrd,
)
from hdf5_cases import hdf5, tags
from pydicom import uid

from synthetic import Volume

# Indexed frame, channel, z, y, x.
STACK = VOXELS + np.arange(6, dtype="u2").reshape(3, 2, 1, 1, 1) * 200
FRAMES, CHANNELS = STACK[:, 0], STACK[0]
IN_TIME = words(f"({words(column, ',')},0)" for column in SCAN.axes.T) + " (0,0,0,1.5)"
ITK_4D = {
    "space": None,
    "dimension": "4\nspace dimension: 4",
    "space directions": IN_TIME,
    "space origin": "(31.5,-8.25,102,0)",
}
OME_SIZES = {f"PhysicalSize{axis}": size * 1000 for axis, size in zip("XYZ", UPRIGHT.spacing, strict=True)}


def slicer_sequence(path):
    nrrd(SCAN.holding(np.moveaxis(FRAMES, 0, -1)), AXIS_BEFORE, kinds="list domain domain domain")(path)
    path.write_bytes(path.read_bytes().replace(b"kinds:", b"axis 0 index type:=numeric\nkinds:", 1))


def metaimage_series(path):
    metaimage(
        SCAN.holding(FRAMES),
        NDims=4,
        DimSize="20 18 12 3",
        ElementNumberOfChannels=1,
        ElementSpacing=words([*SCAN.spacing, 1.5]),
        TransformMatrix=words(np.pad((SCAN.axes / SCAN.spacing).T, (0, 1)).ravel()[:-1]) + " 1",
        Offset=words([*SCAN.origin, 0]),
    )(path)


def dicom_series(folder, stack, attributes):
    """Neither names nor instance numbers tell the order."""
    folder.mkdir()
    for number, (frame, channel, z) in enumerate(reversed(list(np.ndindex(stack.shape[:3])))):
        own = dicom_pose(SCAN, z) | attributes(frame, channel) | {"InstanceNumber": number}
        write_dicom_file(folder / f"IM{number}", stack[frame, channel, z], **own)


def dicom(stack, attributes):
    return partial(dicom_series, stack=stack, attributes=attributes)


def timed(**values):
    return dicom(STACK[:, :1], lambda frame, _: {key: each[frame] for key, each in values.items()})


def imagej_in_order(path):
    text = "ImageJ=1.11a\nimages=72\nchannels=2\nslices=12\nframes=3\norder=ztc\nunit=mm\nspacing=2.5\n"
    pages = STACK.swapaxes(0, 1).reshape(-1, *STACK.shape[3:])
    tiff(pages, description=text, metadata=None, resolution=tuple(1 / UPRIGHT.spacing[:2]))(path)


TIMES = ["1159", "115930", "12"]
# The name, the writer, the frames and channels that it holds, and the time step.
SERIES = [
    ("t.nii", nifti(SCAN.holding(FRAMES), pixdim=[1, *SCAN.spacing, 1500, 1, 1, 1], xyzt_units=2 + 16), 3, 1, 1.5),
    ("c.nii", nifti(SCAN.holding(CHANNELS[:, None])), 1, 2, None),
    ("tc.nii.gz", nifti(SCAN.holding(STACK.swapaxes(0, 1)).as_type(">u2")), 3, 2, None),
    ("scaled.nii", nifti(SCAN.holding(FRAMES * 2), scl_slope=0.5), 3, 1, None),
    ("itk.nrrd", nrrd(SCAN.holding(FRAMES), ITK_4D, encoding="gzip"), 3, 1, 1.5),
    ("list.nrrd", nrrd(SCAN.holding(FRAMES), AXIS_AFTER, kinds="space space space list"), 3, 1, None),
    ("slicer.seq.nrrd", slicer_sequence, 3, 1, None),
    ("c.nrrd", nrrd(SCAN.holding(np.moveaxis(CHANNELS, 0, -1)), AXIS_BEFORE), 1, 2, None),
    (
        "tc_text.nrrd",
        nrrd(
            UPRIGHT.holding(np.moveaxis(STACK, 1, -1)),
            NO_SPACE,
            encoding="text",
            kinds="vector space space space time",
            spacings=words(["nan", *UPRIGHT.spacing, 1.5]),
        ),
        *(3, 2, 1.5),
    ),
    ("t.mha", metaimage_series, 3, 1, 1.5),
    ("tc.tif", imagej(UPRIGHT.holding(STACK.swapaxes(1, 2)), metadata={"axes": "TZCYX", "finterval": 1.5}), 3, 2, 1.5),
    ("block.tif", imagej(UPRIGHT.holding(STACK.swapaxes(1, 2)), metadata={"axes": "TZCYX"}, truncate=True), 3, 2, None),
    ("tc.ome.tif", tiff(STACK.transpose(2, 1, 0, 3, 4), metadata={"axes": "ZCTYX"} | OME_SIZES), 3, 2, None),
    ("phases", dicom(STACK[:, :1], lambda frame, _: {"TriggerTime": 1500 * frame}), 3, 1, 1.5),
    (
        "times",
        dicom(STACK[:, :1], lambda frame, _: {"AcquisitionTime": ["095959", "100000.5", "100002"][frame]}),
        3,
        1,
        1.5,
    ),
    ("repeats", timed(TemporalPositionIdentifier=[1, 2, 3], TriggerTime=[9, 300, 9], AcquisitionTime=TIMES), 3, 1, 30),
    ("untriggered", timed(TriggerTime=[0, 0, 0], AcquisitionTime=TIMES), 3, 1, 30),
    ("midnight", timed(AcquisitionDateTime=["20231231235930", "20240101000000", "20240101000030+0100"]), 3, 1, 30),
    ("uneven", timed(FrameReferenceTime=[0, 5000, 60000]), 3, 1, None),
    ("ordered.tif", imagej_in_order, 3, 2, None),
    ("ilastik.h5", hdf5({"v": STACK.transpose(0, 4, 3, 2, 1)}, tags("txyzc"), chunks=(2, 7, 8, 5, 1)), 3, 2, None),
    ("labelled.h5", hdf5({"v": STACK.transpose(1, 2, 0, 3, 4)}, {"DIMENSION_LABELS": list("cztyx")}), 3, 2, None),
    (
        "echoes",
        dicom(
            STACK, lambda frame, echo: {"TemporalPositionIdentifier": frame, "EchoTime": decimals(np.array([9 + echo]))}
        ),
        *(3, 2, None),
    ),
    ("echoes.dcm", partial(write_enhanced_dicom, scan=SCAN, echoes=CHANNELS), 1, 2, None),
]


@pytest.mark.parametrize("name, save, frames, channels, seconds", SERIES, ids=[row[0] for row in SERIES])
def test_each_frame_and_channel_is_its_own_volume(volmatch, tmp_path, name, save, frames, channels, seconds):
    save(tmp_path / name)
    described = volmatch.json("info", name)["files"][0]
    assert (described["frames"], described["channels"], described["size"]) == (frames, channels, [20, 18, 12])
    assert described["frame_seconds"] == (seconds and pytest.approx(seconds))
    assert described["max"] == STACK[:frames, :channels].max()
    pose = SCAN if any(described["origin"]) else UNSPACED if described["unit"] == "voxel" else UPRIGHT
    for frame, channel in {(0, channels - 1), (frames // 2, 0), (frames - 1, channels - 1)}:
        write_nrrd(tmp_path / "plain.nrrd", pose.holding(STACK[frame, channel]))
        picks = ("--frame", frame, "--channel", channel)
        volmatch("match", "plain.nrrd", name, "-o", "f.nrrd", "--cost", "c.mha", "--template", 1, "--search", 1, *picks)
        assert volmatch.json("info", "c.mha")["files"][0]["max"] == 0


def test_an_option_picks_from_the_only_extra_axis_whatever_its_label(volmatch, tmp_path):
    nifti(SCAN.holding(FRAMES))(tmp_path / "t.nii")
    nifti(SCAN.holding(CHANNELS[:, None]))(tmp_path / "c.nii")
    assert volmatch.json("info", "t.nii", "--channel", 2)["files"][0]["min"] == FRAMES[2].min()
    assert volmatch.json("info", "c.nii", "--frame", 1)["files"][0]["min"] == CHANNELS[1].min()
    # Here --frame is meant for the other file.
    assert "c.nii: it has 2 channels" in volmatch("c.nii", "t.nii", "-o", "f.nrrd", "--frame", 1, status=3).stderr


@pytest.mark.parametrize(
    "files, options, message",
    [
        (["t.nii", "plain.nii"], [], "t.nii: it is a 4D series of 3 frames. Choose one with --frame."),
        (["plain.nii", "t.nii"], ["--frame", 3], "t.nii: --frame 3 is out of range: it has frames 0 to 2."),
        (["plain.nii"] * 2, ["--channel", 1], "plain.nii: --channel 1 is out of range: it has only channel 0."),
    ],
)
def test_a_frame_that_is_not_there_gets_one_line(volmatch, tmp_path, files, options, message):
    nifti(SCAN.holding(FRAMES))(tmp_path / "t.nii")
    nifti()(tmp_path / "plain.nii")
    assert volmatch(*files, "-o", "field.nrrd", *options, status=3).stderr == f"volmatch: {message}\n"


def test_each_segment_is_a_channel_with_zeros_where_it_has_no_plane(volmatch, tmp_path):
    held = [(7, 4), (2, 0), (7, 5), (2, 4)]
    planes = [
        plane_groups(SCAN, z, SegmentIdentificationSequence=dataset(ReferencedSegmentNumber=number))
        for number, z in held
    ]
    pixels = np.stack([np.full((18, 20), 10 * number + z, "u1") for number, z in held])
    write_multiframe_dicom(
        tmp_path / "seg.dcm", SCAN, pixels, planes, SOPClassUID=uid.SegmentationStorage, Modality="SEG"
    )
    volmatch.save("zero.nrrd", Volume(np.zeros((2, 2, 2, 3), "f4")))
    volmatch("warp", "seg.dcm", "zero.nrrd", "--like", "seg.dcm", "--labels", "-o", "out.nii")
    assert nibabel.load(tmp_path / "out.nii").get_fdata()[3, 3, :, 0].T.tolist() == [
        [20, 0, 0, 0, 24, 0],
        [0, 0, 0, 0, 74, 75],
    ]


def test_tifffile_reads_a_hyperstack_that_was_written(volmatch, tmp_path):
    pages = STACK.swapaxes(1, 2)
    imagej(UPRIGHT.holding(pages), metadata={"axes": "TZCYX", "finterval": 1.5})(tmp_path / "in.tif")
    volmatch.save("zero.nrrd", Volume(np.zeros((2, 2, 2, 3), "f4")))
    volmatch("warp", "in.tif", "zero.nrrd", "--like", "in.tif", "-o", "out.tif")
    with tifffile.TiffFile(tmp_path / "out.tif") as file:
        assert np.array_equal(file.asarray(), pages) and np.array_equal(file.pages[-1].asarray(), pages[-1, -1, -1])
        assert file.imagej_metadata.items() >= {"unit": "mm", "spacing": 2.5, "finterval": 1.5}.items()
        assert file.pages[0].get_resolution() == pytest.approx(1 / UPRIGHT.spacing[:2])


@pytest.mark.parametrize("dtype", ["u1", "i2", "u4", "f8"])
def test_an_output_named_so_is_an_ome_tiff(volmatch, tmp_path, dtype):
    scan = UPRIGHT.scaled(1000).holding(np.moveaxis(STACK % 100, 1, -1).astype(dtype))
    spacings, units = words(["nan", *scan.spacing, 1.5]), '"" "um" "um" "um" "s"'
    nrrd(scan, NO_SPACE, kinds="vector space space space time", spacings=spacings, units=units)(tmp_path / "in.nrrd")
    (tmp_path / "same.tfm").write_text("Transform: IdentityTransform_double_3_3\nFixedParameters:\n")
    volmatch("warp", "in.nrrd", "same.tfm", "--like", "in.nrrd", "-o", "out.ome.tif", "--labels")
    with tifffile.TiffFile(tmp_path / "out.ome.tif") as file:
        assert file.is_ome and file.series[0].axes == "CTZYX" and file.asarray().dtype == dtype
        assert np.array_equal(file.asarray(), STACK.swapaxes(0, 1) % 100)
        pixels = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
    assert [pixels[f"PhysicalSize{axis}"] for axis in "XYZ"] == list(scan.spacing)
    assert (pixels["PhysicalSizeZUnit"], pixels["TimeIncrement"]) == ("\u00b5m", 1.5)
    volmatch("compare", "in.nrrd", "out.ome.tif")
