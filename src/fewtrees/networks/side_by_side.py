"""Running two modules at once, forwards and backwards: the two directions of a BiLSTM, when a chain has two cores.

The BiLSTMs take half of an epoch, so this saves up to a quarter of a training. Plain torch cannot do it: autograd
walks a graph on one thread, and giving torch more threads splits each product, so that a seed's sums would depend on
the machine. Here each module stays on one thread, and its sums do not change.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar, cast

import torch
from torch import Tensor

T = TypeVar("T")
Part = Callable[[Tensor], Tensor]

_second_thread = ContextVar[Executor | None]("second_thread", default=None)


@contextmanager
def second_thread(prepare: Callable[[], object]) -> Iterator[None]:
    """Give `side_by_side` a second thread within this block. The thread first calls `prepare`."""
    with ThreadPoolExecutor(1, initializer=prepare) as thread:
        token = _second_thread.set(thread)
        try:
            yield
        finally:
            _second_thread.reset(token)


def side_by_side(first: Part, second: Part, states: Tensor) -> tuple[Tensor, Tensor]:
    """Return `first(states)` and `second(states)`. The two must share no weights, and draw no random numbers."""
    thread = _second_thread.get()
    if thread and states.requires_grad:
        return cast(tuple[Tensor, Tensor], cast(Any, _SideBySide).apply(thread, (first, second), states))
    return first(states), second(states)


def _both(thread: Executor, work: Callable[[int], T]) -> tuple[T, T]:
    """Return `work(0)` from this thread and `work(1)` from the other."""
    second = thread.submit(copy_context().run, work, 1)
    return work(0), second.result()


class _SideBySide(torch.autograd.Function):
    """One node of autograd's graph that holds a separate graph for each part, so that two threads can walk them."""

    @staticmethod
    def forward(context: Any, thread: Executor, parts: tuple[Part, Part], states: Tensor) -> tuple[Tensor, ...]:
        context.thread = thread
        context.inputs = [states.detach().requires_grad_() for _ in parts]
        context.outputs = _both(thread, torch.enable_grad()(lambda which: parts[which](context.inputs[which])))
        return tuple(output.detach() for output in context.outputs)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, None, Tensor]:
        _both(context.thread, lambda which: context.outputs[which].backward(gradients[which]))
        return None, None, context.inputs[0].grad + context.inputs[1].grad
