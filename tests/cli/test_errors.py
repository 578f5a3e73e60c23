"""Wrong usage, unusable files and devices, progress, and interruption."""

import os
import pty
import resource
import signal
import subprocess

import numpy as np
import pytest
from conftest import DEVICE, PROGRAM, ROOT

from synthetic import Volume

# Minutes of work on any device.
LONG_SEARCH = ["--template", "41", "--search", "31", "--kernel", "block"]


def assert_one_line(result, *words):
    (line,) = result.stderr.splitlines()
    assert all(word in line for word in words), line
    assert result.stdout == ""


@pytest.mark.parametrize(
    ("command", "option", "value"),
    [
        (["match"], "--template", "0"),
        (["match"], "--template", "3,3"),
        (["match"], "--search", "-5"),
        (["match"], "--search", "2.5"),
        (["match"], "--search", "999,999,999"),
        (["match"], "--step", "0"),
        (["match"], "--kernel", "fast"),
        ([], "--search", "21"),
        ([], "--smoothness", "nan"),
        ([], "--device", "tpu"),
        ([], "--memory", "lots"),
        ([], "--spacing", "1,0,1"),
        ([], "--region", "0:9,0:9"),
        ([], "--region", "0:9,0:9,-1:9"),
        ([], "--region", "0:9,9:9,0:9"),
        ([], "--region", "0:9,0:9,0:999"),
        ([], "--no-such-option", "1"),
    ],
)
def test_bad_options(volmatch, micro_ct, command, option, value):
    assert_one_line(volmatch(*command, *micro_ct.files, "-o", "field.nrrd", option, value, status=2), option)
    assert not list(volmatch.folder.iterdir())


@pytest.mark.parametrize("command", [[], ["match"]])
def test_bad_files(volmatch, micro_ct, command):
    fixed, moving = micro_ct.files
    earlier = volmatch.folder / "field.nrrd"
    earlier.write_text("earlier")
    assert_one_line(volmatch(*command, fixed, moving, status=2), "--output")
    assert_one_line(volmatch(*command, fixed, "absent.nrrd", "-o", earlier, status=3), "absent.nrrd")
    assert_one_line(volmatch(*command, fixed, moving, "-o", "no/field.nrrd", status=4), "no/field.nrrd")
    assert_one_line(volmatch(*command, fixed, moving, "-o", earlier, "--json", "no/run.json", status=4), "run.json")
    assert earlier.read_text() == "earlier"


@pytest.mark.parametrize(
    "output",
    [["-o", "link.nrrd"], ["-o", "f.nrrd", "--warped", "./moving.nrrd"], ["-o", "f.nrrd", "--json", "moving.nrrd"]],
)
def test_an_input_is_never_overwritten(volmatch, micro_ct, output):
    moving = volmatch.save("moving.nrrd", micro_ct.moving)
    (volmatch.folder / "link.nrrd").symlink_to(moving)
    before = moving.read_bytes()
    assert_one_line(volmatch(micro_ct.files[0], moving, *output, status=2), "input")
    assert moving.read_bytes() == before


def test_cuda_never_falls_back_and_auto_says_what_it_chose(volmatch, micro_ct):
    arguments = ["match", *micro_ct.files, "-o", "field.nrrd", "--search", "1", "--device"]
    hidden = {"env": {**os.environ, "CUDA_VISIBLE_DEVICES": ""}}
    assert_one_line(volmatch(*arguments, "cuda", status=5, **hidden), "--device cuda")
    assert_one_line(volmatch(*arguments, "cuda:999", status=5), "--device cuda:999")
    assert not list(volmatch.folder.iterdir())
    assert "Using cpu" in volmatch(*arguments, "auto", **hidden).stderr
    assert volmatch(*arguments, "auto", "--quiet").stderr == ""


@pytest.mark.parametrize("command", [[], ["match"]])
def test_too_little_working_memory(volmatch, micro_ct, command):
    assert "--memory" in volmatch(*command, *micro_ct.files, "-o", "field.nrrd", "--memory", "1K", status=5).stderr


@pytest.mark.parametrize(("command", "amount"), [(["--warped", "warped.nrrd"], "15.0 GiB"), (["match"], "14.0 GiB")])
def test_what_the_host_cannot_hold_is_refused_with_the_amount(volmatch, command, amount):
    huge = volmatch.folder / "huge.nrrd"
    huge.write_bytes(Volume(np.broadcast_to(np.uint8(0), (1024, 1024, 1024))).nrrd_header())
    os.truncate(huge, huge.stat().st_size + 2**30)
    result = volmatch(
        *command,
        huge,
        huge,
        "-o",
        "field.nrrd",
        "--device",
        "cpu",
        status=5,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32)),
    )
    assert_one_line(result, "host memory", amount)


@pytest.mark.parametrize("command", [[], ["match"]])
def test_dry_run_writes_nothing_and_foresees_the_memory(volmatch, follow_up_ct, command):
    arguments = [*command, *follow_up_ct.files, "-o", "field.nrrd"]
    assert "host memory" in volmatch(*arguments, "--dry-run").stdout
    plan = volmatch.json(*arguments, "--dry-run")
    assert not list(volmatch.folder.iterdir())
    run = volmatch.json(*arguments)
    assert plan["output_bytes"] == volmatch.load("field.nrrd").data.nbytes
    assert run["working_memory_bytes"] <= (plan["device_memory_bytes"] or plan["host_memory_bytes"])


@pytest.mark.parametrize("on_terminal", [False, True])
def test_progress_shows_time_left_and_ctrl_c_leaves_nothing(volmatch, micro_ct, on_terminal):
    reader, writer = pty.openpty() if on_terminal else os.pipe()
    command = volmatch.command("match", *micro_ct.files, "-o", "field.nrrd", *LONG_SEARCH)
    with subprocess.Popen(command, cwd=volmatch.folder, stderr=writer) as process:
        os.close(writer)
        shown = b""
        while b" left" not in shown and process.poll() is None:
            shown += os.read(reader, 4096)
        process.send_signal(signal.SIGINT)
    os.close(reader)
    assert process.returncode == -signal.SIGINT
    assert (b"\rSearching [" in shown) == on_terminal
    assert not list(volmatch.folder.iterdir())


def write_pair_list(volmatch, pairs):
    volmatch.save("a.nrrd", Volume(np.random.default_rng(0).integers(0, 255, (16, 16, 16), "u1")))
    rows = "".join(f"a.nrrd,a.nrrd,pair{number}\n" for number in range(pairs))
    (volmatch.folder / "pairs.csv").write_text("fixed,moving,name\n" + rows)


def run_into_closed_pipe(volmatch, *arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as pipe:
        return subprocess.run(volmatch.command(*arguments), cwd=volmatch.folder, stdout=pipe, stderr=pipe).returncode


def test_a_batch_outlives_the_reader_of_its_messages(volmatch):
    write_pair_list(volmatch, 3)
    assert run_into_closed_pipe(volmatch, "batch", "pairs.csv", "-o", "out") == 0
    assert (volmatch.folder / "out" / "summary.csv").read_text().count(",matched,") == 3
    assert run_into_closed_pipe(volmatch, "info", "a.nrrd") == -signal.SIGPIPE
    assert run_into_closed_pipe(volmatch, "info", *["a.nrrd"] * 50) == -signal.SIGPIPE


@pytest.mark.parametrize("own", [["--threads", "1"], ["--threads=1"]])
def test_the_slurm_script_leaves_the_threads_to_a_user_who_sets_them(volmatch, own):
    write_pair_list(volmatch, 1)
    task = {f"SLURM_ARRAY_TASK_{key}": "1" for key in ["MIN", "MAX", "COUNT", "ID"]}
    environment = os.environ | task | {"SLURM_CPUS_ON_NODE": "2", "VOLMATCH": PROGRAM}
    command = [ROOT / "scripts" / "batch.slurm", "pairs.csv", "-o", "out", "--device", DEVICE, *own]
    subprocess.run(command, cwd=volmatch.folder, env=environment, check=True)
    assert (volmatch.folder / "out" / "pair0" / "field.nrrd").exists()


def test_a_name_cannot_steer_the_terminal_or_spoil_the_report(volmatch, micro_ct):
    name = os.fsdecode(b"\xc3\xa4\xe4\x1b[31m\xc2\x9b.nrrd")
    volmatch.save(name, micro_ct.moving)
    assert volmatch("info", name).stdout.startswith("\u00e4??[31m?.nrrd\n")
    assert "\u00e4??[31m?.nrrd.gone: " in volmatch("info", name + ".gone", status=3).stderr
    volmatch(micro_ct.files[0], name, "--model", "translation", "--report", "r.html", status=None)
    assert "\u00e4??[31m?.nrrd" in (volmatch.folder / "r.html").read_text(encoding="utf-8")
