"""Masks, missing and extreme voxels, thin volumes and empty space. Errors are in voxels."""

import numpy as np
import pytest
from measures import errors, jacobians, mean_error

from synthetic import Volume, deformed, grains, linear_map, rotation, smooth_noise, with_waves


def test_what_lies_outside_the_masks_has_no_effect(volmatch, micro_ct):
    fixed, moving = micro_ct.fixed, micro_ct.moving
    coarse = Volume(np.ones((33, 33, 33), "u1"), 2 * fixed.axes, fixed.origin + fixed.axes @ [0.5, 0.5, 0.5])
    coarse.data[22:] = 0
    inside = moving.with_data(np.ones_like(moving.data))
    inside.data[:, :20] = 0
    masks = ["--fixed-mask", volmatch.save("fm.nrrd", coarse), "--moving-mask", volmatch.save("mm.nrrd", inside)]
    expected = volmatch.field(fixed, moving, *masks)
    assert errors(expected, micro_ct.truth)[:9, 5:].mean() < 0.03
    fixed.data[44:] = fixed.data[44:, ::-1]
    moving.data[:, :20] = 255
    assert volmatch.field(fixed, moving, *masks).data.tobytes() == expected.data.tobytes()


@pytest.mark.parametrize("option", ["--fixed-mask", "--moving-mask"])
@pytest.mark.parametrize("model", ["deformable", "affine"])
def test_a_mask_of_small_pieces_leaves_the_search_working(volmatch, option, model):
    source = Volume(grains((80, 80, 80), 3))
    moved = linear_map(rotation((1, 2, 0), 20), source.centre(), (9, -6, 4))
    fixed, truth = deformed(source, source, with_waves(moved, 1.5, 60) if model == "deformable" else moved)
    mask = volmatch.save("mask.nrrd", source.with_data((np.indices((80, 80, 80)) // 8).sum(0).astype("u1") % 2))
    assert mean_error(volmatch.field(fixed, source, option, mask, "--model", model), truth, 20) < 0.15
    assert volmatch.summary["checks"]["score"]["value"] > 0 and volmatch.summary["decisions"]["mask_gaps_closed"]


def test_a_fine_mask_keeps_out_the_fluid_that_changes_in_the_pores(volmatch):
    shape = (80, 80, 80)
    depth, grain = Volume(smooth_noise(shape, 4, 1)), Volume(smooth_noise(shape, 1.5, 2))
    moved = with_waves(linear_map(rotation((1, 2, 0), 3), depth.centre(), (2, -1, 1)), 0.5, 60)
    (solid, truth), (texture, _) = (deformed(volume, volume, moved) for volume in (depth, grain))
    scans = [
        depth.with_data(np.where(own.data > 0, 1 + 0.15 * fine.data, 0.3 * smooth_noise(shape, 1.5, seed)))
        for seed, own, fine in ((3, solid, texture), (4, depth, grain))
    ]
    unmasked = mean_error(volmatch.field(*scans), truth, 12)
    mask = volmatch.save("mask.nrrd", depth.with_data((solid.data > 0.1).astype("u1")))
    assert mean_error(volmatch.field(*scans, "--fixed-mask", mask), truth, 12) < min(0.05, unmasked / 3)
    assert not volmatch.summary["decisions"]["mask_gaps_closed"]


def test_what_surrounds_one_small_piece_has_no_effect(volmatch, micro_ct):
    fixed, moving = micro_ct.fixed, micro_ct.moving
    inside = np.linalg.norm(np.indices(fixed.data.shape).T - 32, axis=-1).T < 8
    options = "--fixed-mask", volmatch.save("mask.nrrd", fixed.with_data(inside.astype("u1"))), "--force"
    expected = volmatch.field(fixed, moving, *options).data.tobytes()
    assert volmatch.field(fixed.with_data(fixed.data * inside), moving, *options).data.tobytes() == expected


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e9, -3e4])
def test_bad_voxels_do_not_spoil_the_rest(volmatch, micro_ct, value):
    random = np.random.default_rng(1)
    fixed, moving = (volume.with_data(volume.data.astype("f4")) for volume in (micro_ct.fixed, micro_ct.moving))
    for volume in (fixed, moving):
        volume.data[random.random(volume.data.shape) < 0.002] = value
    fixed.data[:, :, :12] = value
    moving.data[30:36, 30:36, 30:36] = value
    field = volmatch.field(fixed, moving)
    assert np.isfinite(field.data).all()
    assert errors(field, micro_ct.truth)[:, :, 3:].mean() < 0.04


@pytest.mark.parametrize(("slices", "axis"), [(1, 2), (2, 2), (3, 2), (1, 0)])
def test_thin_volumes(volmatch, slices, axis):
    shape = [96, 90, 84]
    shape[axis] = slices
    source = Volume(np.take(grains((96, 90, 84), 2), range(slices), axis))
    normal = np.eye(3)[axis]
    fixed, truth = deformed(source, source, linear_map(rotation(normal, 4), source.centre(), (1 - normal) * 2.3))
    inner = tuple(slice(None) if size == slices else slice(10, -10) for size in shape)
    assert errors(volmatch.field(fixed, source), truth, 0)[inner].mean() < 0.1


@pytest.mark.parametrize("model", ["rigid", "deformable"])
@pytest.mark.parametrize("shape", [(1, 1, 1), (2, 2, 2), (5, 1, 1), (7, 3, 2), (9, 8, 7)])
def test_tiny_volumes_end_cleanly(volmatch, shape, model):
    volume = Volume(np.random.default_rng(0).random(shape))
    # Another gain, since identical volumes are not registered at all.
    field = volmatch.field(volume, volume.with_data(3 * volume.data + 1), "--model", model, status=None)
    assert (volmatch.summary["decisions"]["working_spacing"] > 0) == (shape != (1, 1, 1))
    assert field.data.shape == (*shape, 3) and np.abs(field.data).max() < 0.05


def test_a_large_flat_background_gets_a_smooth_field(volmatch):
    source = Volume(np.zeros((96, 96, 96)))
    # A ball, since zeros around an upright cube are padding.
    ball = np.linalg.norm(source.points() - source.centre(), axis=-1) < 21
    source.data[ball] = 1 + grains(source.data.shape, 6)[ball]
    fixed, truth = deformed(source, source, linear_map(rotation((1, 2, 0), 5), source.centre(), (3, -2, 1)))
    fixed.data[np.abs(fixed.data) < 1e-3] = 0
    field = volmatch.field(fixed, source)
    assert mean_error(field, truth, 36) < 0.05
    assert mean_error(field, truth) < 0.5
    assert np.abs(jacobians(field) - 1).max() < 0.15
