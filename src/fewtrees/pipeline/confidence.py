"""Calibrated confidence: curves from the votes' shares to the chance of being right."""

import numpy as np

from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.pipeline.arcs import ArcChoice
from fewtrees.settings import Settings
from fewtrees.trees.arrays import Floats

_SERIOUS_RIVAL = 0.1
_EDGE = 1e-6


def logit(shares: Floats) -> Floats:
    shares = shares.clip(_EDGE, 1 - _EDGE)
    return np.log(shares) - np.log1p(-shares)


class Curve(Settings, frozen=True):
    """A line in log-odds (Platt 1999)."""

    slope: float = 1.0
    intercept: float = 0.0

    def __call__(self, shares: Floats) -> Floats:
        probabilities: Floats = 1 / (1 + np.exp(-self.slope * logit(shares) - self.intercept))
        return probabilities

    def towards(self, other: "Curve", weight: float) -> "Curve":
        return Curve(
            self.slope + weight * (other.slope - self.slope),
            self.intercept + weight * (other.intercept - self.intercept),
        )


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
        """Write the confidences into the sentence. What was given is certain, unless it was an earlier guess."""
        is_certain = [word.head is not None or len(given) == 1 for word in given]
        heads = np.where(is_certain, 1.0, self.head(choice.head_shares))
        is_implied = (choice.heads == 0) | [word.deprel is not None for word in given]
        arcs = heads * np.where(is_implied, 1.0, self.relation(choice.relation_shares))
        for index, word in enumerate(given):
            if word.head is not None and not confirmed[index] and word.arc_prob is not None:
                heads[index], arcs[index] = word.head_prob or word.arc_prob, word.arc_prob
        rivals = np.where(is_certain, 0.0, (1 - heads) * self.rival(choice.rival_shares))
        for index, (word, head, arc, rival) in enumerate(zip(sentence.words, heads, arcs, rivals, strict=True)):
            if rival >= _SERIOUS_RIVAL:
                word.misc.append(f"AltArc={choice.rivals[index]}:{rival:.2f}:{choice.rival_relations[index] or '_'}")
            word.misc += [f"ArcProb={arc:.2f}", f"HeadProb={head:.2f}"]
        sentence.set_comment("confidence", f"{arcs.mean():.2f}")


class Calibrators(Settings, frozen=True):
    """One for each way to parse. More voters disagree more, and so need less correction."""

    fast: Calibrator
    one_sample: Calibrator
    all_samples: Calibrator

    def for_samples(self, count: int, total: int) -> Calibrator:
        # The variance of a mean of samples falls as 1 / count.
        return self.all_samples.towards(self.one_sample, (total / count - 1) / max(total - 1, 1))
