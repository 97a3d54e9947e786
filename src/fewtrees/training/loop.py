"""The one training loop. It knows nothing of parsing, files or progress bars."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from fewtrees.networks.joint import Weights
from fewtrees.training.updates import RuleSpec

N = TypeVar("N", bound=nn.Module)
B = TypeVar("B")


class Loss(NamedTuple):
    total: Tensor
    items: int


@dataclass(frozen=True)
class Phase(Generic[B]):
    """A stretch of a chain under one update rule.

    `batches` deals one epoch. The phase falls into `cycles` equal parts; `rate_factor` maps the share
    of a cycle that has passed to a multiple of the rule's rate. With `draws`, each cycle ends in one.
    """

    name: str
    batches: Callable[[np.random.Generator], Sequence[B]]
    epochs: int
    rule: RuleSpec
    rate_factor: Callable[[float], float] = lambda _: 1.0
    cycles: int = 1
    draws: bool = True


class Step(NamedTuple):
    """What one update did. Between epochs, the chain's state is complete and may be saved."""

    loss: float
    items: int
    # The share of the chain's epochs that is done.
    progress: float
    ends_epoch: bool


class Chain(Generic[N, B]):
    """One network on its way through the phases. All chance comes from the seed and the epoch's number."""

    def __init__(
        self,
        network: N,
        objective: Callable[[N, B], Loss],
        phases: Sequence[Phase[B]],
        prior_precision: float,
        seed: Sequence[int],
    ):
        self.network = network
        self.objective = objective
        self.phases = phases
        self.prior_precision = prior_precision
        self.seed = seed
        self.epoch = 0
        self.draws: dict[str, list[Weights]] = {phase.name: [] for phase in phases}
        self.optimizer = self._new_optimizer()

    @property
    def epochs(self) -> int:
        return sum(phase.epochs for phase in self.phases)

    def run(self) -> Iterator[Step]:
        for parameter in self.network.parameters():
            parameter.grad = torch.zeros_like(parameter)
        while self.epoch < self.epochs:
            phase, done = self._position()
            random = np.random.default_rng([*self.seed, self.epoch])
            torch.manual_seed(int(random.integers(2**63)))
            self.network.train()
            batches = phase.batches(random)
            steps = phase.epochs * len(batches)
            for number, batch in enumerate(batches):
                step = done * len(batches) + number
                cycle, within = divmod(step * phase.cycles, steps)
                loss = self._update(batch, len(batches), phase.rule.rate * phase.rate_factor(within / steps))
                if phase.draws and (step + 1) * phase.cycles // steps > cycle:
                    weights = {name: value.cpu().clone() for name, value in self.network.state_dict().items()}
                    self.draws[phase.name].append(weights)
                progress = (self.epoch + (number + 1) / len(batches)) / self.epochs
                if ends_epoch := number == len(batches) - 1:
                    self._end_epoch(phase)
                yield Step(float(loss.total.detach()), loss.items, progress, ends_epoch)

    def restore(self, epoch: int) -> None:
        """Move to the start of this epoch, ready for saved weights and optimizer state to be loaded."""
        self.epoch = epoch
        self.optimizer = self._new_optimizer()

    def _update(self, batch: B, batch_count: int, rate: float) -> Loss:
        self.optimizer.zero_grad(set_to_none=False)
        loss = self.objective(self.network, batch)
        # One of an epoch's batches, times their number, estimates the whole data's loss without bias.
        (loss.total * batch_count).backward()
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        self.optimizer.step()
        return loss

    def _end_epoch(self, phase: Phase[B]) -> None:
        self.epoch += 1
        if self._position()[0].rule != phase.rule:
            self.optimizer = self._new_optimizer()

    def _new_optimizer(self) -> torch.optim.Optimizer:
        return self._position()[0].rule.build(self.network.parameters(), self.prior_precision)

    def _position(self) -> tuple[Phase[B], int]:
        """The current phase, and how many of its epochs are done."""
        done = self.epoch
        for phase in self.phases[:-1]:
            if done < phase.epochs:
                return phase, done
            done -= phase.epochs
        return self.phases[-1], done
