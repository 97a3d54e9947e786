"""A recipe's scores on a treebank that is too small to spare a test set."""

from collections.abc import Sequence
from dataclasses import replace

from fewtrees.corpus.drafts import accept
from fewtrees.corpus.sentence import Sentence, copied, has_arcs
from fewtrees.corpus.treebank import find_files
from fewtrees.errors import InputError
from fewtrees.metrics.criteria import tag_metrics
from fewtrees.metrics.folds import CrossValidation, score_folds
from fewtrees.training.data.held_out import wording
from fewtrees.training.trainer import Trainer
from fewtrees.utils.files import StrPath


def cross_validated_scores(trainer: Trainer, treebanks: Sequence[StrPath], folds: int) -> CrossValidation:
    """A folder's test file counts too, since that is all that a small release has."""
    if folds < 2:
        raise InputError(f"cross-validation needs at least 2 folds, and not {folds}.")
    files = find_files(treebanks)
    data = trainer.read([*files.train, *files.dev, *files.test])
    if (trees := len({wording(sentence) for sentence in data.train if has_arcs(sentence)})) < folds:
        raise InputError(f"{folds} folds need as many different trees, and there are {trees}. Lower --folds.")
    # Sentences are dealt out in turn, so the trees go first, for each fold to have its share.
    data = replace(data, train=sorted(data.train, key=has_arcs, reverse=True))
    pairs = []
    # The words are given, so the segmenter need not learn.
    for own, pipeline in trainer.changed({"segmenter.iterations": 1}).cross_validate(data, folds):
        gold = [_as_gold(sentence) for sentence in own if has_arcs(sentence)]
        needs_tags = "upos" not in pipeline.manifest.columns and pipeline.parser.ensemble.spec.reads_tags()
        pairs.append((gold, list(pipeline.parser.parse(gold, ["upos"] * needs_tags))))
    tags = tag_metrics([sentence for gold, _ in pairs for sentence in gold], pipeline.manifest.columns)
    return score_folds(pairs, [*tags, "UAS", "LAS"])


def _as_gold(sentence: Sentence) -> Sentence:
    """Reading took the guesses out, unless it was told to trust them."""
    accept(gold := copied(sentence))
    return gold
