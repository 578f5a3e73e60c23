"""Runs the recipes that need the reader's own files, on files whose truth is known."""

import json
import os
import re
import subprocess
from pathlib import Path

import nibabel
import numpy as np
import pytest
import tifffile
from conftest import PROGRAM, ROOT
from guidance_cases import (
    balls,
    dice,
    distorted_pair,
    loose_grains,
    miss,
    save_points,
    scattered,
    split_channels,
    swollen_pair,
)
from other_tools import run_tool

from moving_head import MovingHead
from synthetic import Volume, add_noise, deformed, grains, linear_map, rotation, with_waves

RAS = np.diag([-1.0, -1, 1, 1])


def follow(volmatch, title, page="recipes.md"):
    section = (ROOT / "docs" / page).read_text().split(f"\n## {title}\n")[1].split("\n## ")[0]
    script = "".join(re.findall(r"^```text\n(.*?)^```", section, re.MULTILINE | re.DOTALL))
    environment = os.environ | {"PATH": f"{Path(PROGRAM).resolve().parent}:{os.environ['PATH']}"}
    command = ["bash", "-eux", "-c", script]
    result = subprocess.run(command, cwd=volmatch.folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def save_nifti(path, grid, data):
    nibabel.save(nibabel.Nifti1Image(data, RAS @ nibabel.affines.from_matvec(grid.axes, grid.origin)), path)


def test_motion_correction(volmatch):
    head = MovingHead((48, 48, 32), 4)
    head.poses[1:] = np.random.default_rng(0).uniform(-3, 3, (3, 6))
    series = np.stack([head.frame(index) for index in range(4)], -1)
    save_nifti(volmatch.folder / "bold.nii.gz", head.grid, series)
    follow(volmatch, "Motion correction")
    corrected = nibabel.load(volmatch.folder / "motion" / "warped.nii.gz").get_fdata()
    # The noise alone is 15.
    assert corrected[head.inside].std(-1).mean() < 15 < series[head.inside].std(-1).mean() / 2


def test_epi_to_t1_to_template(volmatch):
    head = MovingHead((64, 64, 48), 1)
    anatomy = head.grid.with_data(head.frame(0).astype("f4"))
    to_t1 = with_waves(linear_map(np.diag([1.05, 0.97, 1]), anatomy.centre(), (2, 0, -3)), 3, 150)
    to_anatomy = linear_map(rotation((1, 2, 0), 6), anatomy.centre(), (4, -5, 3))
    coarse = Volume(np.zeros((52, 52, 40)), anatomy.axes * 1.25, anatomy.origin)
    epi = anatomy.sample(to_anatomy(coarse.points()), 3).astype("f4")
    template = anatomy.sample(to_t1(anatomy.points()), 3).astype("f4")
    save_nifti(volmatch.folder / "t1.nii.gz", anatomy, anatomy.data)
    save_nifti(volmatch.folder / "template.nii.gz", anatomy, template)
    save_nifti(volmatch.folder / "bold.nii.gz", coarse, np.stack([epi**2, -(epi**2)], -1))
    follow(volmatch, "EPI to T1 to template")
    result = nibabel.load(volmatch.folder / "bold_on_template.nii.gz").get_fdata()
    assert np.array_equal(result[..., 0], -result[..., 1])
    assert np.corrcoef(result[template > 500, 0], template[template > 500] ** 2)[0, 1] > 0.98


def test_motion_distortion_and_template_in_one_interpolation(volmatch):
    head = MovingHead((48, 48, 36), 3)
    head.poses[1:] = np.random.default_rng(0).uniform(-4, 4, (2, 6))
    anatomy = head.grid.with_data(head.frame(0).astype("f4"))
    to_t1 = with_waves(linear_map(np.diag([1.05, 0.97, 1]), anatomy.centre(), (2, 0, -3)), 3, 150)
    template = anatomy.sample(to_t1(anatomy.points()), 3).astype("f4")
    distorted = anatomy.points() + [0, 4, 0] * np.sin(anatomy.points()[..., :1] / 40)
    frames = [head.grid.with_data(head.frame(index).astype("f4")).sample(distorted, 3) for index in range(3)]
    save_nifti(volmatch.folder / "t1.nii.gz", anatomy, anatomy.data)
    save_nifti(volmatch.folder / "template.nii.gz", anatomy, template)
    save_nifti(volmatch.folder / "bold.nii.gz", anatomy, np.stack(frames, -1).astype("f4"))
    follow(volmatch, "Motion, distortion and template in one interpolation")
    result, inside = nibabel.load(volmatch.folder / "bold_on_template.nii.gz").get_fdata(), template > 500
    for index, frame in enumerate(frames):
        before, after = (np.corrcoef(each[inside], template[inside])[0, 1] for each in (frame, result[..., index]))
        assert before < 0.8 and after > 0.95


def ball(points, centre, radius):
    return (np.linalg.norm(points - centre, axis=-1) < radius).astype("u1")


def test_a_lesion_that_grew(volmatch, follow_up_ct):
    fixed, moving, truth = follow_up_ct.fixed, follow_up_ct.moving, follow_up_ct.truth
    place = fixed.centre()
    there = place + truth.sample(place[None])[0]
    volmatch.save("baseline.nrrd", fixed.with_data(np.where(ball(fixed.points(), place, 8), 400, fixed.data)))
    volmatch.save("follow_up.nrrd", moving.with_data(np.where(ball(moving.points(), there, 14), 400, moving.data)))
    volmatch.save("lesion.nrrd", fixed.with_data(ball(fixed.points(), place, 20)))
    follow(volmatch, "A lesion that grew")
    near = ball(fixed.points(), place, 20) == 1
    grown = (abs(volmatch.load("on_baseline.nrrd").data[near] - 400) < 200).sum()
    assert grown == pytest.approx(ball(fixed.points(), place, 14).sum(), rel=0.3)
    assert np.median(np.linalg.norm(volmatch.load("field.nrrd").sample(truth.points()) - truth.data, axis=-1)) < 2


def test_contours_and_dose(volmatch, follow_up_ct):
    planning, repeat, folder = follow_up_ct.moving, follow_up_ct.fixed, volmatch.folder
    in_planning = repeat.points() + follow_up_ct.truth.sample(repeat.points())
    centre = planning.centre()

    def dose_at(points):
        return (60 * np.exp(-((points - centre) ** 2).sum(-1) / 3000)).astype("f4")

    (folder / "masks").mkdir()
    volmatch.save("masks/Liver.nrrd", planning.with_data(ball(planning.points(), centre, 30)))
    volmatch.save("drawn_on_repeat.nrrd", repeat.with_data(ball(in_planning, centre, 30)))
    dose = volmatch.save("dose.nrrd", planning.with_data(dose_at(planning.points())))
    convert = "plastimatch", "convert"
    run_tool(*convert, "--input", follow_up_ct.files[0], "--output-dicom", folder / "repeat")
    plan = "--input-prefix", folder / "masks", "--input-dose-img", dose
    run_tool(*convert, "--input", follow_up_ct.files[1], *plan, "--output-dicom", folder / "planning")
    next(folder.glob("planning/rtss*")).rename(folder / "rtstruct.dcm")
    next(folder.glob("planning/dose*")).rename(folder / "rtdose.dcm")

    follow(volmatch, "Contours and dose from a planning CT to a repeat CT")
    agreement = json.loads((folder / "agreement.json").read_text())
    assert agreement["dice"]["min"] > 0.95 and agreement["mean_surface_distance"]["max"] < 1
    assert json.loads((folder / "jacobian.json").read_text())["strain"]["jacobian"]["min"] > 0
    assert (
        np.abs(volmatch.load("dose_on_repeat.nrrd").data - dose_at(in_planning))[dose_at(in_planning) > 20].mean() < 0.5
    )
    back = "--referenced-ct", folder / "repeat", "--output-prefix", folder / "back", "--prefix-format", "nrrd"
    run_tool(*convert, "--input", next(folder.glob("new_rtstruct/rtss*")), *back)
    volmatch("compare", "moved/Liver.nrrd", "back/Liver.nrrd", "--labels", "--tolerance", 0.02)


def test_volume_correlation(volmatch):
    solid = Volume(grains((72, 72, 72), 5))
    stretch = np.array([1.01, 1.02, 0.94])
    unloaded = deformed(solid, solid, linear_map(np.diag(stretch), solid.centre()))[0]
    for seed, (name, scan) in enumerate({"unloaded": unloaded, "loaded": solid}.items()):
        (volmatch.folder / name).mkdir()
        for number, plane in enumerate(add_noise(scan.data, 0.05, seed).astype("f4").T):
            tifffile.imwrite(volmatch.folder / name / f"slice{number}.tif", plane)
    tifffile.imwrite(volmatch.folder / "specimen.tif", ball(solid.points(), solid.centre(), 30).T)
    follow(volmatch, "Volume correlation")
    strain = json.loads((volmatch.folder / "strain.json").read_text())["strain"]
    assert [strain[name]["mean"] for name in ("xx", "yy", "zz")] == pytest.approx(np.log(stretch), abs=5e-4)
    assert 0 < json.loads((volmatch.folder / "run.json").read_text())["uncertainty"] < 0.1 * 0.0065
    assert 0 < np.median(tifffile.imread(volmatch.folder / "uncertainty.tif")[6:12, 6:12, 6:12]) < 0.1 * 0.0065


def test_a_template_and_maps_of_growth(volmatch):
    head = MovingHead((48, 48, 36), 1)
    anatomy, scales = head.grid.with_data(head.frame(0).astype("f4")), {"a": 0.95, "b": 1, "c": 1.05}
    (volmatch.folder / "scans").mkdir()
    for name, scale in scales.items():
        shrinking = linear_map(np.eye(3) / scale, anatomy.centre())
        save_nifti(volmatch.folder / f"scans/{name}.nii.gz", anatomy, deformed(anatomy, anatomy, shrinking)[0].data)
    follow(volmatch, "A template and maps of growth")
    for name, scale in scales.items():
        growth = nibabel.load(volmatch.folder / f"study/{name}/log_jacobian.nii.gz").get_fdata()
        assert np.median(growth[head.inside]) == pytest.approx(3 * np.log(scale), abs=0.01)


def save_all(volmatch, **volumes):
    for name, volume in volumes.items():
        volmatch.save(f"{name}.nrrd", volume)


def test_four_landmarks_register_a_sample_that_swelled_fourfold(volmatch):
    fixed, moving, mapping = swollen_pair()
    marks = fixed.centre() + 14 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
    save_all(volmatch, before=fixed, after=moving)
    save_points(volmatch.folder / "before.csv", marks)
    save_points(volmatch.folder / "after.csv", mapping(marks))
    follow(volmatch, "Landmarks", "guidance.md")
    # In the swollen sample, a voxel of the fixed one is 4 long.
    assert miss(volmatch.load("field.nrrd"), mapping, scattered(fixed, 500, 1, 0.25)) < 0.15 * 4
    assert json.loads((volmatch.folder / "run.json").read_text())["landmarks"]["residual"]["max"] < 0.25 * 4


def test_labels_of_organs(volmatch, mr_to_ct):
    atlas, truth = mr_to_ct.fixed, mr_to_ct.truth
    centres = atlas.centre() + np.array([[-20, 0, 5], [25, 5, -10]])
    organs = balls(atlas, centres, 16), balls(mr_to_ct.moving, centres + truth.sample(centres), 19)
    save_all(volmatch, atlas=atlas, patient=mr_to_ct.moving, atlas_organs=organs[0], patient_organs=organs[1])
    follow(volmatch, "Labels", "guidance.md")
    volmatch("warp", "patient_organs.nrrd", "field.nrrd", "--labels", "-o", "carried.nrrd")
    # The true field gives 0.75.
    assert min(dice(organs[0], volmatch.load("carried.nrrd"), label) for label in (1, 2)) > 0.9


def test_grains_as_rigid_bodies(volmatch):
    fixed, moving, bodies, _ = loose_grains()
    save_all(volmatch, unloaded=fixed, loaded=moving, grains=bodies)
    follow(volmatch, "Rigid bodies", "guidance.md")
    table = np.genfromtxt(volmatch.folder / "grains.csv", delimiter=",", names=True)
    angles = np.linalg.norm([table[f"rotation_{axis}"] for axis in "xyz"], axis=0)
    assert angles == pytest.approx(np.full(27, 10), abs=1)


def test_an_epi_along_one_axis(volmatch):
    epi, t1, mapping = distorted_pair()
    save_nifti(volmatch.folder / "epi.nii.gz", epi, epi.data)
    save_nifti(volmatch.folder / "t1.nii.gz", t1, t1.data)
    follow(volmatch, "One axis", "guidance.md")
    volmatch("compose", "epi_to_t1.nii.gz", "-o", "field.nrrd")
    assert miss(volmatch.load("field.nrrd"), mapping, scattered(epi, 500, 1, 0.3)) < 0.4


def test_a_further_channel(volmatch):
    (nuclei, membranes), _, mapping = split_channels()
    save_all(volmatch, nuclei_1=nuclei[0], nuclei_2=nuclei[1], membranes_1=membranes[0], membranes_2=membranes[1])
    follow(volmatch, "Further channels", "guidance.md")
    assert miss(volmatch.load("field.nrrd"), mapping, scattered(nuclei[0], 1000, 1, 0.15)) < 0.1
