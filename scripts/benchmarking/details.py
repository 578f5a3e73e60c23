"""The figures that the C++ benchmarks print themselves: kernels, stages, launch limits and errors."""

from .process import measure, median_run, show
from .settings import Settings


def devices(settings: Settings) -> list[str]:
    return sorted({"cpu", settings.device})


def search(settings: Settings) -> None:
    for device in devices(settings):
        show(settings.programs / "volmatch_search_benchmark", device)


def launches(settings: Settings) -> None:
    if settings.device == "cuda":
        show(settings.programs / "volmatch_search_benchmark", "launches")


def pairs(settings: Settings) -> None:
    for pair in map(settings.as_raw, settings.pairs):
        show(settings.programs / "volmatch_registration_benchmark", settings.device, "files", *pair, "pose", "profile")
        seconds = {}
        for device in devices(settings):
            command = settings.programs / "volmatch", *pair, "-o", "out.nrrd", "--device", device
            seconds[device] = median_run(7 if device == "cuda" else 3, *command).seconds
            print(f"Whole process on raw NRRD, {device}: {seconds[device]:.2f} s", flush=True)
        if settings.elastix:
            peer = measure(*settings.elastix_command(pair)).seconds
            print(f"elastix: {peer:.2f} s, {peer / seconds['cpu']:.1f}x volmatch on the CPU", flush=True)


def growth(settings: Settings) -> None:
    for side in 256, 552:  # Ten times the voxels.
        show(settings.programs / "volmatch_registration_benchmark", settings.device, "cube", settings.scaled(side))


def large(settings: Settings) -> None:
    if settings.device == "cuda":
        show(settings.programs / "volmatch_registration_benchmark", "cuda", "cube", settings.scaled(1024), 6, 2)
