"""HDF5, as h5py, ilastik, NeXus and netCDF use it."""

import json

import h5py
import numpy as np
from format_cases import CUT, MICRONS, NO_SPACING, RAW, SCAN, SPACING, UNSPACED, VOXELS, Case, beside, content, edited


def hdf5(data_sets, attributes=None, **options):
    def write(path):
        with h5py.File(str(path).partition(":")[0], "w", libver="earliest") as file:
            for name, data in data_sets.items():
                file.create_dataset(name, data=data, **options).attrs.update(attributes or {})

    return write


def changed(edit):
    def write(path):
        with h5py.File(str(path).partition(":")[0], "a") as file:
            edit(file)

    return write


def linked(name, link):
    return changed(lambda file: file.__setitem__(name, link))


def tags(keys):
    return {"axistags": json.dumps({"axes": [{"key": key, "typeFlags": 2} for key in keys]})}


def virtual(source="source.h5"):
    layout = h5py.VirtualLayout(VOXELS.shape, VOXELS.dtype)
    for half in np.s_[:6], np.s_[6:]:
        layout[half] = h5py.VirtualSource(source, "v", VOXELS.shape)[half]
    return changed(lambda file: file.create_virtual_dataset("v", layout))


def numbered_sources(*numbers):
    """Each file holds three slices, and the data set takes as many files as there are."""

    def add(file):
        creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        block = (3, *VOXELS.shape[1:])
        space = h5py.h5s.create_simple((0, *block[1:]), (h5py.h5s.UNLIMITED, *block[1:]))
        space.select_hyperslab((0, 0, 0), (h5py.h5s.UNLIMITED, 1, 1), block, block)
        creation.set_virtual(space, b"part%b.h5", b"v", h5py.h5s.create_simple(block))
        h5py.h5d.create(file.id, b"v", h5py.h5t.NATIVE_UINT16, space, dcpl=creation)

    return [*(beside(f"part{at}.h5", hdf5({"v": VOXELS[3 * at : 3 * at + 3]})) for at in numbers), changed(add)]


def with_scales(file):
    for axis, name in enumerate("xyz"):
        file[name] = np.arange(file["v"].shape[axis])
        file[name].make_scale()
        file["v"].dims[axis].attach_scale(file[name])


def half_written(file):
    file.create_dataset("v", VOXELS.shape, "u2", chunks=(6, 18, 20), fillvalue=7)[:6] = VOXELS[:6]


def loop_in_heap(data):
    """The first free block of the names' heap is its own successor, which makes libhdf5 1.10 allocate for ever."""
    free, heap = map(int, np.frombuffer(data, "<u8", 2, data.index(b"HEAP") + 16))
    return data[: heap + free] + np.uint64(free).tobytes() + data[heap + free + 8 :]


def grown_chunk(data):
    """The chunks are said to be larger than they unpack to, which makes libhdf5 1.10 read past its buffer."""
    return data.replace(np.uint32([3, 5, 7, 2]).tobytes(), np.uint32([3, 5, 1 << 20, 2]).tobytes())


ITK_IMAGE = {"VoxelData": VOXELS, "Spacing": SPACING, "Origin": SCAN.origin, "Directions": (SCAN.axes / SPACING).T}
TWO_SCANS = {"entry/before": VOXELS[::-1], "entry/after": VOXELS, "entry/angles": np.arange(9)}
SOURCE = beside("source.h5", hdf5({"v": VOXELS}))
RAW_FILE = changed(lambda file: file.create_dataset("v", VOXELS.shape, "u2", external=[("v.raw", 2, len(RAW))]))
CHUNKED = hdf5({"g/v": VOXELS}, chunks=(3, 5, 7), compression="gzip")
SPACED = changed(lambda file: file["g/v"].attrs.update(element_size_um=[1.0, 1, 1]))
MASK = hdf5({"mask": VOXELS > 60})
NEXUS = changed(lambda file: file["entry"].attrs.update(signal="counts", axes=["y", "x", "angle"]))
HALF = UNSPACED.holding(np.where(np.arange(12)[:, None, None] < 6, VOXELS, 7).astype("u2"))

VALID = [
    Case(
        "two.h5:entry", [hdf5({"entry": VOXELS.astype(">i4"), "other": VOXELS * 0}, compression="gzip")], **NO_SPACING
    ),
    Case("nested.nxs:/entry/after", [hdf5(TWO_SCANS)], **NO_SPACING),
    Case("fiji.h5", [hdf5({"t0/c0": VOXELS[None, ..., None]}, {"element_size_um": SPACING[::-1] * 1000})], **MICRONS),
    Case("itk.hdf5", [hdf5({f"ITKImage/0/{name}": data for name, data in ITK_IMAGE.items()})]),
    Case("bits.h5", [hdf5({"v": VOXELS > 60})], **(NO_SPACING | {"means": UNSPACED.holding(np.uint8(VOXELS > 60))})),
    Case("chunked.h5", [CHUNKED], **NO_SPACING),
    Case("virtual.h5", [SOURCE, virtual()], **NO_SPACING),
    Case("moved.h5", [SOURCE, virtual("/gone/source.h5")], **NO_SPACING),
    Case("numbered.h5", numbered_sources(0, 1, 2, 3), **NO_SPACING),
    Case("raw/header.h5", [beside("v.raw", content(b"??" + RAW)), RAW_FILE], **NO_SPACING),
    Case("linked/scan.nxs", [SOURCE, linked("entry/data", h5py.ExternalLink("source.h5", "/v"))], **NO_SPACING),
    Case("group.nxs", [SOURCE, linked("entry", h5py.ExternalLink("source.h5", "/"))], **NO_SPACING),
    Case("aliases.h5", [CHUNKED, linked("a", h5py.SoftLink("/g/v")), linked("g/up", h5py.SoftLink("/"))], **NO_SPACING),
    Case("named.h5:/v", [hdf5({"v": VOXELS}), linked("log", h5py.ExternalLink("gone.h5", "/"))], **NO_SPACING),
    Case("ilastik.h5", [hdf5({"v": VOXELS.T[..., None]}, tags("xyzc"))], **NO_SPACING),
    Case("film.h5", [hdf5({"v": VOXELS}, tags("tyx"))], "labelled as time frames", UNSPACED, "voxel"),
    Case("exchange.h5", [hdf5({"v": VOXELS.swapaxes(0, 1)}, {"axes": np.bytes_("y:z:x")})], **NO_SPACING),
    Case("netcdf.h5", [hdf5({"v": VOXELS.T}), changed(with_scales)], **NO_SPACING),
    Case(
        "axes.nxs",
        [hdf5({"entry/counts": np.moveaxis(VOXELS, 0, 2)}), NEXUS],
        '"angle" was read as z',
        UNSPACED,
        "voxel",
    ),
    Case("unfinished.h5", [changed(half_written)], "never written", HALF, "voxel"),
]

BROKEN = [
    Case("two.h5", [hdf5(TWO_SCANS)], "its volumes are /entry/after, /entry/before"),
    Case("two.h5:/entry/during", [hdf5(TWO_SCANS)], "no such data set"),
    Case("cut.h5", [hdf5({"v": VOXELS}), CUT], "cannot read it"),
    Case("lzf.h5", [hdf5({"v": VOXELS}, compression="lzf")], '"lzf" (filter 32000), is not supported'),
    Case("virtual.h5", [virtual()], "source.h5 is missing"),
    Case("renamed_source.h5", [beside("source.h5", hdf5({"w": VOXELS})), virtual()], "source.h5:v cannot be opened"),
    Case("short_source.h5", [beside("source.h5", hdf5({"v": VOXELS[:9]})), virtual()], "smaller than it should be"),
    Case("cut_source.h5", [SOURCE, beside("source.h5", CUT), virtual()], "cannot read it"),
    Case("own_source.h5", [virtual(".")], "in a circle"),
    Case("numbered.h5", numbered_sources(0, 1, 3), "part2.h5 is missing"),
    Case("short_raw.h5", [beside("v.raw", content(RAW)), RAW_FILE], "truncated"),
    Case("lost.nxs", [MASK, linked("scan", h5py.ExternalLink("gone.h5", "/v"))], "/scan links to gone.h5:/v"),
    Case("lost.nxs:/a/v", [MASK, linked("a", h5py.ExternalLink("gone.h5", "/"))], "/a links to gone.h5:/"),
    Case("stains.h5", [hdf5({"v": VOXELS[:3]}, tags("cyx"))], "2D image"),
    Case("stale_tags.h5", [hdf5({"v": VOXELS}, tags("tzyxc"))], "3 axes, and names 5"),
    Case("heap.h5", [CHUNKED, edited(loop_in_heap)], "Copy or export the file again"),
    Case("chunk.h5", [CHUNKED, SPACED, edited(grown_chunk)], "Copy or export the file again"),
]
