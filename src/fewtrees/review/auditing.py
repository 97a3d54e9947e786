"""The Audit button: choosing a judge for each confirmed tree, and queueing what the judges doubt."""

from collections.abc import Iterable, Iterator

from fewtrees.annotation.audit import audit
from fewtrees.annotation.judges import Assignment, assign, is_new_to
from fewtrees.corpus.drafts import forget_unchecked
from fewtrees.corpus.sentence import MAX_WORDS, Sentence, copied, has_arcs
from fewtrees.corpus.validity import tree_fault
from fewtrees.errors import InputError
from fewtrees.model.model import Model
from fewtrees.review.store.folds import FoldModels
from fewtrees.review.suspect_queue import SuspectQueue


def audit_into(
    queue: SuspectQueue, sentences: Iterable[Sentence], folds: FoldModels, model: Model | None, device: str
) -> str:
    """Add the suspect arcs of these sentences to the queue, and return what to tell the user.

    A tree goes to its fold's model, or else to `model` if that never saw it, or else to the starter.
    """
    trees = _confirmed_trees(sentences)
    if not trees:
        raise InputError("there is no confirmed arc to judge yet. Correct some drafts first.")
    by_starter = 0

    def assignments() -> Iterator[Assignment]:
        nonlocal by_starter
        unjudged = {id(tree): tree for tree in trees}
        for judge, kept_out in folds.with_their_trees(trees, device):
            new = [tree for tree in kept_out if id(tree) in unjudged and is_new_to(judge, tree)]
            for tree in new:
                del unjudged[id(tree)]
            yield Assignment(judge.parser, new)
        for assignment in assign(list(unjudged.values()), model, device):
            if assignment.parser.is_starter:
                by_starter += len(assignment.trees)
            yield assignment

    waiting = len(queue.all())
    queue.add(audit(trees, assignments()))
    added = len(queue.all()) - waiting
    report = "Audit added 1 suspect arc" if added == 1 else f"Audit added {added:,} suspect arcs"
    if waiting:
        report += f" to the {waiting:,} waiting"
    if not by_starter:
        return f"{report}. Each tree was judged by a model that never saw it."
    advice = "Once a Retrain has been scored, models of your own language judge them."
    return f"{report}. The starter judged {by_starter:,} of the {len(trees):,} trees. {advice}"


def _confirmed_trees(sentences: Iterable[Sentence]) -> list[Sentence]:
    """Return copies without a model's guesses, of the sentences whose confirmed arcs can be judged."""
    trees = []
    for tree in map(copied, sentences):
        forget_unchecked(tree)
        if has_arcs(tree) and len(tree.words) <= MAX_WORDS and not tree_fault([word.head for word in tree.words]):
            trees.append(tree)
    return trees
