"""The speed targets, each beside an older release. They are set for an H100 or H200, or for two cores."""

import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from .process import Run, measure, median_run
from .settings import Pair, Settings
from .table import Table, figure

MIB_IN = {"KiB": 2**-10, "MiB": 1, "GiB": 2**10}


@dataclass(frozen=True)
class Result:
    value: float
    host_mib: float | None = None
    working_mib: float | None = None


@dataclass(frozen=True)
class Target:
    work: str
    unit: str
    must: float
    aim: float | None
    measure: Callable[[Path], Result]  # Takes the folder of a release's programs.
    higher_is_better: bool = False
    older_tells: bool = True

    def gain(self, value: float, over: float) -> float:
        return value / over if self.higher_is_better else over / value


def found(pattern: str, text: str) -> re.Match[str]:
    if match := re.search(pattern, text):
        return match
    raise ValueError(f"no line like '{pattern}' in:\n{text}")


@cache
def warm_run(programs: Path, *words: object) -> Run:
    return measure(programs / "volmatch_registration_benchmark", *words)


def warm_figure(pattern: str, words: list[object], programs: Path) -> Result:
    return Result(float(found(pattern, warm_run(programs, "cuda", *words).output)[1]))


def gpu_busy(pair: Pair, programs: Path) -> Result:
    """The tracer slows the host, so the time of computing is that of the runs before it."""
    output = warm_run(programs, "cuda", "files", *pair, "profile").output
    busy_ms, computing_ms = (float(found(name + r" ([\d.]+) ms", output)[1]) for name in ("busy for", r"median of \d+"))
    return Result(100 * busy_ms / computing_ms)


def computing(settings: Settings, work: list[object], programs: Path) -> Result:
    run = warm_run(programs, settings.device, *work)
    ms, size, unit = found(r"median of \d+ ([\d.]+) ms.*working memory ([\d.]+) (\w+)", run.output).groups()
    return Result(float(ms), run.host_mib, float(size) * MIB_IN[unit])


def whole_process(settings: Settings, words: list[object], programs: Path, key: str = "") -> Result:
    """Its seconds, or else the value of `key` in its summary."""
    run = median_run(settings.runs, programs / "volmatch", *words, "--json", "-")
    return Result(json.loads(run.output)[key] if key else run.seconds, run.host_mib, run.working_mib())


@cache
def search_times(programs: Path) -> str:
    return measure(programs / "volmatch_search_benchmark", "cuda").output


def search(row: str, programs: Path) -> Result:
    return Result(float(found(row + r" +([\d.]+) ms", search_times(programs))[1]))


def with_field(settings: Settings, pair: Pair, words: list[object], programs: Path) -> Result:
    """Both releases apply the same field."""
    if not (field := settings.scratch / "field.nrrd").exists():
        measure(settings.programs / "volmatch", *pair, "-o", field)
    return whole_process(settings, [*words, field, "-o", "out.nrrd"], programs)


def device_targets(settings: Settings) -> Iterator[Target]:
    device = ["--device", settings.device]
    for name, pair, must, aim in ("lung", settings.lung, 17, 10), ("brain", settings.brain, 30, 18):
        if pair:
            yield Target(f"{name}, computing", " ms", must, aim, partial(computing, settings, ["files", *pair]))
        if pair and settings.device == "cuda":
            words: list[object] = [*pair, "-o", "out.nrrd", *device]
            first = partial(whole_process, settings, words, key="launches")
            yield Target(f"{name}, launches of a first run", "", 200, None, first)
            warm = partial(warm_figure, r"(\d+) launches", ["files", *pair])
            yield Target(f"{name}, launches when warm", "", 200, None, warm, older_tells=False)
            busy = partial(gpu_busy, pair)
            yield Target(f"{name}, GPU busy", "%", 80, None, busy, higher_is_better=True, older_tells=False)
    for full_side, must, aim in (256, 40, 28), (512, 250, 170), (1024, 2200, 1300):
        side = settings.scaled(full_side)
        yield Target(f"cube of {side}, computing", " ms", must, aim, partial(computing, settings, ["cube", side]))
    if pair := settings.oversampled:
        yield Target("oversampled, computing", " ms", 250, 120, partial(computing, settings, ["files", *pair]))
        words = [*pair, *device, *"-o out.nii.gz --warped warped.nii.gz --inverse inverse.nii.gz".split()]
        work = "oversampled, process, field + warped + inverse as .nii.gz"
        yield Target(work, " s", 2.5, 1.5, partial(whole_process, settings, words))
        words = ["invert", "--like", pair[1]]
        yield Target("oversampled, invert", " s", 1.2, None, partial(with_field, settings, pair, words))
        words = ["warp", "--interpolation", "cubic", pair[1]]
        yield Target("oversampled, cubic warp", " s", 0.9, None, partial(with_field, settings, pair, words))
    if settings.device == "cuda":
        yield Target("dense search, sliding kernel", " ms", 2.3, 1.5, partial(search, "sliding kernel, template 9x9x3"))
        yield Target("dense search, block kernel", " ms", 80, 55, partial(search, "block kernel, template 9x9x3"))
        yield Target("dense search, template of 40", " ms", 20, 8, partial(search, "template 40x40x40"))


def two_core_targets(settings: Settings) -> Iterator[Target]:
    def on_cpu(pair: Pair, programs: Path) -> Result:
        return whole_process(settings, [*pair, "-o", "out.nrrd", "--device", "cpu", "--threads", 2], programs)

    @cache
    def elastix_seconds(*pair: Path) -> float:
        return measure(*settings.elastix_command(settings.as_raw(pair)), "-threads", 2).seconds

    def against_elastix(pair: Pair, programs: Path) -> Result:
        own = on_cpu(settings.as_raw(pair), programs)
        return replace(own, value=elastix_seconds(*pair) / own.value)

    for name, pair, must, aim in ("lung", settings.lung, 12, 25), ("brain", settings.brain, 5, 10):
        if pair and settings.elastix:
            work = f"{name}, process, times as fast as elastix"
            yield Target(work, "x", must, aim, partial(against_elastix, pair), higher_is_better=True)
    if settings.oversampled:
        yield Target("oversampled, process", " s", 30, 15, partial(on_cpu, settings.oversampled))


def print_targets(settings: Settings, title: str, targets: Iterator[Target], are_binding: bool) -> None:
    memory = [f"{kind} MiB{release}" for kind in ("Host", "Working") for release in (", older", "")]
    table = Table(title, 57, ["Work", "Older", "This", "Gain", "Must", "Aim", "Holds", *memory])
    for target in targets:
        if not settings.wants(target.work):
            continue
        older = target.measure(settings.older) if settings.older and target.older_tells else None
        this = target.measure(settings.programs)
        holds = "yes" if target.gain(this.value, target.must) >= 1 else "NO"
        table.add(
            target.work,
            figure(older.value if older else None, target.unit),
            figure(this.value, target.unit),
            figure(target.gain(this.value, older.value) if older else None, "x"),
            figure(target.must, target.unit),
            figure(target.aim, target.unit),
            holds if are_binding else "-",
            *(figure(result.host_mib if result else None) for result in (older, this)),
            *(figure(result.working_mib if result else None) for result in (older, this)),
        )


def on_device(settings: Settings) -> None:
    are_binding = settings.device == "cuda" and settings.scale == 1
    print_targets(settings, f"Targets, on {settings.device}", device_targets(settings), are_binding)


def on_two_cores(settings: Settings) -> None:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:2])
    try:
        print_targets(settings, "Targets, on two cores", two_core_targets(settings), are_binding=True)
    finally:
        os.sched_setaffinity(0, cores)
