"""--workers, --scheduler and distill."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from helpers import GRAPH, SAMPLE, TINY, assert_valid, sample, written

import fewtrees
from fewtrees.model import parallel as spreading
from fewtrees.model import parser as parsing


@pytest.fixture
def text(tmp_path, monkeypatch):
    """Short stretches make it many tasks."""
    for module in (parsing, spreading):
        monkeypatch.setattr(module, "STRETCH_WORDS", 100)
    return written(tmp_path / "text.txt", " ".join(sentence.text for sentence in sample()))


def test_workers_write_the_same_file(cli, text):
    alone = cli("parse", GRAPH, text, "--ranges", "--threads", 1)
    assert alone.out.count("# sent_id") > 50
    assert cli("parse", GRAPH, text, "--ranges", "--workers", 2) == alone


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


def test_a_student_agrees_with_its_teacher(cli, model_folder, model, tmp_path):
    words = [[word.form for word in sentence.words] for sentence in sample()[:40]]
    raw = "\n\n".join(" ".join(["Then", first[0].lower(), *first[1:]]) for first in words)
    student, options = tmp_path / "student", ("--epochs", 16, "--set", "raw.borrowing.source_words=2000")
    result = cli("distill", model_folder, SAMPLE, written(tmp_path / "raw.txt", raw), "-o", student, *options)
    assert result.status == 0, result.err
    info = fewtrees.load(student).info
    assert (info["samples"], [source["role"] for source in info["trained_on"]]) == (1, ["train", "raw", "raw"])
    parsed = fewtrees.load(student).parse(raw)
    assert fewtrees.evaluate(model.parse(raw), parsed)["LAS"].f1 > 0.7
    assert_valid(parsed, tmp_path)


def test_a_teacher_finds_its_treebank_and_without_it_asks_for_text(cli, tmp_path):
    fewtrees.write(sample()[:20], treebank := tmp_path / "trees.conllu")
    fewtrees.train(treebank, tmp_path / "teacher", recipe=TINY, epochs=2, progress=False)
    command = "distill", tmp_path / "teacher", "-o", tmp_path / "student", "--epochs", 1
    assert cli(*command).status == 0
    assert fewtrees.load(tmp_path / "student").info["trained_on"][0]["sentences"] == 20
    treebank.unlink()
    result = cli(*command)
    assert result.status == 1 and "Give some raw text" in result.err
