"""How many threads a process computes on."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from fewtrees.utils.workers import available_cores

T = TypeVar("T")
R = TypeVar("R")

# torch reads this too, when it is imported.
_VARIABLE = "OMP_NUM_THREADS"


def use_threads(count: int | None) -> None:
    """Limit this process to so many threads. With None, the limit stays as it is."""
    if count:
        os.environ[_VARIABLE] = str(count)
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(count)


def in_threads(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Map a function that releases the interpreter's lock over the items, in threads.

    No thread outlives the call, so the process may be forked afterwards.
    """
    wanted = os.environ.get(_VARIABLE, "")
    allowed = int(wanted) if wanted.isdecimal() else available_cores()
    count = min(allowed, len(items))
    if count < 2:
        return list(map(function, items))
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(function, items))


def one_blas_thread() -> AbstractContextManager[object]:
    """Keep numpy on one thread during a block. More gain little here, and make sums depend on the machine."""
    limit: AbstractContextManager[object] = _blas().limit(limits=1)
    return limit


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
