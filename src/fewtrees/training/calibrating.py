"""Fitting confidence curves on held-out trees, shrunk towards what treebanks of that size usually need."""

import math

import numpy as np

from fewtrees.corpus.sentence import Sentence
from fewtrees.pipeline.annotator import Annotator, given_part
from fewtrees.pipeline.confidence import Calibrator, Curve, logit

# How far treebanks' own slopes and intercepts stray from the usual ones.
_PRIOR_SPREAD = np.array([0.12, 0.25])
# Errors come in clusters, so a word is worth less than an independent observation.
_WORD_WEIGHT = 0.5


def usual_calibrator(words: int, voters: int) -> Calibrator:
    """The curves to expect from this many training words. docs/results.md says how they were measured."""
    smallness = min(max(math.log10(10_000 / words), -0.5), 2.0)
    slope = 0.7 - 0.1 * smallness - 0.1 / voters
    return Calibrator(Curve(slope, -0.3 - 0.3 * smallness), Curve(slope, -0.1 - 0.2 * smallness), Curve(0.5, -0.5))


def fit_calibrator(annotator: Annotator, gold: list[Sentence], usual: Calibrator) -> Calibrator:
    heads, relations, rivals = [], [], []
    for index, _, choice in annotator.decide([given_part(sentence) for sentence in gold]):
        for row, word in enumerate(gold[index].words):
            if word.head is None or len(choice.heads) == 1:
                continue
            heads.append((choice.head_shares[row], choice.heads[row] == word.head))
            if choice.heads[row] != word.head:
                rivals.append((choice.rival_shares[row], choice.rivals[row] == word.head))
            elif word.head and word.deprel:
                relations.append((choice.relation_shares[row], choice.relations[row] == word.deprel))
    return Calibrator(
        fit_curve(heads, usual.head), fit_curve(relations, usual.relation), fit_curve(rivals, usual.rival)
    )


def fit_curve(observations: list[tuple[float, bool]], usual: Curve) -> Curve:
    """Logistic regression with a Gaussian prior at `usual`, from pairs of a share and an outcome."""
    shares, outcomes = np.array(observations, float).reshape(-1, 2).T
    inputs = np.column_stack([logit(shares), np.ones_like(shares)])
    centre, precision = np.array([usual.slope, usual.intercept]), np.diag(_PRIOR_SPREAD**-2)
    # The logistic's curvature is at most 1/4, and steps under that bound cannot overshoot as Newton's can.
    step = np.linalg.inv(_WORD_WEIGHT * inputs.T @ inputs / 4 + precision)
    line = centre
    for _ in range(300):
        errors = Curve(*line)(shares) - outcomes
        line = line - step @ (_WORD_WEIGHT * inputs.T @ errors + precision @ (line - centre))
    return Curve(*line.round(4).tolist())
