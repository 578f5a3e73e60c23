"""Runs a command, and adds a line to its output: seconds by the clock and of the CPU, and the peak memory in MiB.

The system's figure for a child includes the memory of its parent. So this process imports next to nothing.
"""

import os
import sys
import time

if __name__ == "__main__":
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
    print(f"\n{time.perf_counter() - start} {usage.ru_utime + usage.ru_stime} {usage.ru_maxrss / 1024}")
    sys.exit(os.waitstatus_to_exitcode(status))
