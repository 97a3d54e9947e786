"""Array types, and the compiler that the tree algorithms share."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Flags = NDArray[np.bool_]
Ints = NDArray[np.int64]

_Function = TypeVar("_Function", bound=Callable[..., object])


def compiled(function: _Function) -> _Function:
    """Compile a function with numba when it is first called, and keep the machine code for later runs."""
    import numba

    # numba renews a cached function only when its own file changes, so the name says what it took from others.
    if imported := _imported_code(function):
        function.__qualname__ += f"_{zlib.crc32(imported):08x}"
    # Reordered sums and unchecked divisions are what allow the inner loops to be vectorised.
    dispatcher = numba.njit(nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")(function)
    # With no writable folder for a cache, each run compiles what it uses.
    with suppress(RuntimeError):
        dispatcher.enable_caching()
    return cast(_Function, dispatcher)


def _imported_code(function: Callable[..., object]) -> bytes:
    """Return the names and source of the compiled functions that this one's module imports."""
    from numba.extending import is_jitted

    functions = [value.py_func for value in function.__globals__.values() if is_jitted(value)]
    others = (other for other in functions if other.__module__ != function.__module__)
    return b"".join(other.__qualname__.encode() + Path(other.__code__.co_filename).read_bytes() for other in others)
