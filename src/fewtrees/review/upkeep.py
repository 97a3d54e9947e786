"""The work that a review does by itself while its page is open: the curve, the confidences, trust, and new drafts."""

import threading
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple

from fewtrees.annotation.judges import is_new_to, left_out_in_turn
from fewtrees.corpus.sentence import MAX_WORDS, Sentence
from fewtrees.corpus.validity import tree_fault
from fewtrees.errors import InputError, warnings_into
from fewtrees.features.counts.corpus import CorpusSample
from fewtrees.model import learning
from fewtrees.model.advice.trust import Adviser
from fewtrees.model.model import Model
from fewtrees.review.catalogue import name_of
from fewtrees.review.editor import Editor
from fewtrees.review.redrafting import Redrafter
from fewtrees.review.store.curve import LEAST_TREES, left_out_point, read_curve, write_curve

# The model is scored, and its confidences and its trust are fitted, whenever their data has grown by this factor.
_GROWTH = 1.15
_RETRY_GROWTH = 1.01
# It is scored on at most this many words, and on at least this share of the trees, or the curve would be all noise.
_SCORED_WORDS = 5000
_LEAST_SHARE = 0.1


class _Evidence(NamedTuple):
    """What the trust in advice was fitted on: how many advised sentences, and how many confirmed arcs in them."""

    model: Model
    advisers: set[Adviser]
    sentences: int
    arcs: int

    def is_much_like(self, other: "_Evidence") -> bool:
        is_same = self.model is other.model and self.advisers == other.advisers
        return is_same and _is_near(self.sentences, other.sentences) and _is_near(self.arcs, other.arcs)


class Upkeep:
    """Does what is due in a thread of its own. It holds `turn` only to look at the review, and to hand in a result."""

    def __init__(self, editor: Editor, curve_path: Path, turn: AbstractContextManager[object]):
        self.redrafter = Redrafter(editor)
        self.curve = read_curve(curve_path)
        # The names of the sentences whose arcs the model was trained on. They know one that has been respelled since.
        self.trained_on: set[str] = set()
        self._editor = editor
        self._curve_path = curve_path
        self._turn = turn
        self._thread = threading.Thread()
        self._is_stopped = False
        self._scored_version = ""
        self._calibrated_arcs = 0
        self._finished_at_last_try = 0
        self._trusted_on: _Evidence | None = None

    def nudge(self) -> None:
        """Start on whatever is due, and return at once."""
        is_due = self.redrafter.is_wanted or self._editor.file.version != self._scored_version
        if is_due and not self._thread.is_alive():
            self._thread = threading.Thread(target=self._work)
            self._thread.start()

    def take_in_advice(self) -> None:
        """Draft with the advice that has just been saved."""
        self.fit_trust()
        with self._turn:
            self.redrafter.update_advised()

    def fit_trust(self) -> None:
        """Work out how far each adviser is to be trusted, unless little has changed since the last time."""
        editor = self._editor
        with self._turn:
            cards = [card for card in (*editor.catalogue.cards, *editor.learner.further.cards) if card.advice_key]
            model = editor.model
            if not (model and cards):
                return
            advisers = {Adviser.of(card.sentence) for card in cards}
            evidence = _Evidence(model, advisers, len(cards), sum(card.arcs for card in cards))
            if self._trusted_on and self._trusted_on.is_much_like(evidence):
                return
            editor.learner.catch_up()
            parser = model.parser
        confirmed = [card.example.sentence for card in cards if card.example]
        drafts = [card.sentence for card in cards if card.unchecked and _is_sound(card.sentence)]
        try:
            trust = parser.with_trust(confirmed, drafts).trust
        except InputError:
            # A model that needs tags refuses drafts without them, and says so when one is opened.
            trust = parser.with_trust(confirmed).trust
        with self._turn:
            if editor.model is model:
                editor.learner.trust(trust)
                self._trusted_on = evidence

    def wait(self) -> None:
        """Return when the work that is under way has ended."""
        if self._thread.is_alive():
            self._thread.join()

    def stop(self) -> None:
        """Cut short any redrafting, and wait for the thread to end."""
        self._is_stopped = True
        self.wait()

    def _work(self) -> None:
        # Whatever is wrong with a sentence or the folder is told when the user comes to it.
        with warnings_into([]):
            with suppress(InputError):
                self._measure()
            self.fit_trust()
            if self.redrafter.is_wanted:
                self.redrafter.sweep(self._turn, lambda: self._is_stopped)

    def _measure(self) -> None:
        """Add a point to the curve, and fit the confidences again, if enough has been confirmed since the last time."""
        editor = self._editor
        with self._turn:
            self._scored_version = editor.file.version
            cards = [*editor.catalogue.cards, *editor.learner.further.cards]
            arcs = sum(card.arcs for card in cards)
            scored_arcs = max((point.arcs for point in self.curve if point.method == "left-out"), default=0)
            drafting_model = editor.model
            if not drafting_model:
                return
            # Where too few trees were new to the model, it is no use to look again at every edit.
            finished = sum(not card.unchecked for card in cards)
            needs_point = arcs > _GROWTH * scored_arcs and finished > _RETRY_GROWTH * self._finished_at_last_try
            can_calibrate = drafting_model.parser.is_starter and editor.learner.learns_at_once
            needs_fit = can_calibrate and not _is_near(self._calibrated_arcs, arcs)
            if not (needs_point or needs_fit):
                return
            self._finished_at_last_try = finished
            editor.learner.catch_up()
            model = drafting_model.with_parser(drafting_model.parser)
            examples = editor.learner.read_examples()
        whole = [card.example.sentence for card in cards if not card.unchecked and card.example]
        trees = self._telling(whole, model)
        if needs_point and len(trees) >= max(LEAST_TREES, min(_LEAST_SHARE * len(whole), 10 * LEAST_TREES)):
            tallies = [assignment.las_tally() for assignment in left_out_in_turn(model.parser, examples, trees)]
            self.curve = [*self.curve, left_out_point(arcs, tallies)]
            write_curve(self._curve_path, self.curve)
        if needs_fit:
            calibrator = learning.calibrated(model.parser, examples, trees).calibrator if trees else None
            with self._turn:
                if editor.model is drafting_model:
                    editor.learner.calibrate(calibrator)
                    self._calibrated_arcs = arcs

    def _telling(self, trees: list[Sentence], model: Model) -> list[Sentence]:
        """Return a sample of the trees on which the model's score is clean.

        A tree that was accepted just as it was drafted would flatter it, and so would one that it was trained on.
        """
        new = [tree for tree in trees if name_of(tree.sent_id, tree.text) not in self.trained_on]
        sample = CorpusSample((tree for tree in new if is_new_to(model, tree)), _SCORED_WORDS).sentences()
        untouched = set(map(id, self._editor.guesses.untouched(sample)))
        return [tree for tree in sample if id(tree) not in untouched]


def _is_near(earlier: int, present: int) -> bool:
    return earlier / _GROWTH <= present <= earlier * _GROWTH


def _is_sound(sentence: Sentence) -> bool:
    return len(sentence.words) <= MAX_WORDS and not tree_fault([word.head for word in sentence.words])
