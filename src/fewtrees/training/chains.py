"""Running chains side by side, in worker processes."""

from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import torch

from fewtrees.errors import InputError
from fewtrees.networks.side_by_side import second_thread
from fewtrees.training.checkpoint import Checkpoint
from fewtrees.training.worker import run_chain
from fewtrees.utils.processes import ProcessPool, Report
from fewtrees.utils.workers import finished


def run_chains(
    chains: Sequence[tuple[Path, int]], at_once: int, device: str, report: Report, cache: Path | None
) -> None:
    """Each chain is a checkpoint and a number. `report` is told the share that is done. If one fails, all stop."""
    progress = [0.0] * len(chains)

    def advance(index: int, share: float) -> None:
        progress[index] = share
        report(sum(progress) / len(chains))

    run = partial(_run_in_worker, device, cache, device == "cpu" and at_once >= 2 * len(chains))
    with ProcessPool(min(at_once, len(chains))) as pool:
        futures = [
            pool.submit_reporting(partial(run, folder, number), partial(advance, index))
            for index, (folder, number) in enumerate(chains)
        ]
        try:
            for future in finished(futures):
                future.result()
        except BrokenExecutor as error:
            raise InputError(f"a chain was lost ({error}), perhaps for lack of memory. Go on with --resume.") from None


def _run_in_worker(
    device: str, cache: Path | None, has_two_cores: bool, folder: Path, number: int, report: Report
) -> None:
    _prepare_thread()
    with second_thread(_prepare_thread) if has_two_cores else nullcontext():
        run_chain(Checkpoint(folder), number, device, cache, report)
    report(1.0)


def _prepare_thread() -> None:
    # No product is split among threads, whatever the machine has, so that a seed always gives the same sums.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
