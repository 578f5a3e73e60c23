"""What the main command starts from, and what it gives beside the field."""

import numpy as np
import pytest
from field_cases import field_of, save_in_microns
from scipy.spatial.transform import Rotation

from synthetic import Volume, deformed, grains, linear_map, rotation, with_waves

SOLID = Volume((1000 * grains((44, 42, 40), 0)).astype("f4"), np.eye(3) * 2, np.array([50.0, -20, 10]))
INNER = Volume(np.zeros((28, 28, 28)), SOLID.axes, SOLID.centre() - 27)


def test_a_pose_needs_no_field(volmatch):
    turn = Rotation.from_euler("xyz", [8, -5, 12], degrees=True).as_matrix()
    fixed, _ = deformed(SOLID, INNER, linear_map(turn, INNER.centre(), (3, -2, 1)))
    pair = volmatch.save("a.nrrd", fixed), volmatch.save("b.nrrd", SOLID)
    assert "--output is required" in volmatch(*pair, status=2).stderr
    assert "Pose" in volmatch(*pair, "--model", "rigid", "--transform", "t.tfm", "--warped", "w.nrrd").stderr
    assert {path.name for path in volmatch.folder.iterdir()} == {"a.nrrd", "b.nrrd", "t.tfm", "w.nrrd"}
    volmatch("warp", "b.nrrd", "t.tfm", "--like", "a.nrrd", "-o", "again.nrrd")
    volmatch("compare", "w.nrrd", "again.nrrd")
    for model in "rigid", "affine":
        summary = volmatch.json(*pair, "--model", model)
        assert summary["pose"]["rotation_degrees"] == pytest.approx([8, -5, 12], abs=0.05)
        assert summary["pose"]["translation"] == pytest.approx([3, -2, 1], abs=0.03)
    assert summary["displacement"] == volmatch.json(*pair, "--model", "affine", "-o", "f.nrrd")["displacement"]


@pytest.mark.parametrize("step", [1, 3])
def test_other_outputs_do_not_depend_on_the_field_being_written(volmatch, step):
    fixed, _ = deformed(SOLID, INNER, with_waves(lambda points: points, 2, 60))
    pair = volmatch.save("a.nrrd", fixed), volmatch.save("b.nrrd", SOLID), "--step", step
    for option, name in ("--warped", "w"), ("--inverse", "i"), ("--confidence", "c"):
        volmatch(*pair, option, f"{name}.nrrd")
    volmatch(*pair, "-o", "f.nrrd", "--warped", "w2.nrrd", "--inverse", "i2.nrrd", "--confidence", "c2.nrrd")
    for name in "wic":
        volmatch("compare", f"{name}.nrrd", f"{name}2.nrrd")


def test_a_field_in_any_unit_can_be_the_start(volmatch):
    turned = linear_map(rotation((1, 1, 0), 140), INNER.centre())
    fixed, truth = deformed(SOLID, INNER, with_waves(turned, 2, 60))
    coarse = Volume(INNER.data[::3, ::3, ::3], INNER.axes * 3, INNER.origin)
    save_in_microns(volmatch.folder / "start.nrrd", field_of(with_waves(turned, 1, 60), coarse))
    volmatch.save("truth.nrrd", truth)
    rough, best = (volmatch.field(fixed, SOLID, "--initial", name).data.copy() for name in ("start.nrrd", "truth.nrrd"))
    rough_error, least_error = (np.linalg.norm(field - truth.data, axis=-1).mean() for field in (rough, best))
    assert rough_error < 1.1 * least_error < 0.4
    volmatch.save("start.nrrd", field_of(lambda points: points * [-1, 1, 1], coarse))
    assert (
        "mirrors" in volmatch("fixed.nrrd", "moving.nrrd", "-o", "f.nrrd", "--initial", "start.nrrd", status=3).stderr
    )


@pytest.mark.parametrize(
    "low, padding, options, expected",
    [(-1024, -3024, (), -1000), (-1024, -1024, ("--background", 7), 7), (0, 0, (), 0), (-4000, -4096, (), 0)],
)
def test_what_lies_outside_a_ct_is_air(volmatch, low, padding, options, expected):
    data = (2 * SOLID.data + low).astype("i2")
    data[:4] = padding
    volmatch.save("a.nrrd", SOLID.with_data(data))
    volmatch.save("b.nrrd", SOLID.with_data(data[:, :, :30]))
    volmatch("a.nrrd", "b.nrrd", "--model", "rigid", "--warped", "w.nrrd", *options)
    assert (volmatch.load("w.nrrd").data[:, :, 31:] == expected).all()
