"""Parsing with --workers and --scheduler."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from helpers import GRAPH, sample, written

from fewtrees.model import parallel as spreading
from fewtrees.model import parser as parsing


@pytest.fixture
def text(tmp_path, monkeypatch):
    """Short stretches make it many tasks."""
    for module in (parsing, spreading):
        monkeypatch.setattr(module, "STRETCH_WORDS", 100)
    return written(tmp_path / "text.txt", " ".join(sentence.text for sentence in sample()))


def test_workers_write_the_same_file_and_go_by_the_language_file(cli, text, tmp_path):
    command = "parse", GRAPH, text, "--ranges"
    language = written(tmp_path / "language.toml", '[order]\nnsubj = "after"\n')
    alone = cli(*command, "--language", language, "--threads", 1)
    assert alone.out.count("# sent_id") > 50 and alone.out != cli(*command, "--threads", 1).out
    assert cli(*command, "--language", language, "--workers", 2) == alone


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot freeze a process by a signal")
def test_a_cluster_loses_and_doubles_nothing_when_a_worker_is_killed(cli, text, tmp_path):
    from distributed import Client

    card = tmp_path / "scheduler.json"
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, "--scheduler-file", card, "--host", "127.0.0.1"]
            process = stack.enter_context(subprocess.Popen([*command, "--no-dashboard"], stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0")
        options = "--nthreads", "1", "--no-nanny", "--dashboard-address", "127.0.0.1:0"
        victim, _ = (start("worker", *options, "--name", name) for name in ("victim", "survivor"))
        client = stack.enter_context(Client(scheduler_file=card, timeout=120))
        client.wait_for_workers(2, timeout=120)
        workers = client.scheduler_info()["workers"]
        [address] = (address for address, worker in workers.items() if worker["name"] == "victim")

        def kill_once_it_holds_tasks():
            deadline = time.monotonic() + 120
            while not (tasks := client.processing()[address]) and time.monotonic() < deadline:
                time.sleep(0.05)
            victim.kill()
            return tasks

        alone = cli("parse", GRAPH, text, "--threads", 1)
        # Frozen first, so that it cannot finish its tasks before it dies.
        victim.send_signal(signal.SIGSTOP)
        lost = stack.enter_context(ThreadPoolExecutor(1)).submit(kill_once_it_holds_tasks)
        assert cli("parse", GRAPH, text, "--scheduler", client.scheduler.address).out == alone.out
        assert lost.result()
