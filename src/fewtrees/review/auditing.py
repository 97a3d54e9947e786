"""The Audit button: queueing the confirmed arcs that a judge which never saw them doubts."""

from collections.abc import Iterable

from fewtrees.annotation.audit import audit_with
from fewtrees.corpus.sentence import Sentence, has_arcs
from fewtrees.errors import InputError
from fewtrees.model.model import Model
from fewtrees.review.catalogue import Card
from fewtrees.review.editor import Editor


def audit_into(editor: Editor, model: Model | None, device: str) -> str:
    """Add the treebank's suspect arcs to the queue, and return what to tell the user.

    A tree goes to the `model` if that never saw it, or else to the starter.
    """
    trees = _confirmed_trees(editor.catalogue.cards)
    if not trees:
        raise InputError("there is no confirmed arc to judge yet. Correct some drafts first.")
    queue = editor.suspects
    waiting = len(queue.all())
    queue.add(audit_with(model, trees, _confirmed_trees(editor.learner.further.cards), device, editor.learner.language))
    added = len(queue.all()) - waiting
    report = "Audit added 1 suspect arc" if added == 1 else f"Audit added {added:,} suspect arcs"
    if waiting:
        report += f" to the {waiting:,} waiting"
    return f"{report}. Each tree was judged by a model that never saw it."


def _confirmed_trees(cards: Iterable[Card]) -> list[Sentence]:
    return [card.example.sentence for card in cards if card.example and has_arcs(card.example.sentence)]
