"""Step-size schedules: the share of a cycle that has passed, and the step's number, to a multiple of the rate."""

from fewtrees.utils.settings import NonNegative, Positive, Settings


class Constant(Settings, frozen=True, tag=True):
    def __call__(self, progress: float, step: int) -> float:
        return 1.0


class WarmUp(Settings, frozen=True, tag=True):
    def __call__(self, progress: float, step: int) -> float:
        return min(1.0, 0.05 + progress / 0.03)


class Cycle(Settings, frozen=True, tag=True):
    """Large steps explore, and small ones settle before each sample (Zhang et al. 2020)."""

    final: float

    def __call__(self, progress: float, step: int) -> float:
        return 1 + (self.final - 1) * progress


class Stepwise(Settings, frozen=True):
    """The rate is multiplied by `factor` at `drops` even intervals (Weiss et al. 2015)."""

    factor: Positive
    drops: NonNegative

    def __call__(self, progress: float, step: int) -> float:
        return float(self.factor ** int(progress * self.drops))


class Decay(Settings, frozen=True):
    """η = a (b + t)^−γ, with a set by the first step's rate, down to a floor (Shareghi et al., section 3.1)."""

    b: Positive
    gamma: NonNegative
    floor: NonNegative

    def __call__(self, progress: float, step: int) -> float:
        return max(float((1 + step / self.b) ** -self.gamma), self.floor)


Rate = Constant | WarmUp | Cycle | Stepwise | Decay
