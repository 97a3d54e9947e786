"""A regime: how weights are found, and which of them are kept."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import torch

from fewtrees.networks.joint import Weights
from fewtrees.settings import Count, NonNegative, Settings, Share
from fewtrees.training.loop import Phase
from fewtrees.training.updates import RuleSpec

B = TypeVar("B")
Dealer = Callable[[np.random.Generator], Sequence[B]]

TRIAL, FINAL = "trial", "final"
_WARM_UP = 0.03


class Regime(Settings, frozen=True):
    """Each chain burns in, and then draws `samples`: one at the end of each cycle of its step size."""

    chains: Count
    samples: Count
    prior_precision: NonNegative
    burn_in_share: Share
    burn_in: RuleSpec
    sampler: RuleSpec
    # The step size at the end of a cycle, as a share of that at its start (Zhang et al. 2020).
    final_step: NonNegative

    def phases(self, epochs: int, everything: Dealer[B], without_held_out: Dealer[B] | None) -> list[Phase[B]]:
        """Where sentences are held out, trial samples are drawn without them, and then they join the rest."""

        def warm_up(progress: float) -> float:
            return min(1.0, 0.05 + progress / _WARM_UP)

        def cycle(progress: float) -> float:
            return 1 + (self.final_step - 1) * progress

        stages = {TRIAL: without_held_out, FINAL: everything} if without_held_out else {FINAL: everything}
        stage_epochs = max(round(epochs * (1 - self.burn_in_share) / len(stages)), 1)
        burn_in_epochs = max(epochs - stage_epochs * len(stages), 0)
        burn_in = Phase("burn-in", without_held_out or everything, burn_in_epochs, self.burn_in, warm_up, draws=False)
        return [burn_in] + [
            Phase(name, dealer, stage_epochs, self.sampler, cycle, self.samples) for name, dealer in stages.items()
        ]


def interleave(chains: list[list[Weights]]) -> list[Weights]:
    """The chains take turns, latest samples first."""
    depth = max(map(len, chains))
    return [chain[-back] for back in range(1, depth + 1) for chain in chains if back <= len(chain)]


def average(samples: list[Weights]) -> Weights:
    """Only one chain's samples can be averaged: different chains give their units different jobs."""
    return {name: torch.stack([sample[name] for sample in samples]).mean(0) for name in samples[0]}
