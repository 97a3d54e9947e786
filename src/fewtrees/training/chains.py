"""Running chains side by side, in worker processes."""

from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from functools import partial
from pathlib import Path

import torch

from fewtrees.errors import InputError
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

    with ProcessPool(min(at_once, len(chains))) as pool:
        futures = [
            pool.submit_reporting(partial(_run_in_worker, folder, number, device, cache), partial(advance, index))
            for index, (folder, number) in enumerate(chains)
        ]
        try:
            for future in finished(futures):
                future.result()
        except BrokenExecutor as error:
            raise InputError(f"a chain was lost ({error}), perhaps for lack of memory. Go on with --resume.") from None


def _run_in_worker(folder: Path, number: int, device: str, cache: Path | None, report: Report) -> None:
    # One thread, whatever the machine has, so that a seed always gives the same sums.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    run_chain(Checkpoint(folder), number, device, cache, report)
    report(1.0)
