"""Running two modules at once, forwards and backwards. Each stays on one thread, so its sums are what they were."""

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
    """Within it, `side_by_side` has another thread, which first calls `prepare`."""
    with ThreadPoolExecutor(1, initializer=prepare) as thread:
        token = _second_thread.set(thread)
        try:
            yield
        finally:
            _second_thread.reset(token)


def side_by_side(first: Part, second: Part, states: Tensor) -> tuple[Tensor, Tensor]:
    """What each makes of `states`. They must share no weights, and draw no random numbers."""
    if (thread := _second_thread.get()) and states.requires_grad:
        return cast(tuple[Tensor, Tensor], cast(Any, _SideBySide).apply(thread, (first, second), states))
    return first(states), second(states)


def _both(thread: Executor, work: Callable[[int], T]) -> tuple[T, T]:
    second = thread.submit(copy_context().run, work, 1)
    return work(0), second.result()


class _SideBySide(torch.autograd.Function):
    """autograd walks a graph on one thread, so each part gets a graph of its own."""

    @staticmethod
    def forward(context: Any, thread: Executor, parts: tuple[Part, Part], states: Tensor) -> tuple[Tensor, ...]:
        context.thread, context.inputs = thread, [states.detach().requires_grad_() for _ in parts]
        context.outputs = _both(thread, torch.enable_grad()(lambda which: parts[which](context.inputs[which])))
        return tuple(output.detach() for output in context.outputs)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, None, Tensor]:
        _both(context.thread, lambda which: context.outputs[which].backward(gradients[which]))
        return None, None, context.inputs[0].grad + context.inputs[1].grad
