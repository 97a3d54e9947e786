"""The scores of a cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from fewtrees.corpus.sentence import Sentence, count_words
from fewtrees.metrics.evaluation import evaluate


@dataclass(frozen=True)
class Fold:
    """One fold's size, and its F1 by metric."""

    sentences: int
    words: int
    scores: dict[str, float]


@dataclass(frozen=True)
class CrossValidation:
    """The scores of all folds, as F1 between 0 and 1 by metric.

    `las` and its 95% interval are over all the folds' words together.
    """

    folds: list[Fold]
    mean: dict[str, float]
    standard_deviation: dict[str, float]
    las: float
    las_interval: tuple[float, float]


def score_folds(pairs: Sequence[tuple[list[Sentence], list[Sentence]]], metrics: Sequence[str]) -> CrossValidation:
    """Score a cross-validation, given as a pair of gold sentences and their parses for each fold."""
    folds = []
    for gold, parsed in pairs:
        scores = evaluate(gold, parsed)
        folds.append(Fold(len(gold), count_words(gold), {metric: scores[metric].f1 for metric in metrics}))
    columns = {metric: [fold.scores[metric] for fold in folds] for metric in metrics}
    pooled = evaluate([s for gold, _ in pairs for s in gold], [s for _, parsed in pairs for s in parsed])
    return CrossValidation(
        folds,
        {metric: fmean(scores) for metric, scores in columns.items()},
        {metric: stdev(scores) for metric, scores in columns.items()},
        pooled["LAS"].f1,
        pooled.las_interval,
    )
