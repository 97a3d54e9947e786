"""The one training loop. It knows nothing of parsing, files or progress bars."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from fewtrees.networks.joint import Weights
from fewtrees.training.optim.rates import Constant, Rate
from fewtrees.training.optim.updates import Optimizer, RuleSpec
from fewtrees.utils.settings import Settings

N = TypeVar("N", bound=nn.Module)
B = TypeVar("B")
N_contra = TypeVar("N_contra", bound=nn.Module, contravariant=True)
B_contra = TypeVar("B_contra", contravariant=True)

# Neighbouring steps hardly differ, so the running mean need not see them all.
_AVERAGE_EVERY = 4


class Loss(NamedTuple):
    """A loss that is summed over so many items, which are words in parsing."""

    total: Tensor
    items: int


class Objective(Protocol[N_contra, B_contra]):
    """What the loop needs of a task: its loss on a batch, and how to step on that loss."""

    @property
    def rule(self) -> RuleSpec | None:
        """The task's update rule, or None if it follows that of the phase."""

    def weight_at(self, epochs: float, /) -> float:
        """Return what the task's steps are multiplied by, after so many of the chain's epochs."""

    def __call__(self, network: N_contra, batch: B_contra, /) -> Loss: ...


class TaskBatch(NamedTuple, Generic[B]):
    """One update's data. Its parts pass through the network one by one, which bounds memory and padding."""

    task: str
    parts: Sequence[B]


# Deals one epoch's batches, given the epoch's number in the chain and its source of chance.
BatchSampler = Callable[[int, np.random.Generator], Sequence[TaskBatch[B]]]


class Phase(Settings, frozen=True):
    """A stretch of a chain under one update rule, on the data that `data` names.

    It falls into `draws` equal cycles, each ending in a sample. With `patience`, it ends after that many
    epochs without a new lowest dev loss, and goes back to the weights that had it. With `averaging`, it ends in a
    running mean of its weights, which remembers about that share of its steps.
    """

    name: str
    data: str
    epochs: int
    rule: RuleSpec
    prior_precision: float = 0.0
    rate: Rate = Constant()
    draws: int = 0
    patience: int | None = None
    averaging: float = 0.0


class Step(NamedTuple):
    """What one update did. Between epochs, the chain's state is complete and may be saved."""

    loss: float
    items: int
    # The share of the chain's epochs that is done.
    progress: float
    ends_epoch: bool


@dataclass(frozen=True)
class TrainingPlan(Generic[N, B]):
    """What a chain is to do: its tasks, the samplers that deal each epoch's batches, and its phases."""

    tasks: Mapping[str, Objective[N, B]]
    data: Mapping[str, BatchSampler[B]]
    phases: Sequence[Phase]
    dev_loss: Callable[[N], float] | None = None
    # Each is measured after every epoch, and steers nothing.
    logged: Mapping[str, Callable[[N], float]] = field(default_factory=dict)
    # What the step size is multiplied by, for the weights with these names.
    paces: Mapping[str, float] = field(default_factory=dict)

    @property
    def phase_ends(self) -> list[int]:
        """The number of epochs that are done at the end of each phase."""
        return list(accumulate(phase.epochs for phase in self.phases))


class Chain(Generic[N, B]):
    """One network on its way through a plan. All chance comes from the seed and the epoch's number."""

    def __init__(self, network: N, plan: TrainingPlan[N, B], seed: int):
        self.network = network
        self._parameters = list(network.named_parameters())
        self.plan = plan
        self.seed = seed
        self.epoch = 0
        self.draws: dict[str, list[Weights]] = {}
        # For phases with patience: the dev loss after each epoch, and the weights at the lowest.
        self.dev_losses: dict[str, list[float]] = {}
        self.best: Weights = {}
        self.logs: dict[str, list[float]] = {}
        self.mean: Weights = {}
        # Where the prior is centred, if not on zero.
        self.centre: Weights = {}
        self.optimizers: dict[str, Optimizer] = {}

    def run(self) -> Iterator[Step]:
        """Train from the present epoch to the end of the plan, and yield after each update."""
        ends = self.plan.phase_ends
        for phase, end in zip(self.plan.phases, ends, strict=True):
            while self.epoch < end:
                random = np.random.default_rng([self.seed, self.epoch])
                torch.manual_seed(int(random.integers(2**63)))
                task_batches = self.plan.data[phase.data](self.epoch, random)
                epochs_done = phase.epochs - (end - self.epoch)
                for done, loss in enumerate(self._train_epoch(phase, task_batches, epochs_done), 1):
                    progress = (self.epoch + done / len(task_batches)) / ends[-1]
                    if done == len(task_batches):
                        self._end_epoch(phase, end)
                    yield Step(float(loss.total), loss.items, progress, done == len(task_batches))

    def optimizer(self, task: str) -> Optimizer:
        """Return a task's optimizer. Each task has a separate one, which is made anew for each phase."""
        if task not in self.optimizers:
            plan = self.plan
            phase = next(phase for phase, end in zip(plan.phases, plan.phase_ends, strict=True) if self.epoch < end)
            task_rule = plan.tasks[task].rule
            precision = 0.0 if task_rule else phase.prior_precision
            by_pace: dict[float, list[Tensor]] = {}
            for name, weights in self._parameters:
                by_pace.setdefault(plan.paces.get(name, 1.0), []).append(weights)
            self.optimizers[task] = (task_rule or phase.rule).build(by_pace, precision)
        return self.optimizers[task]

    def _train_epoch(self, phase: Phase, task_batches: Sequence[TaskBatch[B]], epochs_done: int) -> Iterator[Loss]:
        """Update on each batch and yield its loss, drawing a sample wherever a cycle ends."""
        self.network.train()
        counts = Counter(task_batch.task for task_batch in task_batches)
        cycles = max(phase.draws, 1)
        steps = phase.epochs * len(task_batches)
        for step, task_batch in enumerate(task_batches, epochs_done * len(task_batches)):
            cycle, within = divmod(step * cycles, steps)
            task = self.plan.tasks[task_batch.task]
            rate = task.rule.rate if task.rule else phase.rule.rate * phase.rate(within / steps, step // len(counts))
            weight = task.weight_at(self.epoch + step / len(task_batches) - epochs_done)
            loss = self._update(task_batch, counts[task_batch.task], rate * weight, (task.rule or phase.rule).clip)
            if phase.averaging and (step + 1) % _AVERAGE_EVERY == 0:
                self._average(min(_AVERAGE_EVERY / (phase.averaging * (step + 1)), 1.0))
            if phase.draws and (step + 1) * cycles // steps > cycle:
                # A model stores its samples in 16 bits.
                self.draws.setdefault(phase.name, []).append(self._weights(torch.half))
            yield loss

    def _update(self, task_batch: TaskBatch[B], batch_count: int, rate: float, clip: float) -> Loss:
        """Take one step on a batch, which is one of `batch_count` that its task has in this epoch."""
        for _, weights in self._parameters:
            weights.grad = None
        losses = []
        for part in task_batch.parts:
            losses.append(self.plan.tasks[task_batch.task](self.network, part))
            if losses[-1].total.requires_grad:
                # One of a task's batches, times their number, estimates its whole loss without bias.
                (losses[-1].total * batch_count).backward()
        if clip:
            nn.utils.clip_grad_norm_(self.network.parameters(), clip)
        with self._from_centre():
            self.optimizer(task_batch.task).step(rate)
        return Loss(torch.stack([loss.total.detach() for loss in losses]).sum(), sum(loss.items for loss in losses))

    @contextmanager
    def _from_centre(self) -> Iterator[None]:
        """Measure the weights from the prior's centre within this block, because every rule pulls them towards zero."""
        moving = [
            (parameter.data, self.centre[name])
            for name, parameter in self._parameters
            if self.centre and parameter.grad is not None
        ]
        for weights, centre in moving:
            weights -= centre
        yield
        for weights, centre in moving:
            weights += centre

    def _average(self, share: float) -> None:
        """Move the running mean this share of the way to the present weights."""
        weights = self._weights(torch.float)
        self.mean = {name: self.mean.get(name, value).lerp_(value, share) for name, value in weights.items()}

    def _end_epoch(self, phase: Phase, end: int) -> None:
        """Log the measures, stop the phase early if its patience has run out, and tidy up if it has ended."""
        self.epoch += 1
        with torch.no_grad():
            for name, measure in self.plan.logged.items():
                self.logs.setdefault(name, []).append(measure(self.network.eval()))
        if phase.patience is not None and self.plan.dev_loss:
            losses = self.dev_losses.setdefault(phase.name, [])
            with torch.no_grad():
                losses.append(self.plan.dev_loss(self.network.eval()))
            if not self.best or losses[-1] < min(losses[:-1], default=math.inf):
                self.best = self._weights(torch.float)
            if self.epoch == end or len(losses) - 1 - np.argmin(losses) >= phase.patience:
                self.network.load_state_dict(self.best)
                self.best = {}
                self.epoch = end
        if self.epoch == end and self.mean:
            self.network.load_state_dict(self.mean)
            self.mean = {}
        if self.epoch == end:
            self.optimizers.clear()

    def _weights(self, precision: torch.dtype) -> Weights:
        """Return a copy of the network's weights on the CPU."""
        return {name: value.to("cpu", precision, copy=True) for name, value in self.network.state_dict().items()}
