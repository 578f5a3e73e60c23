"""OME-Zarr 0.4 and plain arrays, as version 2 of zarr-python writes them."""

import json
from dataclasses import replace
from pathlib import Path

import numcodecs
import numpy as np
import zarr
from format_cases import CUT, MICRONS, NO_SPACING, SPACING, UNSPACED, UPRIGHT, VOXELS, Case, content, edited, inside

CHUNKS = (5, 7, 8)
PLACED = replace(UPRIGHT, origin=np.array([31.5, -8.25, 102]))
KINDS = {"t": {"type": "time", "unit": "millisecond"}, "c": {"type": "channel"}}


def axes_of(names, unit="millimeter"):
    return [{"name": name} | KINDS.get(name, {"type": "space", "unit": unit}) for name in names]


def steps(scale, translation=None):
    shift = [] if translation is None else [{"type": "translation", "translation": list(map(float, translation))}]
    return [{"type": "scale", "scale": list(map(float, scale))}, *shift]


def multiscale(names="zyx", scan=PLACED, unit="millimeter", path="0", **more):
    scale = dict(zip("xyz", scan.spacing, strict=True)) | {"t": 1500}
    origin = dict(zip("xyz", scan.origin, strict=True))
    placement = steps([scale.get(name, 1) for name in names], [origin.get(name, 0) for name in names])
    level = {"path": path, "coordinateTransformations": placement}
    return {"version": "0.4", "axes": axes_of(names, unit), "datasets": [level]} | more


def array(values=VOXELS, attributes=None, **options):
    def write(path):
        stored = zarr.array(values, store=str(path), **({"chunks": CHUNKS} | options))
        stored.attrs.update(attributes or {})

    return write


def group(**attributes):
    return lambda path: zarr.open_group(str(path), "a").attrs.update(attributes)


def image(values=VOXELS, metadata=None, **options):
    def write(path):
        group(multiscales=[metadata or multiscale()])(path)
        array(values, **({"dimension_separator": "/"} | options))(path / "0")

    return write


def restated(**entries):
    return inside("0/.zarray", edited(lambda text: json.dumps(json.loads(text) | entries).encode()))


def unfetched(path):
    path.unlink()
    path.symlink_to("nowhere")


TWO_LEVELS = multiscale(scan=UPRIGHT.scaled(0.5))
TWO_LEVELS["datasets"] += multiscale(path="1")["datasets"]
TWO_STEPS = multiscale(scan=replace(UPRIGHT.scaled(0.5), origin=PLACED.origin / 2 - 1))
TWO_STEPS["coordinateTransformations"] = steps([2, 2, 2], [2, 2, 2])
SIDES = ["inferior-to-superior", "posterior-to-anterior", "left-to-right"]
RAS = multiscale(
    axes=[
        axis | {"orientation": {"type": "anatomical", "value": side}}
        for axis, side in zip(axes_of("zyx"), SIDES, strict=True)
    ]
)
SPARSE = np.where(np.arange(12)[:, None, None] < 5, 7, VOXELS).astype("f4")
FLAT_Z = multiscale(axes=[{"name": "z", "type": "space"}, *axes_of("yx")])

VALID = [
    Case("blosc.zarr", [image()], means=PLACED),
    Case("plain.ome.zarr", [image(VOXELS.astype(">i4"), compressor=None, order="F")], means=PLACED),
    *(
        Case(f"{codec.codec_id}.zarr", [image(compressor=codec, dimension_separator=".")], means=PLACED)
        for codec in [numcodecs.Zstd(), numcodecs.Zlib(), numcodecs.GZip()]
    ),
    Case("microns.zarr", [image(metadata=multiscale(scan=UPRIGHT.scaled(1000), unit="micrometer"))], **MICRONS),
    Case("five.zarr", [image(VOXELS[None, None], multiscale("tczyx"), chunks=(1, 1, *CHUNKS))], means=PLACED),
    Case("xyz.zarr", [image(VOXELS.T, multiscale("xyz"))], means=PLACED),
    Case("steps.zarr", [image(metadata=TWO_STEPS)], means=PLACED),
    Case("ras.zarr", [image(metadata=RAS)], means=replace(PLACED, axes=np.diag(SPACING * [-1, -1, 1]))),
    Case("levels.zarr/1", [lambda path: image(VOXELS[::2], TWO_LEVELS)(path.parent), array()], means=PLACED),
    Case(
        "bioformats.zarr",
        [group(**{"bioformats2raw.layout": 3}), inside("OME", group()), inside("0", image())],
        means=PLACED,
    ),
    Case(
        "sparse.zarr",
        [image(SPARSE, fill_value=7, write_empty_chunks=False)],
        "9 of its 27 chunks",
        PLACED.holding(SPARSE),
    ),
    Case("nested.zarr", [image(), restated(dimension_separator=None)], means=PLACED),
    Case("array", [array()], **NO_SPACING),
    Case("xarray.zarr", [array(VOXELS.T, {"_ARRAY_DIMENSIONS": list("xyz")})], **NO_SPACING),
    Case("bits.zarr", [array(VOXELS > 60)], **(NO_SPACING | {"means": UNSPACED.holding(np.uint8(VOXELS > 60))})),
]

BROKEN = [
    Case("cut.zarr", [image(), inside("0/1/1/1", CUT)], "0/1/1/1: a block of its data is truncated"),
    Case("cut_raw.zarr", [image(compressor=None), inside("0/1/1/1", CUT)], "truncated"),
    Case("emptied.zarr", [image(), inside("0/1/1/1", content(b""))], "a chunk is empty"),
    Case("unfetched.zarr", [image(), inside("0/1/1/1", unfetched)], "0/1/1/1 cannot be read"),
    Case("hidden.zarr", [image(), inside("0/.zarray", Path.unlink)], "with its hidden files"),
    Case("json.zarr", [image(), inside(".zattrs", CUT)], "not valid JSON"),
    Case("delta.zarr", [image(filters=[numcodecs.Delta("u2")])], "its filter, delta, is not supported"),
    Case("bz2.zarr", [image(compressor=numcodecs.BZ2())], "its codec, bz2, is not supported"),
    Case("half.zarr", [image(VOXELS.astype("f2"))], "float16"),
    Case("huge_chunks.zarr", [image(), restated(chunks=[2000] * 3)], "1 GiB or more"),
    Case("tiny_chunks.zarr", [image(), restated(chunks=[1] * 3, shape=[900] * 3)], "tiny chunks"),
    Case("misnamed.zarr", [image(), restated(dimension_separator=".")], "not named as its metadata say"),
    Case("film.zarr", [image(metadata=multiscale("tyx"))], "2D image"),
    Case("flat_z.zarr", [image(metadata=FLAT_Z)], "only some of its axes"),
    Case("affine.zarr", [image(metadata=multiscale(coordinateTransformations=[{"type": "affine"}]))], "(affine)"),
    Case("two.zarr", [group(), inside("0", image()), inside("1", image())], "2 images or arrays: 0, 1"),
    Case("plate.zarr", [group(plate={})], "it is a plate"),
]
