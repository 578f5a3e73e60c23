"""`volmatch match`: geometry, types and options. The search itself is tested in tests/unit."""

import numpy as np
import pytest
from scipy import ndimage

from synthetic import Volume, rotation, smooth_noise

AXES = rotation((1, 2, 3), 25) @ np.diag([0.5, 0.8, 2.0])
SHIFT = np.array([2, -1, 1])
INNER = (slice(7, -7),) * 3
MATCH = {"command": ["match"]}


@pytest.fixture
def pair():
    values = (2000 + 300 * smooth_noise((30, 26, 22), 1.2, 1)).astype("u2")
    fixed = Volume(values, AXES, np.array([10.0, -20.0, 30.0]))
    return fixed, fixed.with_data(np.roll(values, SHIFT, (0, 1, 2)))


def test_field_is_physical_and_cost_is_the_sad(volmatch, pair):
    fixed, moving = pair
    field = volmatch.field(fixed, moving.with_data(moving.data + 3), "--template", "5,4,3", "--cost", "c.nrrd", **MATCH)
    np.testing.assert_allclose(field.data[INNER] - AXES @ SHIFT, 0, atol=1e-6)
    np.testing.assert_allclose(field.points(), fixed.points(), atol=1e-9)
    assert (volmatch.load("c.nrrd").data[INNER] == 3 * 60).all()
    assert volmatch.summary["status"] == 0
    assert set(volmatch.summary["seconds"]) == {"read", "compute", "write", "total"}


def test_step_keeps_every_nth_voxel_and_picks_the_block_kernel(volmatch, pair):
    dense = volmatch.field(*pair, "--template", "5", **MATCH)
    assert volmatch.summary["kernel"] == "sliding"
    sparse = volmatch.field(*pair, "--template", "5", "--step", "4", **MATCH)
    assert volmatch.summary["kernel"] == "block"
    np.testing.assert_array_equal(sparse.data, dense.data[::4, ::4, ::4])
    np.testing.assert_allclose(sparse.points(), dense.points()[::4, ::4, ::4], atol=1e-9)


def test_subvoxel_finds_a_fraction(volmatch, pair):
    fixed = Volume(pair[0].data)
    shift = np.array([1.3, -0.6, 0.2])
    moving = Volume(ndimage.shift(fixed.data, shift, mode="grid-wrap"))
    field = volmatch.field(fixed, moving, "--subvoxel", "--search", "5", **MATCH)
    assert np.abs(field.data[INNER] - shift).mean() < 0.12


def test_moving_volume_on_another_grid_is_resampled(volmatch, pair):
    fixed, moving = pair
    flipped = Volume(moving.data[::-1].transpose(0, 2, 1), AXES[:, [0, 2, 1]] * [-1, 1, 1], moving.points()[-1, 0, 0])
    expected = volmatch.field(fixed, moving, **MATCH)
    np.testing.assert_array_equal(volmatch.field(fixed, flipped, **MATCH).data, expected.data)


def test_extreme_and_missing_floats_do_not_flatten_the_rest(volmatch, pair):
    fixed, moving = (volume.with_data(volume.data.astype("f4") * 1e-6) for volume in pair)
    moving.data[0, 0, :4] = [1e30, -1e30, np.nan, np.inf]
    field = volmatch.field(fixed, moving, "--template", "5", **MATCH)
    np.testing.assert_allclose(field.data[INNER] - AXES @ SHIFT, 0, atol=1e-6)


@pytest.mark.parametrize(
    "options", [["--memory", "200K"], ["--threads", "1"], ["--max-launch-ms", "0.1"], ["--kernel", "block"]]
)
def test_limits_do_not_change_the_bytes(volmatch, pair, options):
    other = pair[1].with_data(pair[1].data[::-1])
    common = ["--template", "4,3,3", "--search", "5,4,3", "--subvoxel"]
    expected = volmatch.field(pair[0], other, *common, "--device", "cpu", **MATCH).data.tobytes()
    assert volmatch.field(pair[0], other, *common, *options, **MATCH).data.tobytes() == expected
    assert (volmatch.summary["tiles"] > 1) == (options[0] == "--memory")


def test_more_than_two_billion_voxels(volmatch):
    shape, corner = (2048, 1024, 1056), np.random.default_rng(1).integers(1, 256, (2048, 1024, 24), "u1")
    for name, values in (("fixed.nrrd", corner), ("moving.nrrd", np.roll(corner, SHIFT, (0, 1, 2)))):
        with (volmatch.folder / name).open("wb") as file:
            file.write(Volume(np.broadcast_to(np.uint8(0), shape)).nrrd_header())
            file.seek(2048 * 1024 * 1032, 1)  # Zeros that take no room on the disk.
            file.write(values.tobytes("F"))
    volmatch("match", "fixed.nrrd", "moving.nrrd", "-o", "field.nrrd", "--template", 3, "--search", 5, "--step", 16)
    field = volmatch.load("field.nrrd").data
    assert not field[:, :, :65].any()
    assert (field[1:, 1:, 65] == SHIFT).all()
