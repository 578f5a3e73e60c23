"""Pairs that must not be refused, what a refusal says, and --force. Errors are in voxels."""

import numpy as np
import pytest
from measures import errors, jacobians
from scipy import ndimage

from synthetic import Volume, add_noise, deformed, grains, linear_map, rotation, smooth_noise, with_waves

SHAPE = (64, 64, 56)


def waved(data, amplitude=1.5):
    """The fixed volume, the moving one, and the true field."""
    source = Volume(data)
    pose = linear_map(rotation((1, 2, 3), 3), source.centre(), (2, -1, 1))
    fixed, truth = deformed(source, source, with_waves(pose, amplitude, 70))
    return fixed, source, truth


def unrelated():
    return Volume(grains((40, 40, 40), 1)), Volume(grains((40, 40, 40), 2))


@pytest.mark.parametrize("kind", ["mask", "labels", "counts"])
def test_zeros_are_data(volmatch, kind):
    fixed, moving, truth = waved(smooth_noise(SHAPE, 3, 1))
    random = np.random.default_rng(1)
    show = {
        "mask": lambda values: values > 0.8,
        "labels": lambda values: np.digitize(values, [0.5, 1, 1.5]),
        "counts": lambda values: random.poisson(2 * np.maximum(values, 0) ** 2),
    }[kind]
    field = volmatch.field(*(volume.with_data(show(volume.data).astype("u1")) for volume in (fixed, moving)))
    decisions = volmatch.summary["decisions"]
    assert not decisions["fixed_background_missing"] and not decisions["moving_background_missing"]
    assert errors(field, truth, 8).mean() < (0.8 if kind == "counts" else 0.5)


@pytest.mark.parametrize("value", [0, -3])
@pytest.mark.parametrize("padded", ["fixed", "moving"])
def test_padding_changes_nothing(volmatch, padded, value):
    fixed, moving, _ = waved(2 + grains(SHAPE, 2))
    plain = volmatch.field(fixed, moving).data
    volumes = {"fixed": fixed, "moving": moving}
    own = volumes[padded]
    volumes[padded] = Volume(np.pad(own.data, [(2, 2), (0, 5), (9, 1)], constant_values=value), origin=(-2, 0, -9))
    field = volmatch.field(**volumes).data
    np.testing.assert_allclose(field[2:-2, :-5, 9:-1] if padded == "fixed" else field, plain, atol=1e-3)


@pytest.mark.parametrize("contrast", [0.03, 0.12])
def test_light_from_the_other_side_is_no_mirror_image(volmatch, contrast):
    fixed, moving, truth = waved(1 + contrast * grains(SHAPE, 3), 0)
    ramp = np.linspace(0.3, 1.7, SHAPE[0])[:, None, None]
    field = volmatch.field(fixed.with_data(fixed.data * ramp), moving.with_data(moving.data * ramp[::-1]))
    assert errors(field, truth, 8).mean() < 0.3


def test_fibres_are_texture_too(volmatch):
    fibres = ndimage.gaussian_filter(np.random.default_rng(6).normal(size=SHAPE), (1.5, 1.5, 20))
    fixed, moving, truth = waved(fibres, 0)
    misses = volmatch.field(fixed, moving).data - truth.data
    assert np.linalg.norm(misses[8:-8, 8:-8, 8:-8, :2], axis=-1).mean() < 0.1


def test_a_long_rod(volmatch):
    rod = grains((20, 20, 900), 4)
    fixed, moving = Volume(add_noise(rod[..., :860], 0.05, 1)), Volume(add_noise(rod[..., 31:891], 0.05, 2))
    field = volmatch.field(fixed, moving, "--model", "rigid")
    assert np.abs(field.data - [0, 0, -31]).max() < 0.05


def test_a_rigid_fit_of_two_shapes_is_judged_as_their_deformable_one(volmatch):
    fixed, moving, _ = waved(ndimage.gaussian_filter(grains(SHAPE, 5), 1), 5)
    volmatch.field(fixed, moving, "--model", "rigid")
    assert volmatch.summary["checks"]["score"]["value"] >= 0


def test_a_refusal_gives_its_signs_and_names_force(volmatch):
    assert not volmatch.field(*unrelated(), status=6).data.any()
    summary = volmatch.summary
    assert summary["checks"]["score"]["value"] < summary["checks"]["score"]["limit"]
    assert f"significance of {summary['signs']['texture_significance']:.1f}" in summary["reason"]
    assert "--force" in summary["reason"]


def test_force_writes_the_fit_and_keeps_the_verdict(volmatch):
    field = volmatch.field(*unrelated(), "--force")
    summary = volmatch.summary
    assert (summary["status"], summary["verdict"], summary["decisions"]["written"]) == (0, "not matched", "fit")
    assert field.data.any() and jacobians(field).min() > 0
    assert "did not match" in volmatch("fixed.nrrd", "moving.nrrd", "-o", "field.nrrd", "--force", "--quiet").stderr


def test_force_changes_nothing_for_a_pair_that_matches(volmatch, micro_ct):
    plain, forced = (volmatch.field(micro_ct.fixed, micro_ct.moving, *options) for options in ([], ["--force"]))
    assert plain.data.tobytes() == forced.data.tobytes()


def test_a_forced_batch_passes(volmatch):
    files = [volmatch.save(f"{index}.nrrd", volume) for index, volume in enumerate(unrelated())]
    (volmatch.folder / "pairs.csv").write_text("name,fixed,moving\na,{},{}\n".format(*files))
    volmatch("batch", "pairs.csv", "-o", "out", status=1)
    volmatch("batch", "pairs.csv", "-o", "out", "--force")
    assert volmatch.load("out/a/field.nrrd").data.any()
