"""Running chains side by side in worker processes, each from its checkpoint to its end.

A cache keeps chains at the ends of their phases, so that trainings that begin alike do that work once.
"""

import math
import shutil
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import filelock
import torch

from fewtrees.errors import InputError
from fewtrees.networks.side_by_side import second_thread
from fewtrees.training.build_chain import build_chain
from fewtrees.training.chain_state import SavedChain, save_chain
from fewtrees.training.checkpoint import Checkpoint
from fewtrees.training.loop import Chain
from fewtrees.training.transfer.encoder_states import read_states
from fewtrees.utils.files import atomic_writer
from fewtrees.utils.processes import ProcessPool, Report
from fewtrees.utils.workers import finished

_CHECKPOINT_SECONDS = 20
# The most loss that a word may have. A chain that has run away can stay finite, and would be saved as a model.
_RUNAWAY_LOSS = 1e8


def run_chains(
    chains: Sequence[tuple[Path, int]], at_once: int, device: str, report: Report, cache: Path | None
) -> None:
    """Run these chains, `at_once` at a time. Each is given as a checkpoint's folder and its number there.

    `report` is told the share of all the work that is done. If one chain fails, all stop.
    """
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


def run_chain(
    checkpoint: Checkpoint, number: int, device: str, cache: Path | None, report: Report = lambda _: None
) -> None:
    """Run one of a checkpoint's chains to its end in this process, going on from wherever it was last saved."""
    job = checkpoint.job()
    path = checkpoint.chain_path(number)
    chain = build_chain(read_states(job, checkpoint), number, device)
    saved_at = -math.inf
    if path.exists():
        SavedChain(path).restore(chain)
        saved_at = time.monotonic()
    for phases, end in enumerate(chain.plan.phase_ends, 1):
        if chain.epoch >= end:
            continue
        shared = cache and cache / f"{job.fingerprint(number, phases)}.safetensors"
        with filelock.FileLock(shared.with_suffix(".lock")) if shared else nullcontext():
            if shared and shared.exists():
                chain.optimizers.clear()
                SavedChain(shared).restore(chain)
                _copy(shared, path)
                continue
            for epoch in _epochs_until(end, chain, report):
                is_needed = epoch == chain.plan.phase_ends[-1] or (shared and epoch == end)
                if is_needed or time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
                    save_chain(chain, path)
                    saved_at = time.monotonic()
            if shared:
                _copy(path, shared)


def _epochs_until(end: int, chain: Chain[Any, Any], report: Report) -> Iterator[int]:
    """Train until the chain has done `end` epochs. After each, when it can be saved, yield the number done."""
    for step in chain.run():
        if not abs(step.loss) <= _RUNAWAY_LOSS * step.items:
            raise InputError("training diverged. Lower the recipe's rates or its sampler's temperature.")
        if step.ends_epoch:
            yield chain.epoch
        report(step.progress)
        if chain.epoch == end:
            return


def _copy(source: Path, target: Path) -> None:
    with source.open("rb") as content, atomic_writer(target) as stream:
        shutil.copyfileobj(content, stream)
