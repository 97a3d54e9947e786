"""Ranking a treebank's own arcs by how little a model believes them."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
import torch

from fewtrees.annotation.suspects import Arc, Suspect
from fewtrees.corpus.sentence import Sentence, count_words, stretches
from fewtrees.errors import InputError
from fewtrees.pipeline.annotator import Annotator
from fewtrees.pipeline.drafting import given_part
from fewtrees.training.assembly import parser_of
from fewtrees.training.chain_state import SavedChain
from fewtrees.training.chains import run_chains
from fewtrees.training.checkpoint import Checkpoint
from fewtrees.training.held_out import cross_validation, has_arcs
from fewtrees.training.planning import plan_job
from fewtrees.training.recipe import Recipe
from fewtrees.training.regime import FINAL
from fewtrees.training.resources import Resources

FOLDS = 4
_STRETCH_WORDS = 10_000


def audit(annotator: Annotator, sentences: list[Sentence]) -> list[Suspect]:
    """Every annotated arc that the model would draw otherwise, the least believed first."""
    return sorted(_disputes(annotator, sentences), key=_belief)


def cross_validated_audit(
    sentences: list[Sentence],
    recipe: Recipe,
    epochs: int | None,
    threads: int,
    device: torch.device,
    report: Callable[[float], None],
) -> list[Suspect]:
    """Each sentence is judged by one chain that never saw it, trained for half the usual epochs."""
    folds = cross_validation(list(filter(has_arcs, sentences)), FOLDS)
    if len(folds) < FOLDS:
        raise InputError(f"cross-validation needs at least {FOLDS} different trees. Annotate more, or pass --model.")
    regime, held_out = msgspec.structs.replace(recipe.regime, chains=1), recipe.held_out
    if regime.rejoins_held_out:
        held_out = msgspec.structs.replace(held_out, max_share=0.0)
    recipe = msgspec.structs.replace(recipe, regime=regime, held_out=held_out)
    progress, is_stopped = [0.0] * FOLDS, False

    def judge(number: int) -> list[Suspect]:
        def advance(share: float) -> None:
            if is_stopped:
                raise InterruptedError
            progress[number] = share
            report(sum(progress) / FOLDS)

        own, others = folds[number]
        job = plan_job(others, [], recipe, epochs or max(recipe.schedule.epochs(count_words(others)) // 2, 1))
        with TemporaryDirectory() as scratch:
            checkpoint = Checkpoint(Path(scratch))
            checkpoint.start(job)
            run_chains(checkpoint.folder, 1, 1, device.type, advance, None)
            parser = parser_of(job, [SavedChain(checkpoint.chain_path(0))], FINAL, others, Resources())
        return audit(parser.annotator(parser.samples, device), own)

    with ThreadPoolExecutor(threads) as pool:
        try:
            return sorted((suspect for found in pool.map(judge, range(FOLDS)) for suspect in found), key=_belief)
        finally:
            is_stopped = True


def _belief(suspect: Suspect) -> float:
    return suspect.probability


def _disputes(annotator: Annotator, sentences: list[Sentence]) -> Iterator[Suspect]:
    keep = ["upos"] * annotator.panel.networks[0].spec.reads_tags()
    for stretch in stretches(filter(has_arcs, sentences), _STRETCH_WORDS):
        for index, choice in sorted(annotator.decide([given_part(s, keep) for s in stretch]), key=lambda pair: pair[0]):
            sentence, words = stretch[index], stretch[index].words
            heads = np.array([choice.heads[row] if word.head is None else word.head for row, word in enumerate(words)])
            labelled = bool(annotator.chooser.relations)
            relations = [word.deprel if labelled else None for word in words]
            annotated = annotator.chooser.judge(choice.votes, heads, relations)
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
