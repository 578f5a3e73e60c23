"""`batch --incremental` on a specimen that is loaded in steps. Errors are in voxels."""

import json
import shutil

import nibabel
import numpy as np
import pytest
from scipy import ndimage

from synthetic import Volume, add_noise, grains, linear_map, rotation

INCREMENTAL = "-o", "out", "--incremental"


class Loading:
    """Scans of a porous cylinder in air. `motion(step)` takes its points there, and `undo(step)` back."""

    def __init__(self, volmatch, shape, steps, motion, undo):
        self.volmatch, self.motion, self.solid = volmatch, motion, Volume(grains(shape, 3))
        self.scans = [self.scan(undo(step)(self.solid.points()), step) for step in range(steps + 1)]
        for step, scan in enumerate(self.scans):
            volmatch.save(f"s{step}.nrrd", scan)
        rows = "".join(f"s0.nrrd,s{step}.nrrd\n" for step in range(1, steps + 1))
        (volmatch.folder / "steps.csv").write_text("fixed,moving\n" + rows)

    def depth(self, points):
        arm, shape = points - self.solid.centre(), self.solid.data.shape
        return np.minimum(0.41 * shape[0] - np.linalg.norm(arm[..., :2], axis=-1), 0.44 * shape[2] - abs(arm[..., 2]))

    def scan(self, sources, seed):
        values = self.solid.sample(sources, 5) * np.clip(self.depth(sources) + 0.5, 0, 1)
        return self.solid.with_data(add_noise(values, 0.05, seed).astype("f4"))

    def error(self, name, step, reference=0):
        points = self.solid.points()[self.depth(self.solid.points()) > 4]
        start, end = self.motion(reference)(points), self.motion(step)(points)
        return np.linalg.norm(self.volmatch.load(f"out/{name}/field.nrrd").sample(start) + start - end, axis=-1).mean()

    def increment(self, name):
        return json.loads((self.volmatch.folder / "out" / name / "result.json").read_text()).get("increment")

    def fields(self):
        return {path.parent.name: path.read_bytes() for path in self.volmatch.folder.glob("out/*/field.nrrd")}


def twisting(volmatch, shape, steps, degrees):
    """Each step turns one end by so much against the other."""
    centre = (np.array(shape) - 1) / 2

    def twist(step):
        def mapping(points):
            x, y, z = np.moveaxis(points - centre, -1, 0)
            turned = (x + 1j * y) * np.exp(1j * np.radians(step * degrees) * z / shape[2])
            return np.stack([turned.real, turned.imag, z], -1) + centre

        return mapping

    return Loading(volmatch, shape, steps, twist, lambda step: twist(-step))


@pytest.fixture
def torsion(volmatch):
    return twisting(volmatch, (40, 40, 40), 4, 4)


def test_a_torsion_that_is_too_large_for_one_registration(volmatch):
    loading = twisting(volmatch, (48, 48, 96), 5, 30)
    volmatch("batch", "steps.csv", *INCREMENTAL)
    assert loading.error("s5", 5) < 0.2


def test_five_steps_to_half_the_height(volmatch):
    def compression(step, power=1):
        stretch = np.diag(np.array([1 + 0.01 * step, 1 + 0.01 * step, 1 - 0.1 * step]) ** power)
        return linear_map(stretch, np.array([28.3, 33.1, 4]))

    loading = Loading(volmatch, (64, 64, 72), 5, compression, lambda step: compression(step, -1))
    volmatch("batch", "steps.csv", *INCREMENTAL)
    assert loading.error("s5", 5) < 0.03


def test_a_second_run_goes_on_with_the_same_bytes(volmatch, torsion):
    options = "batch", "steps.csv", *INCREMENTAL, "--step", 2
    volmatch(*options, "--workers", 2)
    fields = torsion.fields()
    assert torsion.increment("s1") is None and torsion.increment("s4")["from"] == "s3"
    assert volmatch.json(*options)["skipped"] == 4
    shutil.rmtree(volmatch.folder / "out" / "s3")
    assert volmatch.json(*options)["skipped"] == 3 and torsion.fields() == fields
    volmatch.save("s2.nrrd", torsion.scans[1])
    assert volmatch.json(*options)["skipped"] == 1
    assert volmatch.json("batch", "steps.csv", "-o", "out", "--step", 2)["skipped"] == 0


@pytest.mark.parametrize("fault", ["missing", "truncated", "unrelated", "unwritable"])
def test_a_bad_scan_is_stepped_over(volmatch, torsion, fault):
    scan, folder = volmatch.folder / "s2.nrrd", volmatch.folder / "out" / "s2"
    if fault == "missing":
        scan.unlink()
    elif fault == "truncated":
        scan.write_bytes(torsion.scans[2].save(scan, compress=True).read_bytes()[:-100])
    elif fault == "unrelated":
        Volume(grains((40, 40, 40), 9)).save(scan)
    else:
        (folder / "field.nrrd").mkdir(parents=True)
    assert volmatch.json("batch", "steps.csv", *INCREMENTAL, status=1)["failed"] == 1
    assert torsion.increment("s3")["from"] == "s1" and torsion.error("s4", 4) < 0.1
    torsion.scans[2].save(scan)
    shutil.rmtree(folder)
    assert volmatch.json("batch", "steps.csv", *INCREMENTAL)["skipped"] == 1
    assert torsion.increment("s3")["from"] == "s2"


def test_each_step_has_the_masks_of_its_two_scans(volmatch, torsion):
    rows = ["fixed,moving,moving_mask"]
    for step, hidden in (1, np.s_[:12]), (2, np.s_[-12:]):
        mask = np.ones((40, 40, 40), "u1")
        mask[hidden] = 0
        volmatch.save(f"m{step}.nrrd", Volume(mask))
        volmatch.save(f"s{step}.nrrd", Volume(np.where(mask, torsion.scans[step].data, grains(mask.shape, 9))))
        rows.append(f"s0.nrrd,s{step}.nrrd,m{step}.nrrd")
    (volmatch.folder / "steps.csv").write_text("\n".join(rows))
    volmatch("batch", "steps.csv", *INCREMENTAL)
    alone = volmatch.json("s1.nrrd", "s2.nrrd", "--fixed-mask", "m1.nrrd", "--moving-mask", "m2.nrrd")
    assert torsion.increment("s2") == {"from": "s1", "matched": True, "similarity": alone["similarity"]["after"]}


def test_frames_lead_away_from_the_reference_in_both_directions(volmatch):
    loading = twisting(volmatch, (40, 40, 40), 6, 3)
    frames = np.stack([scan.data for scan in loading.scans], -1)
    nibabel.Nifti1Image(frames, np.diag([-1.0, -1, 1, 1])).to_filename(volmatch.folder / "series.nii")
    options = "batch", "series.nii", *INCREMENTAL, "--reference", 4
    for shard in "1/2", "2/2":
        volmatch(*options, "--shard", shard)
    sources = [(loading.increment(f"frame_{frame:04}") or {}).get("from") for frame in range(7)]
    assert sources == ["frame_0001", "frame_0002", "frame_0003", None, None, None, "frame_0005"]
    assert max(loading.error(f"frame_{frame:04}", frame, 4) for frame in range(7)) < 0.1
    assert volmatch.json(*options)["skipped"] == 7

    # A frame is corrected before the next one steps from it.
    fields = loading.fields()
    volmatch(*options, "--warped", "--report")
    assert loading.fields() == fields
    corrected = nibabel.load(volmatch.folder / "out" / "warped.nii").get_fdata()
    assert np.abs(ndimage.gaussian_filter(corrected - frames[..., 4:5], (1, 1, 1, 0))).mean() < 0.01


def test_small_turns_add_up_to_more_than_one_may_be(volmatch):
    def turn(step):
        return linear_map(rotation((0, 0, 1), 10 * step), np.full(3, 19.5))

    loading = Loading(volmatch, (40, 40, 40), 4, turn, lambda step: turn(-step))
    volmatch("batch", "steps.csv", *INCREMENTAL, "--model", "rigid", "--max-shift", 7)
    assert loading.error("s4", 4) < 0.03


def test_mistakes_are_named(volmatch, torsion):
    assert "leave out --chain" in volmatch("batch", "steps.csv", *INCREMENTAL, "--chain", status=2).stderr
    (volmatch.folder / "steps.csv").write_text("fixed,moving\ns0.nrrd,s1.nrrd\ns1.nrrd,s2.nrrd\n")
    assert "changes nothing" in volmatch("batch", "steps.csv", *INCREMENTAL, "--dry-run").stderr
