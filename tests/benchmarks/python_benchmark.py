"""Measures warm calls of the Python package on a GPU, with PyTorch.

python_benchmark.py FIXED MOVING [CALLS]   for two NRRD files; so many calls show whether memory grows
"""

import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import volmatch

Call = Callable[[], volmatch.Result]


def bytes_across_the_bus(call: Call) -> tuple[int, int]:
    """Up to the GPU and down from it, as the driver records them."""
    from torch import profiler

    with profiler.profile(activities=[profiler.ProfilerActivity.CUDA]) as profile:
        call()
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        profile.export_chrome_trace(file.name)
        events = json.loads(Path(file.name).read_text())["traceEvents"]
    copies = [event for event in events if event.get("cat") == "gpu_memcpy"]
    up, down = (sum(copy["args"]["bytes"] for copy in copies if way in copy["name"]) for way in ("HtoD", "DtoH"))
    return up, down


def print_times(name: str, call: Call) -> None:
    whole, computing = [], []
    for _ in range(15):
        start = time.perf_counter()
        result = call()
        _ = result.field
        whole.append(time.perf_counter() - start)
        computing.append(result.summary["seconds"]["compute"])
        del result, _
    call_ms, computing_ms = (1e3 * statistics.median(times) for times in (whole, computing))
    print(f"{name}: {call_ms:.1f} ms, {call_ms / computing_ms:.2f} times the {computing_ms:.1f} ms of computing")


def print_growth(calls: list[Call], count: int) -> None:
    import torch

    def memory_after(count: int) -> Any:
        with ThreadPoolExecutor(len(calls)) as threads:
            list(threads.map(lambda call: [call().matched for _ in range(count // len(calls))], calls))
        resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        return np.array([resident, -torch.cuda.mem_get_info()[0]]) / 2**20

    warm = memory_after(count // 10)
    start = time.perf_counter()
    host, gpu = memory_after(count) - warm
    each = 1e3 * (time.perf_counter() - start) / count
    print(
        f"{count} calls on {len(calls)} threads: {each:.1f} ms each, {host:+.1f} MiB on the host, {gpu:+.1f} on the GPU"
    )


def main(fixed: str, moving: str, count: str = "0") -> None:
    import torch

    import synthetic

    volumes = [synthetic.Volume.load(Path(file)) for file in (fixed, moving)]
    arrays = [np.ascontiguousarray(volume.data.T) for volume in volumes]
    tensors = [torch.from_numpy(array).cuda() for array in arrays]

    def call_on(voxels: list[Any], out: Any = None) -> Call:
        first, second = (volmatch.Volume(voxels[n], 1.0, volumes[n].origin, volumes[n].axes) for n in range(2))
        return lambda: volmatch.register(first, second, out=out)

    expected = volmatch.register(fixed, moving, device="cuda").field
    calls = {
        "NumPy": call_on(arrays),
        "NumPy with out": call_on(arrays, np.empty_like(expected)),
        "Tensors": call_on(tensors, torch.empty(expected.shape, device="cuda")),
    }
    for name, call in calls.items():
        print_times(name, call)
        print("  the files' bytes:", np.array_equal(torch.as_tensor(call().field).cpu().numpy(), expected))
    if int(count) > 0:
        print_growth([calls["NumPy"], calls["Tensors"]], int(count))
    print(
        f"The volumes have {sum(array.nbytes for array in arrays) / 1e6:.1f} MB, the field {expected.nbytes / 1e6:.1f}"
    )
    for name in "NumPy", "Tensors":
        up, down = bytes_across_the_bus(calls[name])
        print(f"{name}: {up / 1e6:.2f} MB go up and {down / 1e6:.2f} MB come down")


if __name__ == "__main__":
    main(*sys.argv[1:])
