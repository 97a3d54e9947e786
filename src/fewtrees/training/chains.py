"""Running chains side by side.

Each is a fresh interpreter, so a script or notebook that trains needs no `__main__` guard.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from fewtrees.errors import InputError

# A chain's exit status when its last line of output is a message for the user.
REFUSED = 3

_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "PYTHONIOENCODING": "utf-8",
    # glibc otherwise returns each step's large tensors to the kernel, at a tenth of the running time.
    "MALLOC_MMAP_THRESHOLD_": str(1 << 28),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 28),
}


def run_chains(
    chains: Sequence[tuple[Path, int]], at_once: int, device: str, report: Callable[[float], None], cache: Path | None
) -> None:
    """Each chain is a checkpoint and a number. `report` is told the share that is done. If one fails, all stop."""
    progress = [0.0] * len(chains)
    stop = threading.Event()
    environment = os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(sys.path)}

    def run(number: int) -> None:
        command = [sys.executable, "-P", "-m", "fewtrees.training.worker", *map(str, chains[number]), device]
        command += [str(cache)] if cache else []
        said = []
        with subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process:
            for line in process.stdout or ():
                if stop.is_set():
                    process.kill()
                    return
                try:
                    progress[number] = float(line)
                except ValueError:
                    said.append(line)
                report(sum(progress) / len(chains))
        progress[number] = 1.0
        _check_exit(process.returncode, said)

    with ThreadPoolExecutor(at_once) as pool:
        try:
            for finished in as_completed([pool.submit(run, number) for number in range(len(chains))]):
                finished.result()
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


def _check_exit(status: int, said: list[str]) -> None:
    if status == REFUSED:
        raise InputError(said[-1].strip())
    if status < 0:
        raise InputError(f"a chain was killed (signal {-status}), perhaps for lack of memory. Go on with --resume.")
    if status:
        raise RuntimeError("a training chain failed:\n" + "".join(said))
