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
    if count:
        os.environ[_VARIABLE] = str(count)
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(count)


def in_threads(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """For work that releases the interpreter's lock. No thread outlives the call, so the process may be forked."""
    wanted = os.environ.get(_VARIABLE, "")
    if (count := min(int(wanted) if wanted.isdecimal() else available_cores(), len(items))) < 2:
        return list(map(function, items))
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(function, items))


def one_blas_thread() -> AbstractContextManager[object]:
    """numpy's own threads gain little on small products, and would make the sums depend on the machine."""
    limit: AbstractContextManager[object] = _blas().limit(limits=1)
    return limit


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
