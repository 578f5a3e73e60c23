"""--uncertainty, and the typical uncertainty and the resolution that every run states."""

import csv
import json

import nibabel
import numpy as np
import pytest
from measures import errors

from synthetic import Volume, add_noise, deformed, grains, linear_map, rotation, smooth_noise, with_waves

FIGURES = "uncertainty", "resolution"


def scans(count):
    """Of a solid that drifts, each with noise of its own."""
    solid = Volume(grains((36, 34, 32), 2))
    moved = [deformed(solid, solid, lambda points, n=n: points + 0.4 * n)[0] for n in range(count)]
    return [add_noise(scan.data, 0.05, seed).astype("f4") for seed, scan in enumerate(moved)]


def save_pair(volmatch, *grid):
    return [volmatch.save(f"s{n}.nrrd", Volume(data, *grid)) for n, data in enumerate(scans(2))]


def table(volmatch):
    with (volmatch.folder / "out" / "summary.csv").open() as file:
        return list(csv.DictReader(file))


def test_it_lies_on_the_grid_of_the_field_and_needs_no_other_output(volmatch):
    pair = save_pair(volmatch, rotation((1, 2, 3), 20) * 0.5, np.array([3.0, -4, 5]))
    volmatch(*pair, "--uncertainty", "dense.nrrd")
    volmatch(*pair, "--uncertainty", "thin.nrrd", "-o", "field.nrrd", "--step", 3)
    dense, thin, field = map(volmatch.load, ("dense.nrrd", "thin.nrrd", "field.nrrd"))
    assert dense.data.shape == (36, 34, 32) and dense.data.dtype == "f4" and dense.data.min() > 0
    assert np.allclose(thin.points(), field.points())
    assert np.allclose(thin.data, dense.data[::3, ::3, ::3], rtol=1e-4)


def test_it_has_the_unit_of_the_field(volmatch):
    runs = {}
    for unit, spacing in ("mm", 1), ("micron", 8):
        for number, data in enumerate(scans(2)):
            image = nibabel.Nifti1Image(data, np.diag([-spacing, -spacing, spacing, 1]))
            image.header.set_xyzt_units(unit)
            nibabel.save(image, volmatch.folder / f"s{number}.nii")
        runs[unit] = volmatch.json("s0.nii", "s1.nii", "--uncertainty", f"{unit}.nrrd")
    # Microns are read as millimetres.
    assert runs["micron"]["unit"] == "mm"
    assert b'space units: "mm"' in (volmatch.folder / "micron.nrrd").read_bytes()
    assert np.median(volmatch.load("micron.nrrd").data / volmatch.load("mm.nrrd").data) == pytest.approx(
        0.008, rel=0.01
    )
    for key in FIGURES:
        assert runs["micron"][key] == pytest.approx(0.008 * runs["mm"][key], rel=0.01)


def test_the_summary_the_json_and_the_report_state_the_same_figures(volmatch):
    pair = save_pair(volmatch)
    result = volmatch(*pair, "--uncertainty", "u.nrrd", "--report", "report.html", "--json", "-")
    summary = json.loads(result.stdout)
    assert summary["uncertainty"] == pytest.approx(volmatch.load("u.nrrd").data.mean(), rel=0.2)
    assert summary["resolution"] > 2
    for text in result.stderr, (volmatch.folder / "report.html").read_text():
        assert f"typically {summary['uncertainty']:.2g} {summary['unit']}" in text
        assert f"{summary['resolution']:.3g} {summary['unit']}, the shortest wavelength" in text
    without_image = volmatch.json(*pair)
    assert [without_image[key] for key in FIGURES] == [summary[key] for key in FIGURES]


def test_between_contrasts_it_has_the_size_of_the_error(volmatch, mr_to_ct):
    volmatch(*mr_to_ct.files, "-o", "field.nrrd", "--uncertainty", "u.nrrd")
    places = mr_to_ct.truth.points()
    inside = mr_to_ct.fixed.sample(places) > 50
    real = np.linalg.norm(volmatch.load("field.nrrd").sample(places) - mr_to_ct.truth.data, axis=-1)
    predicted = volmatch.load("u.nrrd").sample(places)
    assert 0.5 < np.sqrt(np.mean(predicted[inside] ** 2) / np.mean(real[inside] ** 2)) < 2


def test_a_linear_model_has_one_too_and_no_resolution(volmatch):
    real, predicted = [], []
    for seed in range(4):
        solid = Volume(smooth_noise((36, 34, 32), 1.5, seed))
        pair = solid, deformed(solid, solid, lambda points: points + 1)[0]
        noisy = (v.with_data(add_noise(v.data, 0.1, 2 * seed + n)) for n, v in enumerate(pair))
        real.append(np.linalg.norm(volmatch.field(*noisy, "--model", "rigid").data + 1, axis=-1).mean())
        predicted.append(volmatch.summary["uncertainty"])
    assert 0.5 < np.mean(predicted) / np.mean(real) < 2
    assert volmatch.summary["resolution"] is None
    refusal = volmatch("fixed.nrrd", "moving.nrrd", "--model", "rigid", "--resolution", 30, "-o", "f.nrrd", status=2)
    assert "--resolution" in refusal.stderr


@pytest.mark.parametrize("name", ["axes.nrrd", "axes.nii.gz"])
def test_along_fibres_the_axes_and_the_summary_say_what_cannot_be_measured(volmatch, name):
    section = grains((48, 48, 1), 3)
    fibres = Volume(np.repeat(section, 56, 2), rotation((0, 1, 0), 90))
    pair = fibres, deformed(fibres, fibres, lambda points: points + np.array([0, 0.4, 0.3]))[0]
    noisy = [v.with_data(add_noise(v.data, 0.05, n)) for n, v in enumerate(pair)]
    volmatch.field(*noisy, "--uncertainty", "length.nrrd", "--uncertainty-axes", name)
    assert volmatch.summary["unmeasured_direction"] == pytest.approx([1, 0, 0], abs=0.02)
    is_nrrd = name.endswith("nrrd")
    axes = volmatch.load(name).data if is_nrrd else nibabel.load(volmatch.folder / name).get_fdata().squeeze()
    assert axes.min() > 0 and np.median(axes[..., 0]) > 10 * np.median(axes[..., 1:])
    assert np.linalg.norm(axes, axis=-1) == pytest.approx(volmatch.load("length.nrrd").data, rel=0.05)
    assert volmatch.json(*save_pair(volmatch))["unmeasured_direction"] is None


@pytest.mark.parametrize("other", [grains((36, 34, 32), 9), np.zeros((36, 34, 32))], ids=["unrelated", "constant"])
def test_it_is_unknown_if_the_volumes_do_not_match(volmatch, other):
    volmatch.field(Volume(scans(1)[0]), Volume(other), "--uncertainty", "u.nrrd", status=6)
    assert np.isnan(volmatch.load("u.nrrd").data).all()
    assert [volmatch.summary[key] for key in FIGURES] == [None, None]


def test_its_name_is_checked_before_the_work(volmatch):
    pair = save_pair(volmatch)
    for name, status in ("u.png", 2), ("nowhere/u.nrrd", 4), ("field.nrrd", 2), (pair[1], 2):
        volmatch(*pair, "-o", "field.nrrd", "--uncertainty", name, status=status)
    assert sorted(volmatch.folder.iterdir()) == pair


def test_it_follows_the_error_where_the_texture_fades(volmatch):
    source = Volume(grains((64, 64, 144), 7))
    spread = source.data.std()
    source = source.with_data((source.data - 0.5) * np.geomspace(1, 0.125, 144))
    fixed, truth = deformed(
        source, source, with_waves(linear_map(np.eye(3), source.centre(), (0.4, -0.3, 0.2)), 0.5, 90)
    )
    noise = np.random.default_rng(0).normal(0, 0.05 * spread, (2, *source.data.shape))
    pair = Volume(fixed.data + noise[0]), Volume(source.data + noise[1])
    real = errors(volmatch.field(*pair, "--uncertainty", "u.nrrd"), truth, 6)
    predicted = volmatch.load("u.nrrd").data[6:-6, 6:-6, 6:-6]
    real, predicted = (np.sqrt(np.mean(np.split(lengths**2, 3, 2), (1, 2, 3))) for lengths in (real, predicted))
    # Otherwise one figure for the whole volume would pass.
    assert real[2] > 1.5**2 * real[0]
    assert np.all((predicted < 1.5 * real) & (real < 1.5 * predicted)), predicted / real


def test_a_batch_writes_it_tabulates_it_and_resumes(volmatch):
    pair = save_pair(volmatch)
    volmatch.save("blank.nrrd", Volume(np.zeros((36, 34, 32))))
    (volmatch.folder / "pairs.csv").write_text("fixed,moving\ns0.nrrd,s1.nrrd\ns0.nrrd,blank.nrrd\ns0.nrrd,lost.nrrd\n")
    single = volmatch.json(*pair, "--uncertainty", "single.nrrd")
    batch, image = ("batch", "pairs.csv", "-o", "out"), volmatch.folder / "out" / "s1" / "uncertainty.nrrd"
    volmatch(*batch, status=1)
    assert not image.exists()
    for skipped, is_damaged in (0, False), (2, True), (1, False):
        assert volmatch.json(*batch, "--uncertainty", status=1)["skipped"] == skipped
        assert image.read_bytes() == (volmatch.folder / "single.nrrd").read_bytes()
        for key in FIGURES:
            matched, *others = (row[key] for row in table(volmatch))
            assert float(matched) == pytest.approx(single[key], rel=1e-3) and others == ["", ""]
        if is_damaged:
            image.write_bytes(b"damaged")


def test_a_record_without_the_figures_still_resumes(volmatch):
    save_pair(volmatch)
    (volmatch.folder / "pairs.csv").write_text("fixed,moving\ns0.nrrd,s1.nrrd\n")
    volmatch("batch", "pairs.csv", "-o", "out")
    path = volmatch.folder / "out" / "s1" / "result.json"
    path.write_text(
        json.dumps({key: value for key, value in json.loads(path.read_text()).items() if key not in FIGURES})
    )
    assert volmatch.json("batch", "pairs.csv", "-o", "out")["skipped"] == 1
    assert [table(volmatch)[0][key] for key in ("status", *FIGURES)] == ["matched", "", ""]


@pytest.mark.parametrize("options", [(), ("--incremental",), ("--model", "rigid")], ids=str)
def test_each_frame_of_a_series_has_its_own(volmatch, options):
    nibabel.save(nibabel.Nifti1Image(np.stack(scans(3), -1), np.eye(4)), volmatch.folder / "series.nii")
    batch = "batch", "series.nii", "-o", "out", "--uncertainty", "--step", 2, *options
    volmatch(*batch)
    assert volmatch.json(*batch)["skipped"] == 3
    rows = table(volmatch)
    assert [float(row["uncertainty"]) > 0 for row in rows] == [False, True, True]
    for row in rows:
        image = volmatch.load(f"out/{row['name']}/uncertainty.nrrd").data
        assert image.shape == (18, 17, 16) and image.mean() == pytest.approx(float(row["uncertainty"]), rel=0.2)
