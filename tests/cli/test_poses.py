"""Any pose, the start as a prior, and the verdict both ways. Errors are in voxels."""

import numpy as np
import pytest
from measures import mean_error

import random_pairs
from make_samples import centred_grid
from synthetic import Volume, add_noise, deformed, grains, linear_map, rotation


def landmark_error(field, pair):
    return np.linalg.norm(pair.fixed_points + field.sample(pair.fixed_points) - pair.moving_points, axis=1).mean()


def turned_grains(matrix, shift=(0, 0, 0)):
    source = Volume(grains((72, 72, 72), 3))
    grid = centred_grid((44, 44, 44), np.eye(3), source.centre())
    fixed, truth = deformed(source, grid, linear_map(matrix, source.centre(), shift))
    return fixed, source, truth


def save_identity(volmatch):
    (volmatch.folder / "start.tfm").write_text(
        "#Insight Transform File V1.0\nTransform: AffineTransform_double_3_3\n"
        "Parameters: 1 0 0 0 1 0 0 0 1 0 0 0\nFixedParameters: 0 0 0\n"
    )
    return "start.tfm"


@pytest.mark.parametrize("seed", range(40))
def test_random_pairs_are_matched_or_refused_rightly(volmatch, seed):
    pair = random_pairs.draw(seed)
    field = volmatch.field(pair.fixed, pair.moving, status=6 if pair.fixed_points is None else 0)
    if pair.fixed_points is not None:
        assert landmark_error(field, pair) < 0.5
    else:
        assert ("mirrored" in volmatch.summary["reason"]) == pair.name.startswith("mirrored")
        assert not field.data.any() and volmatch.summary["decisions"]["written"] == "start"
    passes = [check["value"] >= check["limit"] for check in volmatch.summary["checks"].values()]
    assert all(passes) == (volmatch.summary["verdict"] == "matched")


@pytest.mark.parametrize("period", [7, 12, 20])
def test_a_lattice_keeps_its_cell(volmatch, period):
    pair = random_pairs.lattice(period)
    assert landmark_error(volmatch.field(pair.fixed, pair.moving), pair) < 0.05


@pytest.mark.parametrize("scale", [1 / 1.5, 1.5])
def test_another_size(volmatch, scale):
    source = Volume(grains((56, 56, 56), 3))
    field = volmatch.field(source, Volume(source.data, scale * np.eye(3)))
    assert mean_error(field, source.with_data((scale - 1) * source.points()), 6) < 0.2


def test_a_pose_that_is_clearly_right_spares_the_wide_search(volmatch, micro_ct):
    volmatch.field(micro_ct.fixed, micro_ct.moving)
    assert not volmatch.summary["decisions"]["wide_pose_search"]


def test_an_initial_transform_is_not_left_for_a_far_pose(volmatch):
    fixed, moving, truth = turned_grains(rotation((1, 2, 0), 140))
    assert mean_error(volmatch.field(fixed, moving), truth) < 0.05
    assert not volmatch.field(fixed, moving, "--initial", save_identity(volmatch), status=6).data.any()


def test_max_shift_bounds_the_pose(volmatch):
    fixed, moving, truth = turned_grains(np.eye(3), (5, 0, 0))
    assert mean_error(volmatch.field(fixed, moving, "--model", "rigid", "--max-shift", 6), truth) < 0.02
    for limit in (0, 3):
        field = volmatch.field(fixed, moving, "--model", "rigid", "--max-shift", limit, status=None)
        assert np.linalg.norm(field.data, axis=-1).max() <= limit
    # The field may still go further, and the pose that is reported is that of the field.
    assert mean_error(volmatch.field(fixed, moving, "--max-shift", 0), truth) < 0.05
    assert volmatch.summary["pose"]["translation"] == pytest.approx([5, 0, 0], abs=0.05)


def test_a_max_shift_that_is_just_too_small_clamps_and_says_so(volmatch):
    fixed, moving, _ = turned_grains(np.eye(3), (5, 0, 0))
    field = volmatch.field(fixed, moving, "--model", "rigid", "--max-shift", 4.95)
    assert volmatch.summary["decisions"]["max_shift_reached"]
    assert 4.85 < field.data[..., 0].min() <= field.data[..., 0].max() <= 4.95


def test_a_linear_model_starts_from_a_field_and_stays_rigid(volmatch):
    fixed, moving, truth = turned_grains(np.eye(3), (9, 0, 0))
    stretched = truth.data - [1, 0, 0] + 0.02 * (truth.points() - truth.centre())
    start = volmatch.save("start.nrrd", truth.with_data(stretched.astype("f4")))
    # The truth is 9 from the headers' pose, and 1 from the start.
    field = volmatch.field(fixed, moving, "--model", "rigid", "--initial", start, "--max-shift", 2)
    assert mean_error(field, truth) < 0.02
    assert volmatch.summary["jacobian"]["max"] == pytest.approx(1, abs=1e-4)


def test_a_translation_does_not_turn(volmatch):
    fixed, moving, _ = turned_grains(rotation((0, 0, 1), 1), (9.3, -7.5, 4))
    field = volmatch.field(fixed, moving, "--model", "translation").data.reshape(-1, 3)
    assert np.ptp(field, axis=0).max() < 1e-5
    np.testing.assert_allclose(field[0], [9.3, -7.5, 4], atol=0.05)


def test_a_small_mask_keeps_the_pose(volmatch):
    fixed, moving, truth = turned_grains(rotation((1, 1, 1), 6), (4, -3, 2))
    ball = np.linalg.norm(fixed.points() - fixed.centre() - [6, -8, 3], axis=-1) < 10
    mask = volmatch.save("mask.nrrd", fixed.with_data(ball.astype("u1")))
    field = volmatch.field(fixed, moving, "--fixed-mask", mask)
    assert np.linalg.norm(field.data - truth.data, axis=-1)[ball].mean() < 0.1


def test_a_nearly_symmetric_subject_is_told_from_its_mirror_image(volmatch):
    half = grains((56, 56, 56), 1)
    subject = half + half[::-1] + 1.1 * grains((56, 56, 56), 2)
    volmatch.field(Volume(add_noise(subject, 0.02, 1)), Volume(subject[::-1]), status=6)
    assert "mirrored" in volmatch.summary["reason"]
