"""HDF5 beyond single files: batches, boxes, and the files that it names."""

import resource

import h5py
import numpy as np
import pytest
from hdf5_cases import BROKEN, VALID, hdf5, tags

from synthetic import Volume


def named(cases, name):
    return next(case for case in cases if case.name == name)


@pytest.mark.parametrize("name", ["heap.h5", "chunk.h5"])
def test_a_damaged_file_fails_only_its_own_pair(volmatch, tmp_path, micro_ct, name):
    named(BROKEN, name).write(tmp_path)
    for own, volume in ("fixed.h5", micro_ct.fixed), ("moving.h5", micro_ct.moving):
        hdf5({"v": volume.data.T})(tmp_path / own)
    rows = "".join(
        f"{row},fixed.h5,{moving}\n" for row, moving in zip("abc", ["moving.h5", name, "moving.h5"], strict=True)
    )
    (tmp_path / "pairs.csv").write_text("name,fixed,moving\n" + rows)
    assert volmatch.json("batch", "pairs.csv", "-o", "out", "--model", "rigid", status=1)["failed"] == 1
    assert [path.parent.name for path in sorted(tmp_path.glob("out/*/field.nrrd"))] == ["a", "c"]


@pytest.mark.parametrize(
    "name, source", [("virtual.h5", "source.h5"), ("group.nxs", "source.h5"), ("raw/header.h5", "raw/v.raw")]
)
def test_a_file_that_it_names_is_never_overwritten(volmatch, tmp_path, name, source):
    named(VALID, name).write(tmp_path)
    assert "would overwrite" in volmatch("info", name, "--json", source, status=2).stderr


@pytest.mark.parametrize("chunks", [None, (33, 50, 70)])
def test_a_volume_of_many_tiles_is_read_whole(volmatch, tmp_path, chunks):
    data = np.random.default_rng(0).integers(0, 1 << 30, (210, 190, 230), "u4")
    hdf5({"v": data}, tags("xyz"), chunks=chunks)(tmp_path / "v.h5")
    volmatch("compare", "v.h5", volmatch.save("v.nrrd", Volume(data)))


def test_a_virtual_data_set_has_all_its_sources_even_if_few_files_may_be_open(volmatch, tmp_path):
    layout = h5py.VirtualLayout((600, 2, 2), "u2")
    for z in range(600):
        hdf5({"v": np.full((2, 2), z + 1, "u2")})(tmp_path / f"{z}.h5")
        layout[z] = h5py.VirtualSource(f"{z}.h5", "v", (2, 2))
    with h5py.File(tmp_path / "all.h5", "w") as file:
        file.create_virtual_dataset("v", layout)

    def limit(soft, hard):
        return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))}

    assert "value range  1 to 600" in volmatch("info", "all.h5", **limit(256, 1024)).stdout
    assert "ulimit -n" in volmatch("info", "all.h5", status=3, **limit(256, 256)).stderr
