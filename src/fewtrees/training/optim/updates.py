"""Update rules. Each moves the weights, given the gradient of the whole negative log-likelihood.

The prior, N(0, 1 / precision) on every weight, is added here, so it reaches weights that no batch touches.
"""

import math
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim.optimizer import ParamsT

from fewtrees.utils.arrays import Singles, compiled
from fewtrees.utils.settings import NonNegative, Positive, Settings, Share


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

    def build(self, weights: ParamsT, precision: float) -> torch.optim.Optimizer:
        betas = self.momentum, self.decay
        if self.weight_decay:
            return torch.optim.AdamW(weights, self.rate, betas, weight_decay=self.weight_decay, fused=True)
        return torch.optim.Adam(weights, self.rate, betas, weight_decay=precision, fused=True)


class MomentumSpec(_RuleSpec, frozen=True, tag="momentum"):
    """Gradient descent with momentum."""

    momentum: Share = 0.9

    def build(self, weights: ParamsT, precision: float) -> torch.optim.Optimizer:
        return torch.optim.SGD(weights, self.rate, self.momentum, weight_decay=precision)


class SGLDSpec(_RuleSpec, frozen=True, tag="sgld"):
    """Stochastic gradient Langevin dynamics, which samples weights where other rules optimise them."""

    temperature: NonNegative = 1.0
    # Drawing a normal number for each weight takes longer than the rest of a step. A random slice of a table does not.
    noise_table: bool = False

    def build(self, weights: ParamsT, precision: float) -> torch.optim.Optimizer:
        return SGLD(weights, self, precision)


class PreconditionedSGLDSpec(SGLDSpec, frozen=True, tag="psgld"):
    """SGLD with RMSprop's step size for each weight."""

    # Alpha and lambda in Shareghi et al., section 3.2. Lambda bounds the noise where gradients vanish.
    decay: Share = 0.99
    damping: Positive = 1e-5
    # An adapting preconditioner biases the samples. It stops adapting after this many steps.
    freeze_after: Positive = 1e12

    def build(self, weights: ParamsT, precision: float) -> torch.optim.Optimizer:
        return PreconditionedSGLD(weights, self, precision)


RuleSpec = AdamSpec | MomentumSpec | SGLDSpec | PreconditionedSGLDSpec


def _from_table(theta: Tensor) -> Tensor:
    """Return standard normal noise in the shape of `theta`, as a random slice of a fixed table."""
    table = _normals(max(1 << 21, 1 << (2 * theta.numel()).bit_length()), theta.device)
    start = int(torch.randint(len(table) - theta.numel(), ()))
    return table[start : start + theta.numel()].view_as(theta)


@cache
def _normals(count: int, device: torch.device) -> Tensor:
    """Return a fixed table of normal numbers. Each stands with its negative, so that they sum to zero."""
    half = torch.randn(count // 2, generator=torch.Generator().manual_seed(0))
    return torch.cat([half, -half]).to(device)


class SGLD(torch.optim.Optimizer):
    """The Langevin sampler of Welling and Teh (2011), which samples p(θ | D)^(1/T).

    A step is θ ← θ − (η / 2) G ∇L + N(0, η T G), with G = I.
    """

    def __init__(self, weights: ParamsT, spec: SGLDSpec, precision: float):
        super().__init__(weights, {"lr": spec.rate})
        self.temperature = spec.temperature
        self.precision = precision
        self._noise_like = _from_table if spec.noise_table else torch.randn_like

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for theta in (theta for theta in group["params"] if theta.grad is not None):
                noise = self._noise_like(theta) if self.temperature else torch.zeros_like(theta)
                self._move(theta, theta.grad, noise, group["lr"] / 2, math.sqrt(group["lr"] * self.temperature))

    def _move(self, theta: Tensor, gradient: Tensor, noise: Tensor, drift: float, spread: float) -> None:
        """Take one step, in place. `drift` is η / 2, and `spread` is √(η T)."""
        theta.sub_(gradient.add_(theta, alpha=self.precision), alpha=drift).add_(noise, alpha=spread)


class PreconditionedSGLD(SGLD):
    """SGLD with the preconditioner G = 1 / (λ + √V), where V ← α V + (1 − α) ∇L² (Li et al. 2016)."""

    def __init__(self, weights: ParamsT, spec: PreconditionedSGLDSpec, precision: float):
        super().__init__(weights, spec, precision)
        self.spec = spec

    def _move(self, theta: Tensor, gradient: Tensor, noise: Tensor, drift: float, spread: float) -> None:
        state = self.state[theta]
        if not state:
            state.update(step=torch.zeros(()), square=torch.zeros_like(theta))
        steps = state["step"].item()
        news = 0.0
        if steps < self.spec.freeze_after:
            state["step"].fill_(steps + 1)
            # A plain mean at first: V must not start near zero, where the noise would be huge.
            news = max(1 - self.spec.decay, 1 / (steps + 1))
        tensors = theta.detach(), state["square"], gradient.contiguous(), noise
        numbers = self.precision, news, self.spec.damping, drift, spread
        if theta.is_cpu:
            arguments: list[Any] = [*(tensor.view(-1).numpy() for tensor in tensors), *np.array(numbers, np.float32)]
            move_in_one_pass(*arguments)
        else:
            move_on_any_device(*tensors, *numbers)


def move_on_any_device(
    theta: Tensor,
    square: Tensor,
    gradient: Tensor,
    noise: Tensor,
    precision: float,
    news: float,
    damping: float,
    drift: float,
    spread: float,
) -> None:
    """Take one step of preconditioned SGLD, in place. `square` is V, and `news` is 1 − α."""
    gradient = gradient + precision * theta
    preconditioner = 1 / (damping + square.lerp_(gradient**2, news).sqrt())
    theta += spread * preconditioner.sqrt() * noise - drift * preconditioner * gradient


@compiled
def move_in_one_pass(
    theta: Singles,
    square: Singles,
    gradient: Singles,
    noise: Singles,
    precision: np.float32,
    news: np.float32,
    damping: np.float32,
    drift: np.float32,
    spread: np.float32,
) -> None:
    """Take the step of `move_on_any_device` in one loop, since on a CPU the passes over memory cost the most."""
    for i in range(len(theta)):
        slope = gradient[i] + precision * theta[i]
        square[i] += news * (slope * slope - square[i])
        preconditioner = np.float32(1) / (damping + np.sqrt(square[i]))
        theta[i] += spread * np.sqrt(preconditioner) * noise[i] - drift * preconditioner * slope
