"""The main command against known deformations. Errors are in voxels."""

import subprocess

import numpy as np
import pytest
from measures import body_error, errors, jacobians, mean_error

from make_samples import centred_grid
from synthetic import Volume, add_noise, deformed, grains, linear_map, rotation, smooth_noise, with_waves


def grain_pair(mapping_about, shape=(56, 56, 56), noise=0.05):
    source = Volume(grains((84, 84, 84), 7))
    fixed, truth = deformed(source, centred_grid(shape, np.eye(3), source.centre()), mapping_about(source.centre()))
    return fixed.with_data(add_noise(fixed.data, noise, 1)), source.with_data(add_noise(source.data, noise, 2)), truth


def test_micro_ct_to_hundredths_of_a_voxel(volmatch, micro_ct):
    assert mean_error(volmatch.field(micro_ct.fixed, micro_ct.moving), micro_ct.truth) < 0.02
    summary = volmatch.summary
    assert summary["verdict"] == "matched"
    assert summary["similarity"]["after"] > 0.8 > summary["similarity"]["before"]


def test_a_shift_to_a_hundredth_of_a_voxel(volmatch):
    fixed, moving, truth = grain_pair(lambda centre: linear_map(np.eye(3), centre, (1.3, -2.45, 0.7)))
    assert mean_error(volmatch.field(fixed, moving), truth) < 0.01


def test_itk_maps_moving_onto_fixed_on_an_oblique_grid(volmatch, follow_up_ct, itk_apply):
    field = volmatch.field(follow_up_ct.fixed, follow_up_ct.moving, "--warped", "warped.nrrd")
    assert body_error(field, follow_up_ct) < 0.15
    arguments = ["resample", "moving.nrrd", "field.nrrd", "itk.nrrd", "linear"]
    subprocess.run([itk_apply, *arguments], cwd=volmatch.folder, check=True)
    by_itk = volmatch.load("itk.nrrd").data
    body = follow_up_ct.fixed.data > 50
    assert np.abs(by_itk - follow_up_ct.fixed.data)[body].mean() < 4
    assert np.abs(by_itk - volmatch.load("warped.nrrd").data).max() < 0.51


def test_other_contrast_without_overlap_in_both_directions(volmatch, mr_to_ct):
    assert body_error(volmatch.field(mr_to_ct.fixed, mr_to_ct.moving), mr_to_ct) < 0.4
    back = volmatch.field(mr_to_ct.moving, mr_to_ct.fixed)
    truth = mr_to_ct.truth
    misses = np.linalg.norm(back.sample(truth.points() + truth.data) + truth.data, axis=-1)
    assert misses[mr_to_ct.fixed.sample(truth.points()) > 50].mean() / 2 < 0.4


def test_turn_strain_waves_and_noise(volmatch):
    matrix = rotation((3, 1, 2), 10) @ np.diag([1.02, 0.94, 1.02])
    fixed, moving, truth = grain_pair(lambda centre: with_waves(linear_map(matrix, centre), 1.5, 50), noise=0.15)
    assert mean_error(volmatch.field(fixed, moving), truth, 4) < 0.1


def test_long_waves_are_followed_to_the_faces(volmatch):
    fixed, moving, truth = grain_pair(lambda centre: with_waves(lambda points: points, 2, 150), (72, 72, 72))
    misses = errors(volmatch.field(fixed, moving), truth)
    assert misses.mean() < 0.015
    assert max(np.take(misses, [0, 1, -2, -1], axis).mean() for axis in range(3)) < 0.03


def test_a_sample_in_air_is_as_precise(volmatch):
    solid = 0.5 + 0.5 * np.tanh(2 * smooth_noise((80, 80, 56), 1.5, 7))
    radius = np.hypot(*(np.indices(solid.shape)[:2] - 39.5))
    source = Volume(solid / (1 + np.exp((radius - 28) / 0.7)))
    mapping = with_waves(linear_map(rotation((1, 2, 3), 10) @ np.diag([1.02, 1.01, 0.94]), source.centre()), 1.5, 120)
    fixed, truth = deformed(source, source, mapping)
    noisy = [volume.with_data(add_noise(volume.data, 0.05, seed)) for seed, volume in enumerate((fixed, source))]
    assert errors(volmatch.field(*noisy), truth, 0)[..., 8:-8][radius[..., 8:-8] < 22].mean() < 0.012


@pytest.mark.parametrize("axis", [(1, 0, 0), (0, -1, 0), (0, 0, 1), (1, -1, 1)])
def test_thirty_degrees(volmatch, axis):
    fixed, moving, truth = grain_pair(lambda centre: linear_map(rotation(axis, 30), centre, (2, 1, -3)), (48, 48, 48))
    assert mean_error(volmatch.field(fixed, moving, "--model", "rigid"), truth) < 0.02


def test_partial_overlap(volmatch):
    whole = grains((90, 48, 48), 3)
    field = volmatch.field(Volume(whole[:60]), Volume(whole[27:87]))
    assert np.abs(field.data[30:] - [-27, 0, 0]).mean() < 0.02
    assert np.abs(field.data - [-27, 0, 0]).max() < 1


def test_a_bulge_of_a_fifth_of_the_extent(volmatch):
    source = Volume(grains((80, 80, 48), 9))

    def bulge(points):
        return points + 16 * np.sin(np.pi * points[..., 1:2] / 79) ** 2 * [1, 0, 0] - [8, 0, 0]

    fixed, truth = deformed(source, source, bulge)
    assert errors(volmatch.field(fixed, source), truth, 0)[12:-12, 4:-4, 4:-4].mean() < 0.2


def test_affine_model_and_transform_files(volmatch):
    matrix = rotation((1, 1, 0), 8) @ np.diag([1.05, 0.97, 1.0])
    fixed, moving, truth = grain_pair(lambda centre: linear_map(matrix, centre, (2, 0, 1)))
    assert mean_error(volmatch.field(fixed, moving, "--model", "affine", "--transform", "a.tfm"), truth) < 0.02
    (line,) = [line for line in (volmatch.folder / "a.tfm").read_text().splitlines() if line.startswith("Parameters")]
    np.testing.assert_allclose(np.array(line.split()[1:10], float).reshape(3, 3), matrix, atol=1e-3)
    np.testing.assert_allclose(jacobians(volmatch.field(fixed, moving, "--model", "rigid")), 1, atol=1e-4)


def test_initial_transform_reaches_any_pose(volmatch):
    fixed, moving, truth = grain_pair(lambda centre: linear_map(rotation((0, 0, 1), 95), centre))
    parameters = " ".join(map(str, [*rotation((0, 0, 1), 90).ravel(), 0, 0, 0]))
    (volmatch.folder / "start.tfm").write_text(
        "#Insight Transform File V1.0\nTransform: AffineTransform_double_3_3\n"
        f"Parameters: {parameters}\nFixedParameters: 41.5 41.5 41.5\n"
    )
    assert mean_error(volmatch.field(fixed, moving, "--initial", "start.tfm"), truth) < 0.02


def test_sliding_halves_stay_sharp_and_do_not_fold(volmatch):
    source = Volume(grains((64, 64, 40), 4))
    fixed, truth = deformed(source, source, lambda points: points + np.sign(points[..., 1:2] - 31.5) * [4, 0, 0])
    field = volmatch.field(fixed, source)
    misses = errors(field, truth, 0)[8:-8]
    assert misses[:, :26].mean() < 0.15 and misses[:, 38:].mean() < 0.15
    assert jacobians(field).min() > 0


def test_smoothness_stiffens(volmatch, mr_to_ct):
    spreads = [jacobians(volmatch.field(mr_to_ct.fixed, mr_to_ct.moving, "--smoothness", x)).std() for x in (0.5, 1, 4)]
    assert spreads[0] > spreads[1] > spreads[2]


def test_units_and_intensity_scale_change_nothing(volmatch, follow_up_ct):
    def rescaled(volume, gain):
        return Volume(volume.data * gain - 7 * gain, volume.axes * 1000, volume.origin * 1000)

    expected = volmatch.field(follow_up_ct.fixed, follow_up_ct.moving).data
    field = volmatch.field(rescaled(follow_up_ct.fixed, 1e-4), rescaled(follow_up_ct.moving, 300.0))
    assert np.abs(field.data / 1000 - expected).mean() < 0.005


def test_step_thins_the_same_field(volmatch, micro_ct):
    dense = volmatch.field(micro_ct.fixed, micro_ct.moving)
    sparse = volmatch.field(micro_ct.fixed, micro_ct.moving, "--step", "3")
    np.testing.assert_allclose(sparse.data, dense.data[::3, ::3, ::3], atol=1e-6)
    np.testing.assert_allclose(sparse.points(), dense.points()[::3, ::3, ::3], atol=1e-9)


def test_step_does_not_thin_the_warped_image_or_the_inverse(volmatch, follow_up_ct):
    def outputs(step):
        options = ["--step", step, "--warped", "warped.nrrd", "--inverse", "inverse.nrrd"]
        volmatch.field(follow_up_ct.fixed, follow_up_ct.moving, *options)
        return [volmatch.load(name).data.tobytes() for name in ("warped.nrrd", "inverse.nrrd")]

    assert outputs(4) == outputs(1)


def test_a_thinned_field_does_not_fold_where_halves_slide(volmatch):
    source = Volume(grains((64, 64, 40), 4))
    fixed, _ = deformed(
        source, source, lambda points: points + np.sign(points @ [1, 1, 0] - 63)[..., None] * [4, -4, 0]
    )
    for step in (2, 5):
        assert jacobians(volmatch.field(fixed, source, "--step", step)).min() > 0


def ventricle(inner, outer, seed):
    """A bright pool in a dark wall, in faintly textured tissue. Also gives the distance from its middle."""
    tissue = Volume(0.5 + 0.08 * smooth_noise((64, 64, 64), 1.5, 1))
    distance = np.linalg.norm(tissue.points() - tissue.centre(), axis=-1)
    in_pool, in_wall = (0.5 + 0.5 * np.tanh(radius - distance) for radius in (inner, outer))
    values = tissue.data + (0.2 - tissue.data) * in_wall + 0.8 * in_pool
    return tissue.with_data(add_noise(values, 0.1, seed)), distance


def test_a_wall_that_thickens_is_followed(volmatch):
    (relaxed, distance), (contracted, _) = ventricle(14, 17, 1), ventricle(6, 12, 2)
    field = volmatch.field(relaxed, contracted)
    reached = np.linalg.norm(field.points() + field.data - field.centre(), axis=-1)
    assert reached[np.abs(distance - 14) < 0.5].mean() == pytest.approx(6, abs=1)
    assert jacobians(field).min() > 0


def test_an_outline_does_not_pass_for_like_contrasts(volmatch):
    texture = Volume(np.tanh(2 * smooth_noise((64, 64, 64), 1.5, 4)))
    inside = 0.5 + 0.5 * np.tanh(17 - np.linalg.norm(texture.points() - texture.centre(), axis=-1))
    first, second = (texture.with_data(inside * (1 + 0.25 * sign * texture.data)) for sign in (1, -1))
    fixed, truth = deformed(first, first, with_waves(lambda points: points, 1, 50))
    assert errors(volmatch.field(fixed, second), truth, 0)[inside > 0.9].mean() < 0.3
    assert volmatch.summary["decisions"]["stiffness_where_rough"] == volmatch.summary["decisions"]["stiffness"]
