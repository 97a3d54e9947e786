"""Calibrated confidence: curves from the votes' shares to the chance of being right."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec.structs import astuple

from fewtrees.corpus.drafts import CONFIDENCE_ITEMS
from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.features.hints import Hint
from fewtrees.model.decoding.trees import ArcChoice
from fewtrees.utils.arrays import Floats
from fewtrees.utils.settings import Settings

Line = tuple[float, float, float]

_SERIOUS_RIVAL = 0.1
_EDGE = 1e-6
# A starter is calibrated with no examples and with this many arcs. Between them, the first few count the most.
MANY_ARCS = 800
_FEW_ARCS = 20
_ARC_ITEMS, _HEAD_ITEMS = ([f"{name}={n / 100:.2f}" for n in range(101)] for name in ("ArcProb", "HeadProb"))


def curve_inputs(shares: Floats) -> Floats:
    """Return [..., 3] inputs of a beta calibration for shares p: log p, -log(1 - p) and 1."""
    clipped = np.minimum(np.maximum(shares, _EDGE), 1 - _EDGE)
    inputs = np.ones((*shares.shape, 3))
    inputs[..., 0] = np.log(clipped)
    inputs[..., 1] = -np.log1p(-clipped)
    return inputs


def _on_curves(shares: Floats, curves: Sequence["BetaCalibration"]) -> Floats:
    """Return the probabilities that each curve gives to its own row of [curves, n] shares."""
    log_odds = curve_inputs(shares) @ np.array(list(map(astuple, curves)))[:, :, None]
    probabilities: Floats = 1 / (1 + np.exp(-log_odds[:, :, 0]))
    return probabilities


class BetaCalibration(Settings, frozen=True):
    """Beta calibration: log-odds that are linear in a share's, with one slope near 0 and another near 1."""

    low_slope: float
    high_slope: float
    intercept: float

    def __call__(self, shares: Floats) -> Floats:
        probabilities: Floats = _on_curves(shares[None], [self])[0]
        return probabilities

    def towards(self, other: "BetaCalibration", weight: float) -> "BetaCalibration":
        """Return the curve that lies this share of the way to the other."""
        pairs = zip(astuple(self), astuple(other), strict=True)
        return BetaCalibration(*(start + weight * (end - start) for start, end in pairs))


class Calibrator(Settings, frozen=True):
    """The curves for a word's head, its relation and its rival head.

    `relation` is conditional on a right head and `rival` on a wrong one, so the results always agree.
    """

    head: BetaCalibration
    relation: BetaCalibration
    rival: BetaCalibration
    # Votes mean more or less by what the model was given. The curves above are for any other input.
    by_hint: dict[Hint, "Calibrator"] = {}
    # A starter's curves once it has read many examples.
    with_examples: "Calibrator | None" = None

    @classmethod
    def of(cls, head: Line, relation: Line, rival: Line) -> "Calibrator":
        """Return the curves that have these low slopes, high slopes and intercepts."""
        return cls(BetaCalibration(*head), BetaCalibration(*relation), BetaCalibration(*rival))

    def for_examples(self, arcs: int) -> "Calibrator":
        """Return a starter's curves after it has read so many confirmed arcs."""
        if not self.with_examples:
            return self
        weight = min(math.log1p(arcs / _FEW_ARCS) / math.log1p(MANY_ARCS / _FEW_ARCS), 1)
        curves = self.towards(self.with_examples, weight)
        by_hint = {hint: few.towards(self.with_examples.by_hint[hint], weight) for hint, few in self.by_hint.items()}
        return Calibrator(curves.head, curves.relation, curves.rival, by_hint)

    def towards(self, other: "Calibrator", weight: float) -> "Calibrator":
        """Return the curves that lie this share of the way to the other's."""
        return Calibrator(
            self.head.towards(other.head, weight),
            self.relation.towards(other.relation, weight),
            self.rival.towards(other.rival, weight),
            self.by_hint,
        )

    def probabilities(self, choice: ArcChoice, given: list[Word], confirmed: list[bool]) -> Floats:
        """Return the [3, n] chances that each word's arc, its head and its rival are right."""
        shares = np.array([choice.head_shares, choice.relation_shares, choice.rival_shares])
        head, relation, rival = _on_curves(shares, [self.head, self.relation, self.rival])
        if any(confirmed) or len(given) == 1:
            head[np.array(confirmed) | (len(given) == 1)] = 1
        relation[(choice.heads == 0) | np.array([word.deprel is not None for word in given])] = 1
        # An arc can be right only if both its ends are words. The root always is.
        is_word = np.array([1.0, *(word.form_prob for word in given)])
        rival = rival * (1 - head) * is_word[1:] * is_word[choice.rivals]
        head = head * is_word[1:] * is_word[choice.heads]
        return np.array([head * relation, head, rival])

    def mark(self, sentence: Sentence, choice: ArcChoice, given: list[Word], confirmed: list[bool]) -> None:
        """Write the confidences. A confirmed head is certain, and a kept guess keeps whatever it had."""
        probabilities = self.probabilities(choice, given, confirmed)
        arc_probs, _, rival_probs = probabilities.tolist()
        arc_percents, head_percents, _ = np.rint(100 * probabilities).astype(int).tolist()
        for row, (word, before) in enumerate(zip(sentence.words, given, strict=True)):
            if before.head is not None and not confirmed[row]:
                word.misc += [item for item in before.misc if item.partition("=")[0] in CONFIDENCE_ITEMS]
                arc_probs[row] = math.nan if before.arc_prob is None else before.arc_prob
                continue
            if rival_probs[row] >= _SERIOUS_RIVAL:
                word.misc.append(
                    f"AltArc={choice.rivals[row]}:{rival_probs[row]:.2f}:{choice.rival_relations[row] or '_'}"
                )
            word.misc += _ARC_ITEMS[arc_percents[row]], _HEAD_ITEMS[head_percents[row]]
        total = sum(arc_probs)
        sentence.set_comment("confidence", None if math.isnan(total) else f"{total / len(given):.2f}")


class Calibrators(Settings, frozen=True):
    """A calibrator for each way to parse. More voters disagree more, and so need less correction."""

    fast: Calibrator
    one_sample: Calibrator
    all_samples: Calibrator
    chain_means: Calibrator | None = None

    def for_samples(self, count: int, total: int) -> Calibrator:
        """Return the calibrator for a vote of `count` out of the model's `total` samples."""
        # The variance of a mean of samples falls as 1 / count.
        return self.all_samples.towards(self.one_sample, (total / count - 1) / max(total - 1, 1))
