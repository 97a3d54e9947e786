"""Where networks run, and on how many threads."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from fewtrees.errors import InputError


def resolve_device(name: str) -> torch.device:
    if name not in ("cpu", "cuda", "mps", "auto"):
        raise InputError(f"unknown device '{name}'. Use cpu, cuda, mps or auto.")
    if name == "mps":
        if not torch.backends.mps.is_available():
            raise InputError("PyTorch finds no Apple GPU here. Use --device cpu.")
        return torch.device(name)
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("PyTorch finds no CUDA GPU here. Use --device cpu, or install a CUDA build of torch.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums depend on the number of threads, and the model must not."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
