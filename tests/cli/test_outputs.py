"""Outputs: other tools apply them, and no failure leaves part of one."""

import gzip
import itertools
import os
import resource
import shlex
import signal
import subprocess
import zlib
from functools import partial

import nibabel
import numpy as np
import other_tools
import pytest
from format_cases import SCAN, TILTED, nrrd
from scipy import ndimage

from synthetic import Volume

FORMATS = [
    ("out.nrrd",),
    ("out.nrrd", "--compress"),
    ("out.mha",),
    ("out.mha", "--compress"),
    ("out.nii",),
    ("out.nii.gz",),
]
EARLIER = b"the earlier result"
every_format = pytest.mark.parametrize("output", FORMATS, ids=" ".join)


def save_pair(folder, pose=SCAN, unit="mm"):
    """A texture, and the same under a bend of about a voxel."""
    texture = ndimage.gaussian_filter(np.random.default_rng(3).normal(size=(20, 36, 40)), (1, 1.5, 2))
    texture *= 1000 / np.ptp(texture)
    z, y, x = np.indices(texture.shape)
    bent = ndimage.map_coordinates(texture, [z + 0.4, y - 1 + np.sin(x / 12), x + 1.5 * np.cos(y / 15)], mode="mirror")
    fixed = pose.holding(bent.astype("f4"))
    for name, scan in [("fixed.nrrd", fixed), ("moving.nrrd", pose.holding(texture.astype("f4")))]:
        nrrd(scan, space_units=f'"{unit}" ' * 3)(folder / name)
    return fixed


def search_into(volmatch, output, size=32):
    """The command that writes a noisy field into results/, where an earlier file of its name lies."""
    for seed, name in enumerate(["a.nrrd", "b.nrrd"]):
        nrrd(SCAN.holding(np.random.default_rng(seed).integers(0, 255, (size,) * 3, "u1")))(volmatch.folder / name)
    target = volmatch.folder / "results" / output[0]
    target.parent.mkdir()
    target.write_bytes(EARLIER)
    return target, volmatch.command(
        "match", "a.nrrd", "b.nrrd", "--template", 1, "--search", 3, "-o", target, *output[1:]
    )


def run_in(folder, command, **options):
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)


def assert_refused(run, target, cause):
    assert run.returncode == 4, run.stderr
    assert f"{target}: " in run.stderr and cause in run.stderr
    assert list(target.parent.iterdir()) == [target] and target.read_bytes() == EARLIER


@pytest.mark.parametrize(
    "output, pose, unit",
    [
        *((output, SCAN, "mm") for output in FORMATS),
        *(((name,), SCAN.scaled(1000), "um") for name in ["out.nrrd", "out.nii", "out.mha"]),
        *(((name,), TILTED, "mm") for name in ["out.nrrd", "out.mha"]),
    ],
)
def test_other_tools_apply_the_field_as_volmatch_does(volmatch, tmp_path, itk_apply, output, pose, unit):
    fixed = save_pair(tmp_path, pose, unit)
    volmatch("fixed.nrrd", "moving.nrrd", "--warped", "warped.nrrd", "-o", *output)
    inside = (slice(4, -4),) * 3
    warped, moving = (volmatch.load(name).data[inside] for name in ["warped.nrrd", "moving.nrrd"])
    assert np.abs(warped - moving).max() > 100
    for tool in [partial(other_tools.itk, itk_apply), other_tools.plastimatch, other_tools.transformix]:
        tool(tmp_path / "moving.nrrd", tmp_path / output[0], fixed, tmp_path / "theirs.nii")
        assert np.abs(nibabel.load(tmp_path / "theirs.nii").get_fdata()[inside] - warped).max() < 0.1, tool


def test_a_nifti_field_states_one_pose_and_the_vector_intent(volmatch, tmp_path):
    fixed = save_pair(tmp_path)
    for name in ["field.nii.gz", "field.nrrd"]:
        volmatch("match", "fixed.nrrd", "moving.nrrd", "--search", 3, "-o", name)
    image = nibabel.load(tmp_path / "field.nii.gz")
    assert image.header["intent_code"] == 1007 and image.header.get_xyzt_units()[0] == "mm"
    for form in [image.get_sform(), image.get_qform()]:
        np.testing.assert_allclose(form, fixed.ras_affine(), atol=1e-5)
    assert np.array_equal(image.get_fdata()[:, :, :, 0], volmatch.load("field.nrrd").data)


@every_format
def test_a_full_disk_leaves_the_earlier_file(volmatch, tmp_path, output):
    private = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
    mount = "mount -t tmpfs -o size=16k tmpfs results"
    target, command = search_into(volmatch, output)
    if run_in(tmp_path, [*private, mount]).returncode != 0:
        pytest.skip("this system lets no test mount a small disk")
    # The small disk covers results/ only for this script, which copies out what is left on it.
    script = f"""mv results outside; mkdir results; {mount}; mv outside/* results
                 {shlex.join(command)} || status=$?
                 cp results/* outside; umount results; mv outside/* results; exit $status"""
    assert_refused(run_in(tmp_path, [*private, script]), target, "No space left")


@every_format
def test_failing_at_the_last_byte_leaves_the_earlier_file(volmatch, tmp_path, output):
    target, command = search_into(volmatch, output)
    run_in(tmp_path, command, check=True)
    limit = target.stat().st_size - 1
    target.write_bytes(EARLIER)
    run = run_in(tmp_path, command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert_refused(run, target, "File too large")


@every_format
@pytest.mark.parametrize("protected", ["folder", "file"])
def test_a_read_only_place_is_refused(volmatch, tmp_path, output, protected):
    target, command = search_into(volmatch, output)
    (target.parent if protected == "folder" else target).chmod(0o555)
    bound_by_permissions = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
    assert_refused(run_in(tmp_path, bound_by_permissions + command), target, "read-only")


@pytest.mark.parametrize(
    "ending, output",
    [
        *itertools.product([signal.SIGKILL, signal.SIGTERM], FORMATS),
        *((warning, FORMATS[0]) for warning in [signal.SIGUSR1, signal.SIGUSR2, signal.SIGXCPU]),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, tuple) else value.name,
)
def test_a_kill_during_the_write_leaves_the_earlier_file(volmatch, tmp_path, output, ending):
    target, command = search_into(volmatch, output, size=128)

    def is_writing():
        try:
            return any(file.stat().st_size > 1000 for file in target.parent.iterdir() if file != target)
        except FileNotFoundError:
            return False

    def caught_writing():
        target.write_bytes(EARLIER)
        with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and not is_writing():
                pass
            process.send_signal(ending)
        assert process.returncode in (0, -ending)
        return process.returncode == -ending and target.stat().st_size == len(EARLIER)

    # A run may finish first, and must then have written all of its file.
    for _ in range(20):
        if caught_writing():
            break
        assert volmatch.json("info", target)["files"][0]["size"] == [128] * 3
    assert target.read_bytes() == EARLIER
    assert [file.suffix for file in target.parent.iterdir() if file != target] == [".partial"] * (
        ending == signal.SIGKILL
    )


@pytest.mark.parametrize("name", ["out.nrrd", "out.mha", "out.nii.gz"])
def test_compression_shrinks_and_does_not_depend_on_threads(volmatch, tmp_path, name):
    target, command = search_into(volmatch, (name, "--compress"), size=64)
    written = set()
    for threads in ["1", "4"]:
        run_in(tmp_path, [*command, "--threads", threads], check=True)
        written.add(target.read_bytes())
    assert len(written) == 1 and len(written.pop()) < 64**3 * 12 / 2


@pytest.mark.parametrize(("name", "unpack"), [("out.nii.gz", gzip.decompress), ("out.mha", zlib.decompress)])
def test_zlib_unpacks_constant_and_incompressible_stretches(volmatch, name, unpack):
    """The compressor has a path of its own for each, and works on pieces of 1 MiB."""
    noise = np.random.default_rng(0).integers(0, 256, 3 << 20, "u1")
    stretches = np.zeros(3 << 19, "u1"), noise, np.full(2 << 20, 255, "u1"), noise[: 1 << 19] // 64, noise[: 1 << 14]
    voxels = np.concatenate(stretches)
    image = volmatch.save("in.nrrd", Volume(voxels.reshape(128, 128, -1, order="F")))
    still = volmatch.save("still.nrrd", Volume(np.zeros((2, 2, 2, 3), "f4"), 500 * np.eye(3)))
    volmatch("warp", image, still, "--like", image, "-o", name, "--compress")
    packed = (volmatch.folder / name).read_bytes().split(b"ElementDataFile = LOCAL\n")[-1]
    assert unpack(packed)[-voxels.size :] == voxels.tobytes()
    assert len(packed) < 1.1 * noise.size
