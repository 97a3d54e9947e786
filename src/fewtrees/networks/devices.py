"""Where networks run, and on how many threads. The CPU alone needs no torch."""

from collections.abc import Iterator
from contextlib import contextmanager

from fewtrees.errors import InputError


def resolve_device(name: str) -> str:
    """Return the torch device that --device names, or refuse one that this machine does not have."""
    if name not in ("cpu", "cuda", "mps", "auto"):
        raise InputError(f"unknown device '{name}'. Use cpu, cuda, mps or auto.")
    if name == "cpu":
        return "cpu"
    import torch

    if name == "mps":
        if not torch.backends.mps.is_available():
            raise InputError("PyTorch finds no Apple GPU here. Use --device cpu.")
        return "mps"
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("PyTorch finds no CUDA GPU here. Use --device cpu, or install a CUDA build of torch.")
    return "cuda" if torch.cuda.is_available() else "cpu"


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep torch on one thread within this block. Its sums depend on the number of threads, and a model must not."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
