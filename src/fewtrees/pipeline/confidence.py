"""Calibrated confidence: curves from the votes' shares to the chance of being right."""

import numpy as np
from msgspec.structs import astuple

from fewtrees.corpus.drafts import CONFIDENCE_ITEMS
from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.pipeline.arcs import ArcChoice
from fewtrees.settings import Settings
from fewtrees.trees.arrays import Floats

_SERIOUS_RIVAL = 0.1
_EDGE = 1e-6


def curve_inputs(shares: Floats) -> Floats:
    """[n] to [n, 3]"""
    shares = shares.clip(_EDGE, 1 - _EDGE)
    return np.column_stack([np.log(shares), -np.log1p(-shares), np.ones_like(shares)])


class Curve(Settings, frozen=True):
    """Beta calibration: log-odds that are linear in a share's, with one slope near 0 and another near 1."""

    low_slope: float
    high_slope: float
    intercept: float

    def __call__(self, shares: Floats) -> Floats:
        probabilities: Floats = 1 / (1 + np.exp(-curve_inputs(shares) @ astuple(self)))
        return probabilities

    def towards(self, other: "Curve", weight: float) -> "Curve":
        return Curve(*(own + weight * (its - own) for own, its in zip(astuple(self), astuple(other), strict=True)))


class Calibrator(Settings, frozen=True):
    """`relation` is conditional on a right head and `rival` on a wrong one, so the results always cohere."""

    head: Curve
    relation: Curve
    rival: Curve

    def towards(self, other: "Calibrator", weight: float) -> "Calibrator":
        return Calibrator(
            self.head.towards(other.head, weight),
            self.relation.towards(other.relation, weight),
            self.rival.towards(other.rival, weight),
        )

    def mark(self, sentence: Sentence, choice: ArcChoice, given: list[Word], confirmed: list[bool]) -> None:
        """Write the confidences. A confirmed head is certain, and a kept guess keeps whatever it had."""
        is_certain = np.array(confirmed) | (len(given) == 1)
        heads = np.where(is_certain, 1.0, self.head(choice.head_shares))
        # An arc can be right only if both its ends are words. The root always is.
        are_words = np.array([1.0, *(word.form_prob for word in given)])
        rivals = (1 - heads) * self.rival(choice.rival_shares) * are_words[1:] * are_words[choice.rivals]
        heads *= are_words[1:] * are_words[choice.heads]
        is_implied = (choice.heads == 0) | [word.deprel is not None for word in given]
        arcs = heads * np.where(is_implied, 1.0, self.relation(choice.relation_shares))
        for index, (word, before) in enumerate(zip(sentence.words, given, strict=True)):
            if before.head is not None and not confirmed[index]:
                word.misc += [item for item in before.misc if item.partition("=")[0] in CONFIDENCE_ITEMS]
                arcs[index] = np.nan if before.arc_prob is None else before.arc_prob
                continue
            if rivals[index] >= _SERIOUS_RIVAL:
                relation = choice.rival_relations[index] or "_"
                word.misc.append(f"AltArc={choice.rivals[index]}:{rivals[index]:.2f}:{relation}")
            word.misc += [f"ArcProb={arcs[index]:.2f}", f"HeadProb={heads[index]:.2f}"]
        sentence.set_comment("confidence", None if np.isnan(arcs).any() else f"{arcs.mean():.2f}")


class Calibrators(Settings, frozen=True):
    """One for each way to parse. More voters disagree more, and so need less correction."""

    fast: Calibrator
    one_sample: Calibrator
    all_samples: Calibrator

    def for_samples(self, count: int, total: int) -> Calibrator:
        # The variance of a mean of samples falls as 1 / count.
        return self.all_samples.towards(self.one_sample, (total / count - 1) / max(total - 1, 1))
