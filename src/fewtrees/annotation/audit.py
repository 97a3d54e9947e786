"""Ranking a treebank's own arcs by how little a model believes them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fewtrees.annotation.suspects import Arc, Suspect
from fewtrees.corpus.sentence import Sentence, has_arcs, stretches
from fewtrees.errors import InputError
from fewtrees.model.drafting import given_part
from fewtrees.model.parser import Parser
from fewtrees.training.data.held_out import wording
from fewtrees.training.data.treebanks import TrainingData
from fewtrees.training.trainer import Trainer

FOLDS = 4
_STRETCH_WORDS = 10_000


def audit(parser: Parser, sentences: list[Sentence]) -> list[Suspect]:
    """Every annotated arc that the model would draw otherwise, the least believed first."""
    return sorted(_disputes(parser, sentences), key=_belief)


def cross_validated_audit(data: TrainingData, trainer: Trainer) -> list[Suspect]:
    """Each sentence is judged by one chain that never saw it, trained for half the usual epochs."""
    if len(set(map(wording, filter(has_arcs, data.train)))) < FOLDS:
        raise InputError(f"cross-validation needs at least {FOLDS} different trees. Annotate more, or pass --model.")
    hasty = trainer.changed({"schedule.epochs_at_10k_words": trainer.recipe.schedule.epochs_at_10k_words / 2})
    return sorted((suspect for own, judge in judges(data, hasty) for suspect in _disputes(judge, own)), key=_belief)


def judges(data: TrainingData, trainer: Trainer) -> Iterator[tuple[list[Sentence], Parser]]:
    """Each fold's sentences, with one chain that never saw them."""
    # The judges need no scores of their own, and are given their words.
    settings = {"regime.chains": 1, "segmenter.iterations": 1}
    settings |= {"held_out.max_share": 0} if trainer.recipe.regime.rejoins_held_out else {}
    folds = trainer.changed(settings).cross_validate(replace(data, train=list(filter(has_arcs, data.train))), FOLDS)
    return ((own, pipeline.parser) for own, pipeline in folds)


def needed_columns(parser: Parser) -> list[str]:
    """Those that a model must be given."""
    return ["upos"] * parser.ensemble.spec.reads_tags()


def _belief(suspect: Suspect) -> float:
    return suspect.probability


def _disputes(parser: Parser, sentences: list[Sentence]) -> Iterator[Suspect]:
    keep = needed_columns(parser)
    for stretch in stretches(filter(has_arcs, sentences), _STRETCH_WORDS):
        for index, choice in sorted(parser.decide([given_part(s, keep) for s in stretch]), key=lambda pair: pair[0]):
            sentence, words = stretch[index], stretch[index].words
            heads = np.array([choice.heads[row] if word.head is None else word.head for row, word in enumerate(words)])
            labelled = bool(parser.decoder.relations)
            relations = [word.deprel if labelled else None for word in words]
            annotated = parser.decoder.judge(choice.votes, heads, relations)
            for row, word in enumerate(words):
                proposed = Arc(int(choice.heads[row]), choice.relations[row] or word.deprel)
                if word.head is not None and proposed != Arc(word.head, relations[row] or proposed.relation):
                    yield Suspect(
                        sent_id=sentence.sent_id,
                        file=sentence.source,
                        line=sentence.line,
                        word=word.id,
                        form=word.form,
                        text=sentence.text,
                        annotated=Arc(word.head, word.deprel),
                        proposed=proposed,
                        probability=float(annotated.head_shares[row] * annotated.relation_shares[row]),
                        proposed_probability=float(choice.head_shares[row] * choice.relation_shares[row]),
                    )
