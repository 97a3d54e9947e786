"""Calibrated confidence: curves from the votes' shares to the chance of being right."""

import math

import numpy as np
from msgspec.structs import astuple

from fewtrees.corpus.drafts import CONFIDENCE_ITEMS
from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.features.hints import Hint
from fewtrees.model.decoding.trees import ArcChoice
from fewtrees.utils.arrays import Floats, Ints, compiled
from fewtrees.utils.settings import Settings

_SERIOUS_RIVAL = 0.1
_EDGE = 1e-6
# A starter is calibrated with no examples and with this many arcs. Between them, the first few count the most.
MANY_ARCS = 800
_FEW_ARCS = 20
_ARC_ITEMS, _HEAD_ITEMS = ([f"{name}={n / 100:.2f}" for n in range(101)] for name in ("ArcProb", "HeadProb"))


@compiled
def curve_inputs(shares: Floats) -> Floats:
    """Return [n, 3] inputs of a beta calibration for n shares p: log p, -log(1 - p) and 1."""
    inputs = np.ones((len(shares), 3))
    for row, raw in enumerate(shares):
        share = min(max(raw, _EDGE), 1 - _EDGE)
        inputs[row, 0], inputs[row, 1] = np.log(share), -np.log1p(-share)
    return inputs


@compiled
def _on_curve(shares: Floats, low_slope: float, high_slope: float, intercept: float) -> Floats:
    inputs = curve_inputs(shares)
    probabilities: Floats = 1 / (1 + np.exp(-(inputs[:, 0] * low_slope + inputs[:, 1] * high_slope + intercept)))
    return probabilities


class BetaCalibration(Settings, frozen=True):
    """Beta calibration: log-odds that are linear in a share's, with one slope near 0 and another near 1."""

    low_slope: float
    high_slope: float
    intercept: float

    def __call__(self, shares: Floats) -> Floats:
        return _on_curve(shares, self.low_slope, self.high_slope, self.intercept)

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
        curves = self.head(choice.head_shares), self.relation(choice.relation_shares), self.rival(choice.rival_shares)
        form_probs = [word.form_prob for word in given]
        has_relations = [word.deprel is not None for word in given]
        return _joint(*curves, choice.heads, choice.rivals, np.array([form_probs, confirmed, has_relations]))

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


@compiled
def _joint(head: Floats, relation: Floats, rival: Floats, heads: Ints, rivals: Ints, known: Floats) -> Floats:
    """Return the [3, n] chances that each word's arc, head and rival are right.

    `known` is [3, n] too: the chance that it is a word at all, whether its head is confirmed, and whether its relation
    is given.
    """
    probabilities = np.empty((3, len(heads)))
    for row in range(len(heads)):
        chance = 1.0 if known[1, row] or len(heads) == 1 else head[row]
        # An arc can be right only if both its ends are words. The root always is.
        probabilities[2, row] = (
            rival[row] * (1 - chance) * known[0, row] * (known[0, rivals[row] - 1] if rivals[row] else 1)
        )
        chance = chance * known[0, row] * (known[0, heads[row] - 1] if heads[row] else 1)
        probabilities[1, row] = chance
        probabilities[0, row] = chance * relation[row] if heads[row] and not known[2, row] else chance
    return probabilities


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
