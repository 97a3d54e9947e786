"""The process that runs one chain: `python -m fewtrees.training.worker CHECKPOINT CHAIN DEVICE`.

It prints the share of its work that is done, so it stops by itself if its parent is killed.
"""

import math
import signal
import sys
import time
from pathlib import Path

import torch

from fewtrees.errors import InputError
from fewtrees.training.chains import REFUSED
from fewtrees.training.checkpoint import Checkpoint

_CHECKPOINT_SECONDS = 20


def run_chain(checkpoint: Checkpoint, number: int, device: torch.device) -> None:
    chain = checkpoint.job().chain(number, device)
    checkpoint.restore(number, chain)
    saved_at = -math.inf
    for step in chain.run():
        if not math.isfinite(step.loss):
            raise InputError("training diverged. Lower the recipe's rates or its sampler's temperature.")
        if step.ends_epoch and (chain.epoch == chain.epochs or time.monotonic() - saved_at > _CHECKPOINT_SECONDS):
            checkpoint.save(number, chain)
            saved_at = time.monotonic()
        print(step.progress, flush=True)


def main() -> None:
    # Ctrl-C reaches the parent too, which ends its chains.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # One thread, whatever the machine has, so that a seed always gives the same sums.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    folder, number, device = sys.argv[1:]
    try:
        run_chain(Checkpoint(Path(folder)), int(number), torch.device(device))
    except InputError as error:
        print(error, flush=True)
        sys.exit(REFUSED)


if __name__ == "__main__":
    main()
