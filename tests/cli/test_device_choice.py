"""`auto` takes the processor that will finish first."""

from guidance_cases import wavy_pair


def test_a_small_pair_does_not_wait_for_a_gpu(volmatch):
    files = [volmatch.save(f"{index}.nrrd", volume) for index, volume in enumerate(wavy_pair(32)[:2])]
    for command in ((), ("match",)):
        result = volmatch(*command, *files, "-o", "field.nrrd", "--device", "auto")
        assert "Using cpu" in result.stderr and "before a GPU could start" in result.stderr


def test_a_long_job_looks_for_a_gpu(volmatch, has_gpu):
    files = [volmatch.save(f"{index}.nrrd", volume) for index, volume in enumerate(wavy_pair(96)[:2])]
    result = volmatch(*files, "-o", "field.nrrd", "--device", "auto", "--threads", 1)
    assert ("Using cuda" in result.stderr) == has_gpu and "before a GPU could start" not in result.stderr
