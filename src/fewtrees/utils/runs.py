"""Cutting a stream into runs of a bounded size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

_Item = TypeVar("_Item")


def runs_of(items: Iterable[_Item], size: int, size_of: Callable[[_Item], int]) -> Iterator[list[_Item]]:
    """Yield successive runs of the items, each ending with the one that brings it up to `size`."""
    run: list[_Item] = []
    total = 0
    for item in items:
        run.append(item)
        total += size_of(item)
        if total >= size:
            yield run
            run = []
            total = 0
    if run:
        yield run
