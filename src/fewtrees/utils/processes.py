"""A pool of fresh interpreters, which take their tasks through a pipe and end when it closes.

No library's pool does what users need here. The workers of `concurrent.futures` and of pebble come from
`multiprocessing`, and on Windows and macOS they import the caller's script, so a script that calls `fewtrees.train`
without a `__main__` guard would fail. The workers of loky do not, but they cannot report progress, they outlive a
parent that is killed, and they share semaphores that a kill leaks.
"""

import os
import pickle
import subprocess
import sys
import threading
import traceback
import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from importlib import import_module
from queue import SimpleQueue
from typing import IO, Any, NoReturn, ParamSpec, TypeVar

from fewtrees.errors import InputWarning
from fewtrees.utils.memory import keep_memory

P = ParamSpec("P")
R = TypeVar("R")
Report = Callable[[float], None]

# Ctrl-C is for the parent, which then ends its workers. On Windows, only a group of its own shields a process from it.
_START = f"import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); from {__name__} import work; work()"
_OWN_GROUP = "CREATE_NEW_PROCESS_GROUP"


class ProcessPool(ThreadPoolExecutor):
    """An executor whose tasks run in `count` worker processes, each of which imports `modules` as it starts.

    One thread of this process waits on each worker. Leaving the pool's `with` block kills all the workers.
    """

    def __init__(self, count: int, *modules: str):
        super().__init__(count)
        self._workers = [_Worker(modules) for _ in range(count)]
        self._idle: SimpleQueue[_Worker] = SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def submit(self, function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> Future[R]:
        return super().submit(self._run, partial(function, *args, **kwargs), None)

    def submit_reporting(self, task: Callable[[Report], R], report: Report) -> Future[R]:
        """Submit a task that takes a function for its progress. Each call of it in the worker calls `report` here."""
        return super().submit(self._run, task, report)

    def __exit__(self, *_: object) -> None:
        self.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.process.kill()
        self.shutdown()
        for worker in self._workers:
            # A dead worker's pipe takes nothing more.
            with suppress(OSError), worker.process:
                pass

    def _run(self, task: Callable[..., Any], report: Report | None) -> Any:
        worker = self._idle.get()
        try:
            return worker.run(task, report)
        finally:
            self._idle.put(worker)


class _Worker:
    """One worker process, and the pipes to it."""

    def __init__(self, modules: tuple[str, ...]):
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, *modules],
            env=os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            creationflags=getattr(subprocess, _OWN_GROUP, 0),
        )

    def run(self, task: Callable[..., Any], report: Report | None) -> Any:
        kind, content = self._exchange(pickle.dumps((task, bool(report))))
        while report and kind == "progress":
            report(content)
            kind, content = self._exchange(None)
        if kind == "error":
            raise content
        return content

    def _exchange(self, task: bytes | None) -> Any:
        """Send the task, if there is one, and return the worker's next message."""
        assert self.process.stdin and self.process.stdout
        try:
            if task:
                _send(self.process.stdin, task)
            return pickle.load(self.process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.process.kill()
            raise BrokenExecutor(f"a worker process ended with status {self.process.wait()}") from None


def work() -> NoReturn:
    """Run tasks from standard input until it closes. This is a worker's main function."""
    # The pipes move off the standard streams, so that no library reads or prints into them.
    incoming = os.fdopen(os.dup(0), "rb")
    outgoing = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    tasks: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                tasks.put(pickle.load(incoming))
        finally:
            os._exit(1)

    def answer(kind: str, content: object) -> None:
        try:
            _send(outgoing, (kind, content))
        except OSError:
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    keep_memory()
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    warnings.simplefilter("once", InputWarning)
    for module in sys.argv[1:]:
        import_module(module)
    while True:
        try:
            task, reports = pickle.loads(tasks.get())
            answer("result", task(partial(answer, "progress")) if reports else task())
        except Exception as error:
            error.add_note(f"In a worker process:\n{traceback.format_exc()}")
            answer("error", error)


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()
