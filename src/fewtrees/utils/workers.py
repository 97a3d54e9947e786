"""Other processes to give work to: on this machine, or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from fewtrees.errors import InputError, require_extra, warn
from fewtrees.utils.processes import ProcessPool

T = TypeVar("T")
R = TypeVar("R")

_CONNECT_SECONDS = 10
_WAKE_SECONDS = 0.2


@dataclass(frozen=True)
class Workers:
    """Processes that take tasks, on this machine or on a cluster.

    `count` says how many there are now. `losses` are what a task raises when its workers or its cluster die.
    """

    executor: Executor
    count: Callable[[], int]
    losses: tuple[type[BaseException], ...]

    def in_order(self, function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
        """Yield the tasks' results in order. Only a few are under way at once, so memory stays flat."""
        pending: deque[Future[R]] = deque()
        try:
            for task in tasks:
                pending.append(self.executor.submit(function, task))
                while len(pending) > 2 * max(self.count(), 1):
                    yield next(finished([pending.popleft()])).result()
            while pending:
                yield next(finished([pending.popleft()])).result()
        except self.losses as error:
            cause = f"the workers were lost ({type(error).__name__}), perhaps for lack of memory"
            raise InputError(f"{cause}. Check them, and run the command again.") from None


@contextmanager
def open_workers(count: int, scheduler: str | None, module: str | None = None) -> Iterator[Workers]:
    """Start `count` local workers, or connect to a scheduler's.

    Local workers import `module` at once, while the caller gets their tasks ready.
    """
    if scheduler:
        with _cluster(scheduler) as workers:
            yield workers
    else:
        with ProcessPool(count, *filter(None, [module])) as pool:
            yield Workers(pool, lambda: count, (BrokenExecutor,))


def finished(futures: Iterable[Future[R]]) -> Iterator[Future[R]]:
    """Yield futures as they finish. It wakes often, because on Windows Ctrl-C cannot break into a wait."""
    pending = set(futures)
    while pending:
        done, pending = wait(pending, _WAKE_SECONDS, FIRST_COMPLETED)
        yield from done


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    """Connect to a Dask cluster, which itself gives a dead worker's tasks to another."""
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
