"""Update rules. Each moves the weights, given the gradient of the whole negative log-likelihood.

The prior, N(0, 1 / precision) on every weight, is added here, so it reaches weights that no batch touches.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import count
from typing import NamedTuple

import torch
from torch import Tensor
from torch.optim.adam import adam
from torch.optim.adamw import adamw

from fewtrees.utils.settings import NonNegative, Positive, Settings, Share

# Tensors of weights, grouped by what their step size is multiplied by.
PacedWeights = Mapping[float, Sequence[Tensor]]


class _Clipping(Settings, frozen=True, kw_only=True):
    """The setting that every update rule shares."""

    # If not zero, the likelihood's gradient is scaled down to this norm.
    clip: NonNegative = 0.0


class _RuleSpec(_Clipping, frozen=True, tag_field="kind"):
    """An update rule as a recipe describes it. Its `build` makes the optimizer, given the prior's precision."""

    rate: Positive


class AdamSpec(_RuleSpec, frozen=True, tag="adam"):
    """Adam, or AdamW if `weight_decay` is set."""

    momentum: Share = 0.9
    decay: Share = 0.99
    # If not zero, this decoupled decay (AdamW) takes the prior's place.
    weight_decay: NonNegative = 0.0

    def build(self, weights: PacedWeights, precision: float) -> "Optimizer":
        return Adam(weights, self, precision)


class MomentumSpec(_RuleSpec, frozen=True, tag="momentum"):
    """Gradient descent with momentum."""

    momentum: Share = 0.9

    def build(self, weights: PacedWeights, precision: float) -> "Optimizer":
        return Momentum(weights, self, precision)


class SGLDSpec(_RuleSpec, frozen=True, tag="sgld"):
    """Stochastic gradient Langevin dynamics, which samples weights where other rules optimise them."""

    temperature: NonNegative = 1.0
    # Drawing a normal number for each weight takes longer than the rest of a step. A random slice of a table does not.
    noise_table: bool = False

    def build(self, weights: PacedWeights, precision: float) -> "Optimizer":
        return SGLD(weights, self, precision)


class PreconditionedSGLDSpec(SGLDSpec, frozen=True, tag="psgld"):
    """SGLD with RMSprop's step size for each weight."""

    # Alpha and lambda in Shareghi et al., section 3.2. Lambda bounds the noise where gradients vanish.
    decay: Share = 0.99
    damping: Positive = 1e-5
    # An adapting preconditioner biases the samples. It stops adapting after this many steps.
    freeze_after: Positive = 1e12

    def build(self, weights: PacedWeights, precision: float) -> "Optimizer":
        return PreconditionedSGLD(weights, self, precision)


RuleSpec = AdamSpec | MomentumSpec | SGLDSpec | PreconditionedSGLDSpec


def _from_table(theta: Tensor) -> Tensor:
    """Return standard normal noise in the shape of `theta`, as a random slice of a fixed table."""
    table = _normals(max(1 << 21, 1 << (2 * theta.numel()).bit_length()), theta.device)
    start = int(torch.randint(len(table) - theta.numel(), ()))
    return table[start : start + theta.numel()].view_as(theta)


@cache
def _normals(size: int, device: torch.device) -> Tensor:
    """Return a fixed table of normal numbers. Each stands with its negative, so that they sum to zero."""
    half = torch.randn(size // 2, generator=torch.Generator().manual_seed(0))
    return torch.cat([half, -half]).to(device)


class _Moving(NamedTuple):
    """A tensor of weights, its gradient, and what a rule remembers of it. Checkpoints store the state's keys."""

    theta: Tensor
    gradient: Tensor
    state: dict[str, Tensor]


class Optimizer(ABC):
    """An update rule at work on some weights. `states` are keyed by each tensor's place among all of them.

    It is no `torch.optim.Optimizer`, because making one imports torch's compiler, which takes as long as torch itself.
    """

    def __init__(self, weights: PacedWeights, spec: _RuleSpec, precision: float):
        numbers = count()
        self._groups = {pace: {next(numbers): theta for theta in group} for pace, group in weights.items()}
        self.spec = spec
        self.precision = precision
        self.states: dict[int, dict[str, Tensor]] = {}

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Move the weights that have gradients, which are used up."""
        for pace, group in self._groups.items():
            moving = [
                _Moving(theta, theta.grad, self.states.setdefault(number, {}))
                for number, theta in group.items()
                if theta.grad is not None
            ]
            if moving:
                self._move(moving, rate * pace)

    @abstractmethod
    def _move(self, moving: list[_Moving], rate: float) -> None:
        """Take one step of this size, in place."""


class Adam(Optimizer):
    """Adam (Kingma and Ba 2015), or AdamW (Loshchilov and Hutter 2019), by torch's fused kernels."""

    spec: AdamSpec

    def _move(self, moving: list[_Moving], rate: float) -> None:
        for theta, _, state in moving:
            if not state:
                state.update(step=theta.new_zeros(()), exp_avg=torch.zeros_like(theta))
                state.update(exp_avg_sq=torch.zeros_like(theta))
        update = adamw if self.spec.weight_decay else adam
        update(
            params=[part.theta for part in moving],
            grads=[part.gradient for part in moving],
            exp_avgs=[part.state["exp_avg"] for part in moving],
            exp_avg_sqs=[part.state["exp_avg_sq"] for part in moving],
            max_exp_avg_sqs=[],
            state_steps=[part.state["step"] for part in moving],
            lr=rate,
            beta1=self.spec.momentum,
            beta2=self.spec.decay,
            weight_decay=self.spec.weight_decay or self.precision,
            eps=1e-8,
            fused=True,
            amsgrad=False,
            maximize=False,
        )


class Momentum(Optimizer):
    """Gradient descent with momentum: v ← μ v + ∇L, and θ ← θ − η v."""

    spec: MomentumSpec

    def _move(self, moving: list[_Moving], rate: float) -> None:
        for theta, gradient, state in moving:
            if not state:
                state.update(momentum_buffer=torch.zeros_like(theta))
            velocity = state["momentum_buffer"].mul_(self.spec.momentum)
            velocity += gradient.add_(theta, alpha=self.precision)
            theta.sub_(velocity, alpha=rate)


class SGLD(Optimizer):
    """The Langevin sampler of Welling and Teh (2011), which samples p(θ | D)^(1/T).

    A step is θ ← θ − (η / 2) G ∇L + N(0, η T G), with G = I.
    """

    spec: SGLDSpec

    def _move(self, moving: list[_Moving], rate: float) -> None:
        noise_like = _from_table if self.spec.noise_table else torch.randn_like
        # One tensor at a time, so that it stays in the processor's cache through all its passes.
        for part in moving:
            part.gradient.add_(part.theta, alpha=self.precision)
            self._diffuse(part, noise_like(part.theta), rate / 2, math.sqrt(rate * self.spec.temperature))

    def _diffuse(self, part: _Moving, noise: Tensor, drift: float, spread: float) -> None:
        """Take one step, in place. `drift` is η / 2, and `spread` is √(η T)."""
        part.theta.sub_(part.gradient, alpha=drift).add_(noise, alpha=spread)


class PreconditionedSGLD(SGLD):
    """SGLD with the preconditioner G = 1 / (λ + √V), where V ← α V + (1 − α) ∇L² (Li et al. 2016)."""

    spec: PreconditionedSGLDSpec

    def _diffuse(self, part: _Moving, noise: Tensor, drift: float, spread: float) -> None:
        theta, gradient, state = part
        if not state:
            state.update(step=torch.zeros(()), square=torch.zeros_like(theta))
        steps = state["step"].item()
        if steps < self.spec.freeze_after:
            state["step"].fill_(steps + 1)
            # A plain mean at first: V must not start near zero, where the noise would be huge.
            news = max(1 - self.spec.decay, 1 / (steps + 1))
            state["square"].mul_(1 - news).addcmul_(gradient, gradient, value=news)
        inverse = state["square"].sqrt().add_(self.spec.damping)
        theta.addcdiv_(gradient, inverse, value=-drift)
        theta.addcdiv_(noise, inverse.sqrt_(), value=spread)
