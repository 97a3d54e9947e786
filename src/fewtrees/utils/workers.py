"""Other processes to give work to: on this machine, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import TypeVar

from fewtrees.errors import InputError, InputWarning, require_extra, warn
from fewtrees.utils.memory import keep_memory

T = TypeVar("T")
R = TypeVar("R")

_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Workers:
    """`count` says how many there are now. `losses` are what a task raises when its workers or its cluster die."""

    executor: Executor
    count: Callable[[], int]
    losses: tuple[type[BaseException], ...]

    def in_order(self, function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
        """Only a few tasks are under way at once, so memory stays flat."""
        pending: deque[Future[R]] = deque()
        try:
            for task in tasks:
                pending.append(self.executor.submit(function, task))
                while len(pending) > 2 * max(self.count(), 1):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except self.losses as error:
            cause = f"the workers were lost ({type(error).__name__}), perhaps for lack of memory"
            raise InputError(f"{cause}. Check them, and run the command again.") from None


@contextmanager
def open_workers(count: int, scheduler: str | None, module: str | None = None) -> Iterator[Workers]:
    """Given the `module` of their tasks, local workers start now and import it, while the caller gets ready."""
    with _cluster(scheduler) if scheduler else _processes(count, module) as workers:
        yield workers


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _processes(count: int, module: str | None) -> Iterator[Workers]:
    with ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _follow_parent) as pool:
        try:
            if module:
                for _ in range(count):
                    pool.submit(_prepare, module)
            yield Workers(pool, lambda: count, (BrokenProcessPool,))
        except BaseException:
            for process in multiprocessing.active_children():
                process.kill()
            raise


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    """Dask gives a dead worker's tasks to another."""
    require_extra("cluster", "distributed")
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            "no Dask scheduler answers here. Start 'dask scheduler', and give its address.", address
        ) from None
    with client:
        if not client.nthreads():
            warn("the scheduler has no workers yet, so this waits for one. Start 'dask worker ADDRESS'.", address)
        yield Workers(
            client.get_executor(pure=False), lambda: len(client.nthreads()), (KilledWorker, CancelledError, OSError)
        )


def _prepare(module: str) -> None:
    keep_memory()
    import_module(module)


def _follow_parent() -> None:
    """A worker ends when its parent does, however that comes about, and its chains then end too."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    warnings.simplefilter("once", InputWarning)

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
