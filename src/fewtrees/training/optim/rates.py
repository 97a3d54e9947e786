"""Step-size schedules. Each turns the share of a cycle that has passed, and the step's number, into a multiplier."""

from fewtrees.utils.settings import NonNegative, Positive, Settings


class Constant(Settings, frozen=True, tag=True):
    """The rate stays as it is."""

    def __call__(self, progress: float, step: int) -> float:
        return 1.0


class WarmUp(Settings, frozen=True, tag=True):
    """The rate rises from a twentieth to its full value over about the first 3% of the steps."""

    def __call__(self, progress: float, step: int) -> float:
        return min(1.0, 0.05 + progress / 0.03)


class Cycle(Settings, frozen=True, tag=True):
    """The rate falls evenly to `final` times itself in each cycle.

    Large steps explore, and small ones settle before each sample (Zhang et al. 2020).
    """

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
    """The rate falls as η = a (b + t)^−γ, down to a floor (Shareghi et al., section 3.1). The first rate sets a."""

    b: Positive
    gamma: NonNegative
    floor: NonNegative

    def __call__(self, progress: float, step: int) -> float:
        return max(float((1 + step / self.b) ** -self.gamma), self.floor)


Rate = Constant | WarmUp | Cycle | Stepwise | Decay
