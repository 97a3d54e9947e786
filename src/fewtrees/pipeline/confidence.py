"""Calibrated confidence: curves from the votes' shares to the chance of being right."""

import math

import numpy as np
from msgspec.structs import astuple

from fewtrees.corpus.drafts import CONFIDENCE_ITEMS
from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.features.hints import Hint
from fewtrees.pipeline.decoding import ArcChoice
from fewtrees.trees.arrays import Floats, compiled
from fewtrees.utils.settings import Settings

_SERIOUS_RIVAL = 0.1
_EDGE = 1e-6


@compiled
def curve_inputs(shares: Floats) -> Floats:
    """[n] to [n, 3]"""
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
        return BetaCalibration(
            *(own + weight * (its - own) for own, its in zip(astuple(self), astuple(other), strict=True))
        )


class Calibrator(Settings, frozen=True):
    """`relation` is conditional on a right head and `rival` on a wrong one, so the results always cohere."""

    head: BetaCalibration
    relation: BetaCalibration
    rival: BetaCalibration
    # A starter's votes mean more or less by what it was given. The curves above are for bare forms.
    by_hint: dict[Hint, "Calibrator"] = {}

    def towards(self, other: "Calibrator", weight: float) -> "Calibrator":
        return Calibrator(
            self.head.towards(other.head, weight),
            self.relation.towards(other.relation, weight),
            self.rival.towards(other.rival, weight),
            self.by_hint,
        )

    def mark(self, sentence: Sentence, choice: ArcChoice, given: list[Word], confirmed: list[bool]) -> None:
        """Write the confidences. A confirmed head is certain, and a kept guess keeps whatever it had."""
        shares = self.head(choice.head_shares), self.relation(choice.relation_shares), self.rival(choice.rival_shares)
        columns = [column.tolist() for column in (choice.heads, choice.rivals, *shares)]
        # An arc can be right only if both its ends are words. The root always is.
        are_words, total = [1.0, *[word.form_prob for word in given]], 0.0
        for word, before, is_confirmed, rival_relation, head, rival, head_prob, relation_prob, rival_prob in zip(
            sentence.words, given, confirmed, choice.rival_relations, *columns, strict=True
        ):
            if before.head is not None and not is_confirmed:
                word.misc += [item for item in before.misc if item.partition("=")[0] in CONFIDENCE_ITEMS]
                total += math.nan if before.arc_prob is None else before.arc_prob
                continue
            if is_confirmed or len(given) == 1:
                head_prob = 1.0
            rival_prob *= (1 - head_prob) * before.form_prob * are_words[rival]
            head_prob *= before.form_prob * are_words[head]
            arc_prob = head_prob * relation_prob if head and before.deprel is None else head_prob
            if rival_prob >= _SERIOUS_RIVAL:
                word.misc.append(f"AltArc={rival}:{rival_prob:.2f}:{rival_relation or '_'}")
            word.misc += [f"ArcProb={arc_prob:.2f}", f"HeadProb={head_prob:.2f}"]
            total += arc_prob
        sentence.set_comment("confidence", None if math.isnan(total) else f"{total / len(given):.2f}")


class Calibrators(Settings, frozen=True):
    """One for each way to parse. More voters disagree more, and so need less correction."""

    fast: Calibrator
    one_sample: Calibrator
    all_samples: Calibrator

    def for_samples(self, count: int, total: int) -> Calibrator:
        # The variance of a mean of samples falls as 1 / count.
        return self.all_samples.towards(self.one_sample, (total / count - 1) / max(total - 1, 1))
