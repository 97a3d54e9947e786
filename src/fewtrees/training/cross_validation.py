"""A recipe's scores on a treebank that is too small to spare a test set."""

from collections.abc import Sequence
from dataclasses import replace

from fewtrees.corpus.drafts import accept
from fewtrees.corpus.sentence import Sentence, copied, has_arcs
from fewtrees.corpus.treebank import find_files
from fewtrees.errors import InputError
from fewtrees.metrics.criteria import tag_metrics
from fewtrees.metrics.folds import CrossValidation, score_folds
from fewtrees.training.data.held_out import checksum, wording
from fewtrees.training.trainer import Trainer
from fewtrees.utils.files import StrPath


def cross_validated_scores(trainer: Trainer, treebanks: Sequence[StrPath], folds: int) -> CrossValidation:
    """Score each fold by a model that trained on the others.

    A folder's test file counts too, since that is all that a small release has.
    """
    if folds < 2:
        raise InputError(f"cross-validation needs at least 2 folds, and not {folds}.")
    trainer = trainer.with_language_beside(treebanks)
    files = find_files(treebanks)
    data = trainer.read([*files.train, *files.dev, *files.test])
    trees = len({wording(sentence) for sentence in data.train if has_arcs(sentence)})
    if trees < folds:
        raise InputError(f"{folds} folds need as many different trees, and there are {trees}. Lower --folds.")
    # Sentences are dealt out in turn, so the trees go first, for each fold to have its share.
    data = replace(data, train=sorted(data.train, key=has_arcs, reverse=True))
    pairs = []
    # The words are given, so the segmenter need not learn.
    for fold, model in trainer.changed({"segmenter.iterations": 1}).cross_validate(data, folds):
        # The model that this one went on from, a starter among them, may have learned some of the fold.
        gold = [_as_gold(sentence) for sentence in fold if has_arcs(sentence) and checksum(sentence) not in model.seen]
        if not gold:
            cause = "the model that training starts from has learned these trees, so no score on them would be clean"
            raise InputError(f"{cause}. Pass --from none.")
        needs_tags = "upos" not in model.manifest.columns and model.parser.ensemble.spec.reads_tags()
        pairs.append((gold, list(model.parser.without_advice().parse(gold, ["upos"] if needs_tags else []))))
    tags = tag_metrics([sentence for gold, _ in pairs for sentence in gold], model.manifest.columns)
    return score_folds(pairs, [*tags, "UAS", "LAS"])


def _as_gold(sentence: Sentence) -> Sentence:
    """Return a copy that is no draft. Reading took the guesses out, unless it was told to trust them."""
    gold = copied(sentence)
    accept(gold)
    return gold
