import csv
import json
import os
import random
import shutil
import subprocess
import time

import numpy as np
import pytest
from conftest import DEVICE, PROGRAM, ROOT

from synthetic import Volume, deformed, grains, linear_map, rotation

PAIRS = 4
NAMES = [f"scan{number}" for number in range(PAIRS)]
LIST = "fixed,moving\n" + "".join(f"scans/reference.nrrd,scans/{name}.nrrd\n" for name in NAMES)


class Study:
    """A reference and later scans of it, in a folder other than the working one."""

    def __init__(self, volmatch):
        self.volmatch, self.folder, self.out = volmatch, volmatch.folder / "study", volmatch.folder / "out"
        (self.folder / "scans").mkdir(parents=True)
        self.solid = (255 * grains((32, 30, 28), 0)).astype("u1")
        self.save("reference", self.solid)
        for number, name in enumerate(NAMES):
            self.save(name, np.roll(self.solid, number, 0))
        self.list(LIST)

    def save(self, name, data):
        Volume(data).save(self.folder / "scans" / f"{name}.nrrd")

    def list(self, text):
        (self.folder / "pairs.csv").write_bytes(text.encode())

    def arguments(self, *options):
        return "batch", "study/pairs.csv", "-o", "out", *options

    def run(self, *options, status=0):
        return self.volmatch.json(*self.arguments(*options), status=status)

    def refusal(self, *options, status=3):
        return self.volmatch(*self.arguments(*options), status=status).stderr

    def start(self, *options):
        command = self.volmatch.command(*self.arguments(*options))
        return subprocess.Popen(command, cwd=self.volmatch.folder, stderr=subprocess.PIPE, text=True)

    def summary(self, column):
        with (self.out / "summary.csv").open(newline="") as file:
            return [row[column] for row in csv.DictReader(file)]

    def result(self, name):
        return json.loads((self.out / name / "result.json").read_text())

    def fields(self):
        return {path.parent.name: path.read_bytes() for path in self.out.glob("*/field.nrrd")}

    def single(self, name, *options):
        self.volmatch("study/scans/reference.nrrd", f"study/scans/{name}.nrrd", "-o", "single.nrrd", *options)
        return (self.volmatch.folder / "single.nrrd").read_bytes()


@pytest.fixture
def study(volmatch):
    return Study(volmatch)


def test_several_workers_write_the_bytes_of_single_runs(study):
    totals = study.run("--workers", 3, "--smoothness", 2, "--warped", "--inverse", "--report", "--transform")
    assert len(totals["workers"]) >= 3 and totals["pairs"] == PAIRS
    assert study.fields() == {name: study.single(name, "--smoothness", 2) for name in NAMES}
    assert study.summary("name") == NAMES and study.summary("status") == ["matched"] * PAIRS
    assert float(study.summary("similarity")[1]) == pytest.approx(
        study.result("scan1")["similarity"]["after"], abs=1e-4
    )
    written = {"field.nrrd", "warped.nrrd", "inverse.nrrd", "report.html", "transform.tfm", "result.json"}
    assert set(os.listdir(study.out / "scan1")) == written


def test_a_bad_pair_fails_alone_and_is_tried_again(study):
    scans = study.folder / "scans"
    (scans / "scan0.nrrd").unlink()
    (scans / "scan1.nrrd").write_bytes((scans / "scan1.nrrd").read_bytes()[:-100])
    study.save("scan2", 0 * study.solid)
    assert study.run("--chain", status=1)["failed"] == 3
    assert study.summary("status") == ["failed", "failed", "not matched", "matched"]
    assert "scan0.nrrd" in study.summary("reason")[0] and study.result("scan1")["status"] == 3
    for name in NAMES[:3]:
        study.save(name, study.solid)
    assert study.run("--chain")["failed"] == 0


def test_an_unwritable_pair_fails_alone(study):
    study.out.mkdir()
    (study.out / "scan1").write_text("mine")
    study.run(status=1)
    assert study.summary("status") == ["matched", "failed", "matched", "matched"]
    assert (study.out / "scan1").read_text() == "mine"


def test_only_complete_and_unchanged_pairs_are_skipped(study):
    study.run()
    fields = study.fields()
    (study.folder / "scans" / "reference.nrrd").touch()
    assert study.run("--threads", 1)["skipped"] == PAIRS

    # Neither the size nor the date tells of these changes.
    for path in study.folder / "scans" / "scan0.nrrd", study.out / "scan1" / "field.nrrd":
        before = path.stat()
        path.write_bytes(path.read_bytes()[:-900] + bytes(900))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    (study.out / "scan2" / "result.json").write_text('{"status": 0')
    assert study.run()["skipped"] == 1
    assert study.fields() == fields | {"scan0": study.single("scan0")} != fields

    for options in ("--smoothness", 2), ("--smoothness", 2, "--confidence"):
        assert study.run("--shard", f"1/{PAIRS}", *options)["skipped"] == 0
    assert study.summary("status") == ["matched"] + ["pending"] * (PAIRS - 1)


@pytest.mark.parametrize("options", [(), ("--chain", "--workers", 2)])
def test_killed_at_random_moments_it_ends_with_the_same_fields(study, options):
    pair_seconds = study.run(*options)["seconds"]["total"] / PAIRS
    fields = study.fields()
    shutil.rmtree(study.out)
    (study.out / "scan3").mkdir(parents=True)
    (study.out / "scan3" / "volmatch-0123456789abcdef.partial").touch()
    moments = random.Random(0)
    for _ in range(5):
        with study.start(*options) as process:
            process.stderr.readline()
            time.sleep(moments.uniform(0, 1.6) * pair_seconds)
            process.kill()
    study.run(*options)
    assert study.fields() == fields and not list(study.out.glob("*/*.partial"))
    assert study.summary("status") == ["matched"] * PAIRS


@pytest.mark.parametrize("shards", [("1/2", "2/2"), ("0/3", "1/3", "2/3")])
def test_shards_running_together_give_one_summary(study, shards):
    processes = [study.start("--shard", shard, "--json", f"{shard[0]}.json") for shard in shards]
    for process in processes:
        assert "failed" not in process.communicate()[1] and process.returncode == 0
    assert study.summary("status") == ["matched"] * PAIRS
    assert sum(json.loads(path.read_text())["pairs"] for path in study.volmatch.folder.glob("*.json")) == PAIRS


def test_the_slurm_script_gives_each_task_its_shard(study):
    array = {"MIN": "0", "MAX": "1", "COUNT": "2", "ID": "1"}
    environment = {f"SLURM_ARRAY_TASK_{key}": value for key, value in array.items()}
    environment |= {"SLURM_CPUS_ON_NODE": "2", "VOLMATCH": PROGRAM}
    command = ROOT / "scripts" / "batch.slurm", *study.arguments("--device", DEVICE)[1:]
    subprocess.run(command, cwd=study.volmatch.folder, env=os.environ | environment, check=True)
    assert study.summary("status") == ["pending", "matched"] * 2


def test_a_series_follows_a_sample_that_keeps_turning(study):
    source, window = Volume(255 * grains((64, 64, 40), 0)), Volume(np.zeros((40, 40, 32)), origin=np.array([12, 12, 4]))
    for step, name in enumerate(["reference", *NAMES]):
        turned, _ = deformed(source, window, linear_map(rotation((0, 0, 1), 20 * step), window.centre()))
        turned.save(study.folder / "scans" / f"{name}.nrrd")
    options = "--chain", "--model", "rigid"
    assert study.run(*options, "--shard", "1/2")["pairs"] == PAIRS
    expected = linear_map(rotation((0, 0, 1), -80), window.centre())(window.points()) - window.points()
    assert np.abs(study.volmatch.load("out/scan3/field.nrrd").data - expected).max() < 0.2
    shutil.copy(study.folder / "scans" / "scan3.nrrd", study.folder / "scans" / "scan2.nrrd")
    assert study.run(*options)["skipped"] == 2


def test_a_list_from_a_spreadsheet_with_names_and_masks(study):
    mask = np.ones_like(study.solid)
    mask[:10] = 0
    study.save("mask", mask)
    study.list(
        "\ufeffSnow, second run;;;;\r\n\r\nMoving;Note;FIXED;Name;Fixed mask\r\n"
        'scans\\scan1.nrrd;"cold; dry";scans/reference.nrrd ;=1+1;scans/mask.nrrd\r\n;;;;\r\n'
        "scans/scan2.nrrd;;scans/reference.nrrd;Zoë, 2;\r\n"
    )
    assert "not used: Note" in study.refusal(status=0)
    assert study.summary("name") == ["'=1+1", "Zoë, 2"]
    masked = study.single("scan1", "--fixed-mask", "study/scans/mask.nrrd")
    assert study.fields() == {"=1+1": masked, "Zoë, 2": study.single("scan2")}


def test_pairs_without_names_get_distinct_ones(study):
    movings = "a/t1.nii.gz", "b/t1.nii.gz", "1.2.840.7/", "same.nrrd", "same.nrrd", "../..", "given.nrrd"
    study.list("fixed,moving,name\nf.nrrd,m.nrrd,GIVEN\n" + "".join(f"f.nrrd,{moving}\n" for moving in movings))
    study.run(status=1)
    assert study.summary("name") == ["GIVEN", "a_t1", "b_t1", "1.2.840.7", "pair_5", "pair_6", "pair_7", "pair_8"]


@pytest.mark.parametrize(
    "row, message",
    [
        *((f"a,b,{name}", "line 3: '") for name in ("../up", "/tmp/x", "..", "a\\b", "Summary.CSV", "n" * 300)),
        ("a,b,FIRST", "line 3: the name 'FIRST' is also on line 2"),
        ("a,,second", "line 3: the column moving is empty"),
        ("a,b,c,d", "line 3: it has 4 cells"),
    ],
)
def test_the_whole_list_is_checked_first(study, row, message):
    study.list(f"fixed,moving,name\nscans/reference.nrrd,scans/scan0.nrrd,first\n{row}\n")
    assert message in study.refusal()
    assert not study.out.exists()


def test_wrong_headers_shards_and_outputs_are_refused(study):
    for shard in "3/2", "1", "1/0", "-1/2", "1/2x", "/2":
        assert "--shard" in study.refusal(f"--shard={shard}", status=2)
    assert "host memory" in study.volmatch(*study.arguments("--dry-run")).stdout and not study.out.exists()
    for header, message in ("first,second", "no header"), ("fixed,moving,mask", "fixed_mask or moving_mask"):
        study.list(LIST.replace("fixed,moving", header))
        assert message in study.refusal()
    (study.out / "a").mkdir(parents=True)
    Volume(study.solid).save(study.out / "a" / "warped.nrrd")
    study.list("fixed,moving,name\nscans/reference.nrrd,../out/a/warped.nrrd,a\n")
    assert "would overwrite the input" in study.refusal("--warped", status=2)
