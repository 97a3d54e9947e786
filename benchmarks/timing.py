"""What a command costs."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
FEWTREES = "-m", "fewtrees"


def cost(*arguments: object, **variables: object) -> dict[str, float]:
    """Run Python with these arguments and environment variables, and return what that cost.

    That is its wall time, its CPU time, and the peak memory of all its processes together.
    """
    environment = os.environ | ONE_THREAD | {name: str(value) for name, value in variables.items()}
    start, before, peak = time.monotonic(), os.times(), 0
    process = subprocess.Popen([sys.executable, *map(str, arguments)], env=environment, stdout=sys.stderr)
    while process.poll() is None:
        with suppress(psutil.Error):
            first = psutil.Process(process.pid)
            peak = max(peak, sum(one.memory_info().rss for one in [first, *first.children(recursive=True)]))
        with suppress(subprocess.TimeoutExpired):
            # A short command is watched closely, and a long one left in peace.
            process.wait(min(0.01 + (time.monotonic() - start) / 100, 0.25))
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    return {"seconds": round(time.monotonic() - start, 2), "cpu_seconds": round(cpu, 2), "megabytes": round(peak / 1e6)}
