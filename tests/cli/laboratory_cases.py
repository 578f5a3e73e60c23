"""Stacks and raw data, as microscopes, micro-CT scanners and their programs write them."""

from pathlib import Path

import nibabel
import numpy as np
import tifffile
from format_cases import (
    MICRONS,
    NO_SPACING,
    RAW,
    RAW_SLICES,
    SCAN,
    SPACING,
    UNSPACED,
    UPRIGHT,
    VOXELS,
    Case,
    beside,
    content,
    imagej,
    inside,
    tiff,
)
from format_writers import header_lines, words

DEPTH = len(VOXELS)
PER_CENTIMETRE = {"resolution": tuple(10 / SPACING[:2]), "resolutionunit": "CENTIMETER"}


def described(text, voxels=VOXELS, **options):
    return tiff(voxels, description=text, metadata=None, photometric="minisblack", **options)


def scifio(axes, scales, units):
    entries = {"SCIFIO": "0.46.0", "axes": axes, "lengths": "20,18,12", "scales": words(scales, ","), "units": units}
    return described(header_lines(entries | {"images": DEPTH, "unit": units.split(",")[0]}, "="), **PER_CENTIMETRE)


def calibrated(curve, *coefficients, **more):
    return imagej(metadata={"cf": curve, "vunit": "HU"} | {f"c{at}": c for at, c in enumerate(coefficients)} | more)


def ome(tiff_data, images=1, own_uuid="a"):
    sizes = words(
        f'Size{a}="{n}" PhysicalSize{a}="{step}"'
        for a, n, step in zip("XYZ", [20, 18, 12], SPACING * 1000, strict=True)
    )
    pixels = f'<o:Pixels DimensionOrder="XYCZT" SizeC="1" SizeT="1" {sizes}>{words(tiff_data)}</o:Pixels>'
    image = f'<o:Image Name="not SizeZ=\'3\'"><!-- PhysicalSizeX="9" -->{pixels}</o:Image>'
    return (
        f'<o:OME xmlns:o="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="{own_uuid}">{image * images}</o:OME>'
    )


def ome_set(folder):
    """Three files of four slices each, whose names are in another order."""
    runs = [
        f'<o:TiffData FirstZ="{4 * at}" PlaneCount="4"><o:UUID FileName="{name}.tif">{name}</o:UUID></o:TiffData>'
        for at, name in enumerate("cab")
    ]
    folder.mkdir(exist_ok=True)
    for name, slices in zip("cab", np.split(VOXELS, 3), strict=True):
        described(ome(runs, own_uuid=name), slices)(folder / f"{name}.tif")


def companion_set(path):
    """Two files that hold only pixels, and the XML that describes them and another image."""
    runs = [
        f'<o:TiffData FirstZ="{6 * at}" PlaneCount="6"><o:UUID FileName="{name}.tif">{name}</o:UUID></o:TiffData>'
        for at, name in enumerate("ba")
    ]
    path.parent.mkdir(exist_ok=True)
    path.with_name("set.companion.ome").write_text(ome(runs).replace("<o:Image ", "<o:Image/><o:Image "))
    for name, slices in zip("ba", np.split(VOXELS, 2), strict=True):
        pointer = f'<OME UUID="{name}"><BinaryOnly MetadataFile="set.companion.ome"/></OME>'
        described(pointer, slices)(path.with_name(f"{name}.tif"))


def vgi(*files, resolution=None, **shown):
    representation = {"size": "20 18 12", "datatype": "unsigned integer", "bitsperelement": 16} | shown
    text = "{volume1}\n[representation]\n" + header_lines(representation, " = ")
    for number, entries in enumerate(files, 1):
        text += f"[file{number}]\n" + header_lines({"FileFormat": "raw"} | entries, " = ")
    text += "{volumeprimitive1}\n[geometry]\n" + header_lines({"resolution": resolution, "unit": "mm"}, " = ")
    return content(text.replace("\n", "\r\n").encode())


FLOATS = {"Name": "D:\\scans\\old name.vol", "Size": "20 18 12", "Datatype": "float", "BitsPerElement": 32}
MODULO = '<o:Value><Modulo><ModuloAlongZ Type="angle" Start="0" Step="90" End="270"/></Modulo></o:Value>'
REVERSED = [f'<o:TiffData IFD="{page}" FirstZ="{DEPTH - 1 - page}"/>' for page in range(DEPTH)]

VALID = [
    Case("per_cm.tif", [imagej(UPRIGHT.scaled(1000), metadata={"unit": "um"}, **PER_CENTIMETRE)], **MICRONS),
    Case("mm_per_cm.tif", [imagej(**PER_CENTIMETRE)], "per centimetre", UPRIGHT),
    Case("scifio.tif", [scifio("X,Y,Z", SPACING * 1000, "micron,micron,micron")], **MICRONS),
    Case("scifio_mm.tif", [scifio("X,Y,Z", SPACING, "mm,mm,mm")], means=UPRIGHT),
    Case("scifio_bare.tif", [scifio("X,Y,Unknown", [1, 1, 1], "null,null,null")], **NO_SPACING),
    Case("blank_unit.tif", [described("ImageJ=1.53c\nimages=12\nunit= \n", resolution=(1, 1))], **NO_SPACING),
    Case("line.tif", [calibrated(0, -1024, 0.5)], means=UPRIGHT.holding(VOXELS / 2 - 1024)),
    Case("clipped.tif", [calibrated(0, -60, 1, zeroclip="true")], means=UPRIGHT.holding(VOXELS.clip(60) - 60)),
    Case("quadratic.tif", [calibrated(1, 5, 2, 1)], means=UPRIGHT.holding(5 + 2 * VOXELS + VOXELS**2)),
    Case("power.tif", [calibrated(5, 3, 2)], means=UPRIGHT.holding(3 * VOXELS**2)),
    Case("reversed.ome.tif", [described(ome(REVERSED), VOXELS[::-1])], **MICRONS),
    Case("ome_set", [ome_set], **MICRONS),
    Case("part/b.tif", [lambda path: ome_set(path.parent)], **MICRONS),
    Case("one_block.tif", [tiff(truncate=True)], **NO_SPACING),
    Case(
        "core.vol",
        [
            content(b"junk" + VOXELS.astype("<f4").tobytes()),
            beside("core.vgi", vgi(FLOATS | {"SkipHeader": 4}, resolution=words(SPACING))),
        ],
        means=UPRIGHT,
    ),
    Case(
        "slices.vgi",
        [*RAW_SLICES, vgi(*({"Name": f"./z{z + 1:02}.raw", "Size": "20 18 1"} for z in range(DEPTH)))],
        **NO_SPACING,
    ),
    Case(
        "mirrored.vgi",
        [beside("v.raw", content(RAW)), vgi({"Name": "v.raw"}, resolution=words(SPACING), mirror="0 1 1 0")],
        "mirrored axes",
        UPRIGHT,
    ),
    Case("part/b.tif", [companion_set], **MICRONS),
    Case("companion_set", [inside("b.tif", companion_set)], **MICRONS),
    Case("appended.tif", [tiff(VOXELS[:6]), tiff(VOXELS[6:], append=True)], "6 of its 12 pages", UNSPACED, "voxel"),
    Case("film.tif", [tiff(metadata={"axes": "TYX"})], "labelled as time frames", UNSPACED, "voxel"),
    Case("samples.tif", [tiff(VOXELS[..., None], metadata={"axes": "ZYXC"})], **NO_SPACING),
]

BROKEN = [
    Case("cropped.tif", [described("ImageJ=1.53c\nimages=30\n")], "12 pages and describes 30"),
    Case("two.ome.tif", [described(ome([], images=2))], "2 separate OME images"),
    Case("twice.ome.tif", [described(ome(REVERSED[:1] * DEPTH))], "each plane one page"),
    Case("lone/b.tif", [lambda path: ome_set(path.parent), beside("a.tif", Path.unlink)], "a.tif is missing"),
    Case("five_axes.tif", [lambda path: tifffile.imwrite(path, np.zeros((2, 5, 6, 7, 8), "u1"))], "5 axes"),
    Case("cut.vgi", [beside("v.raw", content(RAW[:-1])), vgi({"Name": "v.raw"})], "truncated"),
    Case("stray.raw", [content(RAW), beside("stray.mhd", content(b"NDims = 3"))], "Give its header"),
    Case("alone/b.tif", [companion_set, beside("set.companion.ome", Path.unlink)], "set.companion.ome, which is"),
    Case("lost_end", [ome_set, inside("b.tif", Path.unlink)], "b.tif is missing"),
    Case("angles.ome.tif", [described(ome([]).replace("</o:OME>", MODULO + "</o:OME>"))], "further axis (angle)"),
    Case("lost_pages.tif", [described('{"shape":[30,18,20]}')], "12 pages and describes 30"),
    Case("turned.tif", [tiff(VOXELS.T, metadata={"axes": "XYZ"})], "its axes are XYZ"),
    Case("last.tif", [tiff(np.moveaxis(VOXELS, 0, 2), metadata={"axes": "YXZ"})], "its axes are YXZ"),
    Case("stains.tif", [tiff(VOXELS[:2], metadata={"axes": "CYX"})], "2D image"),
    Case(
        "brain.mgz", [lambda path: nibabel.MGHImage(VOXELS.T.astype("i2"), SCAN.ras_affine()).to_filename(path)], "MGH"
    ),
    Case("bone.stl", [content(b"solid bone\nendsolid\n")], "mesh"),
]
