"""Times every command and output option as a whole process, at the usual size and at ten times it."""

from pathlib import Path

from .inputs import Inputs
from .process import Failure, Run, median_run
from .settings import Settings
from .table import Table, figure

PAIR = "fixed.nrrd moving.nrrd"
PLAIN = f"{PAIR} -o out.nrrd"
# These should cost less than the registration itself.
OUTPUTS = [
    *(f"{PAIR} -o out.{kind}" for kind in ("nii", "nii.gz", "mha", "vti")),
    f"{PLAIN} --compress",
    f"{PLAIN} --step 4",
    f"{PLAIN} --warped warped.nrrd",
    f"{PLAIN} --warped warped.tif --interpolation cubic --background 0",
    f"{PLAIN} --inverse inverse.nrrd",
    f"{PLAIN} --report report.html",
    f"{PLAIN} --confidence confidence.nrrd",
    f"{PLAIN} --uncertainty uncertainty.nrrd",
    f"{PLAIN} --uncertainty-axes axes.nrrd",
    f"{PLAIN} --transform pose.tfm",
]
ON_DEVICE = [
    PLAIN,
    *OUTPUTS,
    f"{PLAIN} --model rigid",
    f"{PLAIN} --model affine",
    f"{PLAIN} --initial field.nrrd",
    f"{PLAIN} --region MIDDLE",
    f"{PLAIN} --fixed-mask labels.nrrd --moving-mask labels.nrrd",
    f"{PLAIN} --landmarks points.csv partners.csv",
    f"{PLAIN} --labels labels.nrrd moved_labels.nrrd",
    f"{PLAIN} --bodies labels.nrrd --body-table bodies.csv",
    f"{PLAIN} --along j",
    f"{PLAIN} --also {PAIR}",
    "thick_fixed.nrrd thick_moving.nrrd -o out.nrrd",
    "fixed.nii.gz moving.nii.gz -o out.nrrd",
    "fixed.tif moving.tif -o out.nrrd",
    f"match {PLAIN} --template 9,9,3 --search 9,9,2",
    f"match {PLAIN} --step 4 --subvoxel --cost cost.nrrd",
    "batch pairs.csv -o out",
    "batch pairs.csv -o out --incremental",
    "batch series.nrrd -o out --model rigid --warped",
    f"template {PAIR} -o out --report",
]
ON_HOST = [
    "warp moving.nrrd field.nrrd -o out.nrrd",
    "warp moving.nii.gz field.nii.gz -o out.nii.gz --interpolation cubic",
    "warp labels.nrrd field.nrrd rigid.tfm -o out.nrrd --labels",
    "points points.csv field.nrrd -o out.csv",
    "points points.csv field.nrrd -o out.mrk.json --inverse --truth points.csv",
    "compose field.nrrd field.nrrd -o out.nrrd",
    "invert field.nrrd -o out.nrrd --like moving.nrrd",
    "strain field.nrrd -o out.vti",
    "strain field.nrrd -o out.nrrd --measure jacobian --across-jumps",
    "strain field.nrrd -o out.nrrd --measure equivalent",
    "strain field.nrrd -o out.nrrd --measure hencky",
    "strain field.nrrd -o out.nrrd --measure principal --window 5 --mask labels.nrrd",
    "compare field.nrrd truth.nrrd --tolerance 1000",
    "compare labels.nrrd moved_labels.nrrd --labels --tolerance 1",
    "info fixed.nii.gz",
]
MOST_GROWTH = 12
# The peak of one program varies by so much, with its threads' buffers and huge pages.
SAME_MIB = 16


def run_command(settings: Settings, programs: Path, command: str, inputs: Inputs) -> Run:
    words = inputs.resolved(command) + (["--device", settings.device] if command in ON_DEVICE else [])
    return median_run(settings.runs, programs / "volmatch", *words, "--json", "-")


def run_older(settings: Settings, command: str, inputs: Inputs) -> Run | None:
    """None also if that release fails, as it does if it lacks an option or a format."""
    try:
        return run_command(settings, settings.older, command, inputs) if settings.older else None
    except Failure:
        return None


def print_commands(settings: Settings) -> None:
    usual, large = Inputs(settings, 1), Inputs(settings, 10)
    sizes = " and ".join("x".join(map(str, inputs.shape)) for inputs in (usual, large))
    commands = [command for command in ON_DEVICE + ON_HOST if settings.wants(command)]
    headings = ["volmatch", "Usual s", "Large s", "Growth", "Usual MiB", "Large MiB", "Growth", "GPU MiB", "Growth"]
    table = Table(
        f"Whole processes on {settings.device}, for {sizes} voxels. 'GPU' and 'Older' are for the large size",
        max(map(len, commands), default=0),
        [*headings, "Older s", "Older MiB", "Older GPU MiB", "Out of line"],
    )
    plain = None
    for command in commands:
        small, big = (run_command(settings, settings.programs, command, inputs) for inputs in (usual, large))
        older = run_older(settings, command, large)
        plain = big if command == PLAIN else plain
        small_gpu, big_gpu, older_gpu = (
            run.working_mib() if run and settings.device == "cuda" else None for run in (small, big, older)
        )
        growth = {
            "time": big.seconds / small.seconds,
            "memory": big.host_mib / small.host_mib,
            "GPU memory": big_gpu / small_gpu if big_gpu and small_gpu else None,
        }
        faults = [name for name, factor in growth.items() if factor and factor > MOST_GROWTH]
        if plain and command in OUTPUTS and big.seconds > 2 * plain.seconds:
            faults.append("cost")
        if older and big.host_mib > older.host_mib + SAME_MIB:
            faults.append("more memory than older")
        if big_gpu and older_gpu and big_gpu > older_gpu:
            faults.append("more GPU memory than older")
        table.add(
            command,
            *(figure(small.seconds), figure(big.seconds), figure(growth["time"], "x")),
            *(figure(small.host_mib), figure(big.host_mib), figure(growth["memory"], "x")),
            *(figure(big_gpu), figure(growth["GPU memory"], "x")),
            *(figure(older.seconds if older else None), figure(older.host_mib if older else None), figure(older_gpu)),
            ", ".join(faults),
        )
