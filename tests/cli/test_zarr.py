"""OME-Zarr, to and from both versions of zarr-python."""

import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import zarr
from conftest import ROOT
from field_cases import textured
from format_cases import SPACING
from test_frames import STACK
from test_streaming import REGION, limit_memory
from test_transforms import itk_text
from zarr_cases import PLACED, axes_of, image, multiscale, steps

from synthetic import Volume

ZARR_PYTHON = Path(os.environ.get("VOLMATCH_ZARR_PYTHON", ROOT / "build" / "zarr-tools" / "bin" / "python"))
# A whole shard has the fill value, and so has one chunk of another.
VALUES = STACK.copy()
VALUES[:2, 0, :10, :7] = VALUES[2, 1, :5, :7, :8] = 7


def zarr_3(*arguments):
    if not ZARR_PYTHON.exists():
        pytest.skip("scripts/test installs version 3 of zarr-python")
    return subprocess.check_output([ZARR_PYTHON, Path(__file__).with_name("zarr_3.py"), *arguments])


def write_stores(folder, values):
    np.save(folder / "values.npy", values)
    (folder / "ome.json").write_text(json.dumps({"ome": {"version": "0.5", "multiscales": [multiscale("tczyx")]}}))
    zarr_3("write", folder)
    return folder


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    return write_stores(tmp_path_factory.mktemp("stores"), VALUES)


def copy(volmatch, source, target, *options, **expected):
    (volmatch.folder / "same.tfm").write_text(itk_text("TranslationTransform", [0, 0, 0], []))
    return volmatch("warp", source, "same.tfm", "--like", source, "-o", target, "--labels", *options, **expected)


@pytest.mark.parametrize("form", ["default", "sharded", "index_first", "transposed", "checked", "dots"])
def test_version_05_is_read_with_its_frames_and_channels(volmatch, tmp_path, stores, form):
    copy(volmatch, stores / f"{form}.zarr", "out.zarr")
    group = zarr.open_group(tmp_path / "out.zarr", "r")
    assert np.array_equal(group["0"][:], VALUES) and group["0"].dtype == VALUES.dtype
    (written,) = group.attrs["multiscales"]
    assert written["axes"] == [{"name": "t", "type": "time", "unit": "second"}, *axes_of("czyx")]
    expected = steps([1.5, 1, *SPACING[::-1]], [0, 0, *PLACED.origin[::-1]])
    assert written["version"] == "0.4" and written["datasets"] == [{"path": "0", "coordinateTransformations": expected}]
    copy(volmatch, stores / f"{form}.zarr", "one.nrrd", "--frame", 2, "--channel", 1)
    assert np.array_equal(volmatch.load("one.nrrd").data.T, VALUES[2, 1])


@pytest.mark.parametrize(
    "form, file", [("sharded", "0/c/1/1/0/0/0"), ("index_first", "0/c/1/1/0/0/0"), ("checked", "0/c/1/1/0/0/0")]
)
def test_a_shard_or_a_checked_chunk_that_was_cut_is_refused(volmatch, tmp_path, stores, form, file):
    subprocess.run(["cp", "-r", stores / f"{form}.zarr", tmp_path / "cut.zarr"], check=True)
    os.truncate(tmp_path / "cut.zarr" / file, (tmp_path / "cut.zarr" / file).stat().st_size - 5)
    assert f"{file}: it is truncated" in volmatch("info", "cut.zarr", status=3).stderr


@pytest.mark.parametrize("options", ["--zarr-version 0.5", "--zarr-version 0.5 --compress", "--compress"])
def test_zarr_3_reads_an_image_of_several_shards(volmatch, tmp_path, options):
    values = np.random.default_rng(0).integers(-99, 99, (2, 130, 70, 300), "i2")
    image(values, multiscale("czyx"), chunks=(1, 50, 50, 50))(tmp_path / "in.zarr")
    copy(volmatch, "in.zarr", "out.zarr/", *options.split())
    found = json.loads(zarr_3("read", tmp_path / "out.zarr"))
    assert np.array_equal(np.load(tmp_path / "out.zarr.npy"), values)
    assert found["shards"] == ([1, 128, 128, 256] if "0.5" in options else None)
    assert found["attributes"].get("ome", found["attributes"])["multiscales"][0]["axes"] == axes_of("czyx")
    volmatch("compare", "in.zarr", "out.zarr")


def as_store(volume):
    scan = type(PLACED)(volume.data.T, volume.axes, volume.origin)
    return image(scan.voxels, multiscale(scan=scan), chunks=(16, 16, 16))


@pytest.mark.parametrize("options", [REGION, ("--memory", "8M", "--zarr-version", "0.5")])
def test_a_registration_gives_what_it_gives_in_nrrd(volmatch, tmp_path, micro_ct, options):
    for name, volume in ("fixed", micro_ct.fixed), ("moving", micro_ct.moving):
        as_store(volume)(tmp_path / f"{name}.zarr")
        volmatch.save(f"{name}.nrrd", volume)
    for ending in "zarr", "nrrd":
        volmatch(
            f"fixed.{ending}", f"moving.{ending}", "-o", f"field.{ending}", "--confidence", f"c.{ending}", *options
        )
    volmatch("compare", "field.zarr", "field.nrrd")
    volmatch("compare", "c.zarr", "c.nrrd")
    assert not list(tmp_path.glob("*.partial"))


def test_a_field_has_the_channels_x_y_and_z_and_only_its_own_mark_makes_it_one(volmatch, tmp_path):
    field = Volume(np.random.default_rng(0).random((6, 5, 4, 3), "f4"))
    volmatch("compose", volmatch.save("field.nrrd", field), "-o", "field.zarr")
    group = zarr.open_group(tmp_path / "field.zarr")
    assert np.array_equal(group["0"][:], field.data.T)
    del group.attrs["volmatch"]
    assert "not a displacement field" in volmatch("compose", "field.zarr", "-o", "out.nrrd", status=3).stderr


def test_a_region_reads_only_its_own_chunks(volmatch, tmp_path, micro_ct):
    for name, volume in ("fixed", micro_ct.fixed), ("moving", micro_ct.moving):
        as_store(volume)(tmp_path / f"{name}.zarr")
        zarr.open_array(str(tmp_path / f"{name}.zarr/0")).resize(2000, 2000, 2000)
    options = *REGION, "--max-shift", 0.1, "--device", "cpu"
    volmatch("fixed.zarr", "moving.zarr", "-o", "field.zarr", *options, preexec_fn=limit_memory)


def test_a_store_replaces_only_an_image_of_one_level(volmatch, tmp_path):
    image()(tmp_path / "in.zarr")
    image(np.ones((40, 40, 40), "u1"))(tmp_path / "out.zarr")
    copy(volmatch, "in.zarr", "out.zarr", "--zarr-version", "0.5")
    assert sorted(path.name for path in (tmp_path / "out.zarr").iterdir()) == ["0", "zarr.json"]
    copy(volmatch, "in.zarr", "out.zarr")
    (tmp_path / "out.zarr/labels").mkdir()
    assert "more than an image" in copy(volmatch, "in.zarr", "out.zarr", status=4).stderr
    for source in "in.zarr", "in.zarr/0":
        assert "would overwrite" in copy(volmatch, source, "in.zarr/", status=2).stderr
    assert "would overwrite" in volmatch("info", "in.zarr", "--json", "in.zarr/.zattrs", status=2).stderr
    assert "turned" in copy(volmatch, volmatch.save("turned.nrrd", textured()), "new.zarr", status=4).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.zarr", "out.zarr", "same.tfm", "turned.nrrd"]


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_kill_during_the_write_leaves_the_earlier_store(volmatch, tmp_path, ending):
    field = volmatch.save("field.nrrd", Volume(np.random.default_rng(0).random((130, 130, 130, 3), "f4")))
    image()(tmp_path / "earlier.zarr")
    command = volmatch.command("compose", field, "-o", "out.zarr", "--compress", "--threads", 1)
    # A run may finish first, and must then have written all of its store.
    for _ in range(20):
        copy(volmatch, "earlier.zarr", "out.zarr")
        with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and not any((path / "0/0").exists() for path in tmp_path.glob("*.partial")):
                pass
            process.send_signal(ending)
        if volmatch.json("info", "out.zarr")["files"][0]["channels"] == 1:
            break
        volmatch("compare", "out.zarr", field)
    volmatch("compare", "out.zarr", "earlier.zarr")
    assert bool(list(tmp_path.glob("*.partial"))) == (ending == signal.SIGKILL)
