"""Regimes: how weights are found, and which are kept.

Each has `phases`, which lays out a chain for so many epochs and training words, and `choose`, which picks the model's
samples from those that a chain drew.
"""

from typing import ClassVar, Literal, TypeVar

import msgspec

from fewtrees.networks.joint import Weights
from fewtrees.training.loop import Phase
from fewtrees.training.optim.early_stopping import EarlyStoppingMetric
from fewtrees.training.optim.rates import Cycle, Decay, Stepwise, WarmUp
from fewtrees.training.optim.updates import RuleSpec
from fewtrees.utils.settings import Count, NonNegative, Settings, Share

T = TypeVar("T")

BURN_IN, TRIAL, FINAL = "burn-in", "trial", "final"
ALL_TREES, WITHOUT_HELD_OUT = "all trees", "without held-out"


class _Regime(Settings, frozen=True, tag_field="kind"):
    """The settings that every regime has."""

    chains: Count
    prior_precision: NonNegative


class Cyclical(_Regime, frozen=True, tag="cyclical"):
    """Each chain burns in, and then draws `samples`: one at the end of each cycle of its step size."""

    # Trial samples are drawn without the held-out trees, which then join the rest.
    rejoins_held_out: ClassVar[bool] = True

    samples: Count
    burn_in_share: Share
    burn_in: RuleSpec
    sampler: RuleSpec
    # The step size at the end of a cycle, as a share of that at its start.
    final_step: NonNegative

    def phases(self, epochs: int, words: int, holds_out: bool) -> list[Phase]:
        stages = {TRIAL: WITHOUT_HELD_OUT, FINAL: ALL_TREES} if holds_out else {FINAL: ALL_TREES}
        each = max(round(epochs * (1 - self.burn_in_share) / len(stages)), 1)
        length = max(epochs - each * len(stages), 0)
        prior = self.prior_precision
        cycle = Cycle(self.final_step)
        return [
            Phase(BURN_IN, WITHOUT_HELD_OUT, length, self.burn_in, prior, WarmUp()),
            *(Phase(name, data, each, self.sampler, prior, cycle, self.samples) for name, data in stages.items()),
        ]

    def choose(self, draws: list[Weights]) -> list[Weights]:
        return draws


class Sampling(Settings, frozen=True):
    """How a chain goes on by sampling after it has stopped early."""

    rule: RuleSpec
    # The prior while sampling. The regime's `prior_precision` is for the burn-in.
    prior_precision: NonNegative
    decay: Decay
    # Divide the rule's rate by the number of training words, which makes it a rate on the mean gradient.
    rate_per_word: bool
    # The epochs of sampling, as a share of those allowed for the burn-in.
    share: NonNegative
    # M, the number of evenly spaced draws, and which K of them are kept (Shareghi et al., section 5.4).
    draws: Count
    keep: Literal["thinned", "last", "all"]
    samples: Count


class EarlyStopping(_Regime, frozen=True, tag="early-stopping"):
    """Optimise until the dev loss stops falling. Keep those weights, or go on from them by sampling."""

    rejoins_held_out: ClassVar[bool] = False

    patience: Count
    watch: EarlyStoppingMetric
    # Without one, sampling starts from scratch, and itself stops early.
    burn_in: RuleSpec | None = None
    sampling: Sampling | None = None

    def __post_init__(self) -> None:
        if not (self.burn_in or self.sampling):
            raise ValueError("a regime needs burn_in, sampling or both")

    def phases(self, epochs: int, words: int, holds_out: bool) -> list[Phase]:
        phases = []
        data = WITHOUT_HELD_OUT
        if self.burn_in:
            phases.append(Phase(BURN_IN, data, epochs, self.burn_in, self.prior_precision, patience=self.patience))
        sampling = self.sampling
        if sampling:
            rule = _per_word(sampling.rule, words) if sampling.rate_per_word else sampling.rule
            length = max(round(epochs * sampling.share), 1) if self.burn_in else epochs
            patience = None if self.burn_in else self.patience
            prior = sampling.prior_precision
            phases.append(Phase(FINAL, data, length, rule, prior, sampling.decay, sampling.draws, patience))
        return phases

    def choose(self, draws: list[Weights]) -> list[Weights]:
        if not self.sampling or self.sampling.keep == "all":
            return draws
        count = self.sampling.samples
        interval = max(len(draws) // count, 1) if self.sampling.keep == "thinned" else 1
        return draws[::-interval][:count][::-1]


class Averaged(_Regime, frozen=True, tag="averaged"):
    """Optimise for all the epochs, and keep a running mean of the weights."""

    rejoins_held_out: ClassVar[bool] = False

    rule: RuleSpec
    decay: Stepwise
    # The mean remembers about this share of the steps. With 0, the last weights are kept.
    memory: Share
    rate_per_word: bool = False

    def phases(self, epochs: int, words: int, holds_out: bool) -> list[Phase]:
        rule = _per_word(self.rule, words) if self.rate_per_word else self.rule
        return [Phase(FINAL, WITHOUT_HELD_OUT, epochs, rule, self.prior_precision, self.decay, averaging=self.memory)]

    def choose(self, draws: list[Weights]) -> list[Weights]:
        return draws


Regime = Cyclical | EarlyStopping | Averaged


def _per_word(rule: RuleSpec, words: int) -> RuleSpec:
    """Return the rule with its rate divided among the training words, which makes it a rate on the mean gradient."""
    return msgspec.structs.replace(rule, rate=rule.rate / words)


def interleave(chains: list[list[T]]) -> list[T]:
    """Merge the chains' samples into one list, in which the chains take turns and their latest samples come first."""
    depth = max(map(len, chains))
    return [chain[-back] for back in range(1, depth + 1) for chain in chains if back <= len(chain)]
