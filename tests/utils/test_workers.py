"""The pool of worker processes."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import BrokenExecutor
from functools import partial
from operator import methodcaller

import pytest

from fewtrees import InputError
from fewtrees.utils import workers
from fewtrees.utils.files import check_exists
from fewtrees.utils.processes import ProcessPool
from fewtrees.utils.workers import finished, open_workers

UNGUARDED_SCRIPT = """
import os, time
from fewtrees.utils.processes import ProcessPool
print("started", flush=True)
with ProcessPool(1) as pool:
    pool.submit(os.getpid).result()
    sleeping = pool.submit(time.sleep, 600)
    print("working", flush=True)
    sleeping.result()
"""


def test_a_worker_gives_results_progress_and_errors_and_its_printing_does_no_harm(tmp_path):
    shares = []
    with ProcessPool(1) as pool:
        assert pool.submit(print, "noise", flush=True).result() is None
        pool.submit_reporting(methodcaller("__call__", 0.5), shares.append).result()
        with pytest.raises(InputError, match="missing: cannot be read"):
            pool.submit(check_exists, tmp_path / "missing").result()
        assert pool.submit(bytes.upper, b"a\r\n" * 100_000).result() == b"A\r\n" * 100_000
        assert pool.submit(os.getenv, "OMP_NUM_THREADS").result() == "1"
    assert shares == [0.5]


def test_leaving_the_pool_stops_the_work_under_way_and_the_work_in_line():
    with pytest.raises(ValueError, match="invalid literal"), ProcessPool(2) as pool:
        tasks = [partial(time.sleep, 600), partial(int, "x"), *[partial(time.sleep, 600)] * 3]
        futures = list(map(pool.submit, tasks))
        next(finished(futures)).result()
    assert isinstance(futures[0].exception(), BrokenExecutor) and futures[-1].cancelled()


def test_a_worker_that_dies_is_reported():
    with open_workers(1, None) as pool, pytest.raises(InputError, match="workers were lost"):
        list(pool.in_order(os._exit, [9, 9, 9, 9]))


def test_a_script_needs_no_main_guard_and_its_workers_end_when_it_is_killed(tmp_path):
    (script := tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert [process.stdout.readline().strip() for _ in range(2)] == [b"started", b"working"]
        process.kill()
        # The worker shares this pipe, which so ends only when it does.
        assert process.communicate(timeout=60) == (b"", b"")


@pytest.mark.skipif(os.name == "nt", reason="this stands in for Windows")
def test_ctrl_c_spares_the_workers_and_never_meets_an_endless_wait_as_on_windows(monkeypatch):
    flags, timeouts, popen, wait = [], [], subprocess.Popen, workers.wait
    monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0x200, raising=False)
    monkeypatch.setattr(
        subprocess,
        "Popen",
        lambda *args, creationflags, **kwargs: flags.append(creationflags) or popen(*args, **kwargs),
    )
    monkeypatch.setattr(workers, "wait", lambda *args: timeouts.append(args[1]) or wait(*args))
    with open_workers(1, None) as pool:
        assert list(pool.in_order(signal.raise_signal, [signal.SIGINT] * 4)) == [None] * 4
    assert flags == [0x200] and max(timeouts) < 1
