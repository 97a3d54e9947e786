"""Running one chain, from its checkpoint to its end.

A cache keeps chains at the ends of their phases, so that trainings that begin alike do that work once.
"""

import math
import shutil
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import filelock

from fewtrees.errors import InputError
from fewtrees.training.build_chain import build_chain
from fewtrees.training.chain_state import SavedChain, save_chain
from fewtrees.training.checkpoint import Checkpoint
from fewtrees.training.loop import Chain
from fewtrees.training.transfer.encoder_states import read_states
from fewtrees.utils.files import atomic_writer
from fewtrees.utils.processes import Report

_CHECKPOINT_SECONDS = 20
# For each word. A chain that has run away can stay finite to its end, and would be saved as a model.
_RUNAWAY_LOSS = 1e8


def run_chain(
    checkpoint: Checkpoint, number: int, device: str, cache: Path | None, report: Report = lambda _: None
) -> None:
    job, path = checkpoint.job(), checkpoint.chain_path(number)
    chain = build_chain(read_states(job, checkpoint), number, device)
    if path.exists():
        SavedChain(path).restore(chain)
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
            _run_until(end, chain, path, report)
            if shared:
                _copy(path, shared)


def _run_until(end: int, chain: Chain[Any, Any], path: Path, report: Report) -> None:
    saved_at = time.monotonic() if chain.epoch else -math.inf
    for step in chain.run():
        if not abs(step.loss) <= _RUNAWAY_LOSS * step.items:
            raise InputError("training diverged. Lower the recipe's rates or its sampler's temperature.")
        if step.ends_epoch and (chain.epoch == end or time.monotonic() - saved_at > _CHECKPOINT_SECONDS):
            save_chain(chain, path)
            saved_at = time.monotonic()
        report(step.progress)
        if chain.epoch == end:
            return


def _copy(source: Path, target: Path) -> None:
    with source.open("rb") as content, atomic_writer(target) as stream:
        shutil.copyfileobj(content, stream)
