"""Editing a treebank's file, for several tabs at once and beside other editors."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from weakref import WeakKeyDictionary

from fewtrees.corpus.drafts import DISPUTED, kept_by_word
from fewtrees.corpus.sentence import MAX_WORDS, Sentence, has_all_heads, has_arcs
from fewtrees.corpus.treebank_file import Entry, TreebankFile
from fewtrees.errors import InputError
from fewtrees.model.model import Model, load
from fewtrees.review.catalogue import Card, Catalogue
from fewtrees.review.editing.edits import Edit, apply_edit, redrafted
from fewtrees.review.learner import FurtherTreebanks, Learner
from fewtrees.review.store.guesses import Guesses, draft_key
from fewtrees.review.store.history import Change, History
from fewtrees.review.store.memory import Memory
from fewtrees.review.store.migration import migrate_guesses
from fewtrees.review.suspect_queue import SuspectQueue

# A draft from outside the review stays if its confidence is higher than a new draft's by this much.
_CLEARLY_SURER = 0.1
_NO_DRAFTER = "changed since it was drafted"


def load_drafting_model(folder: Path, device: str) -> Model:
    """Load a model and warm it up, so that the first edit is answered as quickly as the rest."""
    model = load(folder, device=device)
    model.warm_up()
    return model


class Editor:
    """Makes the page's changes to the file, and keeps the catalogue, the history and the suspects in step with it."""

    def __init__(self, file: TreebankFile, memory: Memory, model: Model | None, further: FurtherTreebanks):
        self.file = file
        self.learner = Learner(further)
        self.catalogue = Catalogue()
        self.history = History()
        self.suspects = SuspectQueue(self.catalogue, memory)
        # For each tab, the key of the sentence that it shows.
        self.shown: dict[str, str] = {}
        # By their names, the sentences that got advice here. `Recovery` empties this as it takes note of them.
        self.newly_advised: dict[str, Sentence] = {}
        # The drafts from outside the review that proved surer than a drafter's, with that drafter's name.
        self._spared: WeakKeyDictionary[Card, str] = WeakKeyDictionary()
        # If the file cannot be written, its old drafts keep all their values, and the next start tries again.
        with suppress(InputError):
            migrate_guesses(file, memory)
        self.guesses = Guesses(memory)
        self.refresh()
        if model:
            self.use(model)

    @property
    def model(self) -> Model | None:
        return self.learner.model

    def use(self, model: Model) -> None:
        """Draft with this newly loaded model from now on."""
        self.learner.use(model)

    def refresh(self) -> None:
        """Take in whatever other programs have done to the file."""
        self.file.refresh()
        self._follow()

    def sentence(self, index: int) -> Sentence:
        return self.file.entries[index].sentence

    def is_stale(self, index: int) -> bool:
        """Return whether the model at hand might draft this sentence's unconfirmed arcs otherwise."""
        card = self.catalogue.cards[index]
        if not (self.model and card.unchecked):
            return False
        return self.guesses.drafter_of(card.draft_key) != self.learner.drafter(card) or any(kept_by_word(card.sentence))

    def is_due(self, card: Card) -> bool:
        """Return whether the sentence should be drafted again unasked.

        A whole draft from outside the review may come from a better model. It is only looked at again if it has that
        model's confidences to compare with, and the model here has confirmed trees or advice to go by.
        """
        if not (self.model and card.unchecked) or len(card.sentence.words) > MAX_WORDS:
            return False
        drafter = self.learner.drafter(card)
        if drafter in (self.guesses.drafter_of(card.draft_key), self._spared.get(card)):
            return False
        if not self._is_from_outside(card):
            return True
        knows_more = self.learner.has_trees or bool(card.advice_key)
        return knows_more and card.sentence.confidence is not None and not card.sentence.comment(DISPUTED)

    def may_replace(self, card: Card, draft: Sentence, drafter: str) -> bool:
        """Return whether this new draft may take the place of a due one. A clearly surer one from outside stays."""
        if self._is_from_outside(card) and (card.sentence.confidence or 0) > (draft.confidence or 0) + _CLEARLY_SURER:
            self._spared[card] = drafter
            return False
        return True

    def freshen(self, index: int) -> None:
        """Guess a due sentence's guesses and gaps again. Whatever is or may be a person's work stays."""
        card = self.catalogue.cards[index]
        if not (self.model and self.is_due(card)):
            return
        self.learner.prepare_for(card)
        # A file that cannot be written can still be read.
        with suppress(InputError):
            draft = redrafted(card.sentence, self.model)
            if self.may_replace(card, draft, self.learner.drafter(card)):
                [entry] = self.file.entries_for([draft], [self.file.entries[index]])
                self.guesses.record({draft_key(entry.sentence): self.learner.drafter(card)})
                self.replace_drafts({index: entry})

    def replace_drafts(self, drafts: dict[int, Entry]) -> None:
        """Save new drafts in the places of old ones. That is nobody's edit, and keeps no edit from being undone."""
        old_entries = self.file.entries
        self.file.replace_entries(drafts)
        self.history.follow_redrafts({old_entries[index].lines: entry for index, entry in drafts.items()})
        self._follow()

    def replace_advice(self, advised: dict[int, Sentence]) -> None:
        """Save sentences that differ from the file's in their advice alone, and have their drafts made again."""
        pairs = advised.items()
        self.replace_drafts({i: self.file.entries_for([sentence], [self.file.entries[i]])[0] for i, sentence in pairs})
        self.newly_advised |= {self.catalogue.cards[place].name: self.sentence(place) for place in advised}
        self.make_due(advised)

    def edit(self, edit: Edit, tab: str) -> None:
        """Make and save an edit, which this tab can undo. Confirming a suspect arc clears it."""
        if not 0 <= edit.sentence < len(self.file.entries):
            raise InputError("there is no such sentence. Reload the page.")
        doubted = self.suspects.in_sentence(edit.sentence).items() if edit.action == "confirm" else ()
        cleared = next((arc for arc, suspect in doubted if suspect.word == edit.word), None)
        change = self._apply(edit)
        if cleared:
            self.suspects.toggle(cleared)
        self.history.add(tab, change._replace(cleared=cleared))

    def append(self, sentences: list[Sentence], tab: str) -> None:
        """Add the model's drafts at the end of the file, as a change that this tab can undo."""
        end = len(self.file.entries)
        self.history.add(tab, self._write(end, end, sentences))

    def draft(self, sent_ids: Collection[str], counted: Callable[[Iterator[Sentence]], Iterator[Sentence]]) -> None:
        """Draft these sentences where they are unconfirmed, and save them in one step. `counted` shows the progress."""
        if not self.model:
            return
        sentences = self.file.sentences
        places = [
            place
            for place, card in enumerate(self.catalogue.cards)
            if card.sent_id in sent_ids and card.unchecked and len(card.sentence.words) <= MAX_WORDS
        ]
        # Those without any arc are many, and are quicker to parse together.
        raw = [place for place in places if not has_arcs(sentences[place])]
        begun = [place for place in places if has_arcs(sentences[place])]
        if places:
            self.learner.catch_up()
            parsed = self.model.parser.parse([sentences[place] for place in raw], ["checked"])
            drafts = list(counted(chain(parsed, (redrafted(sentences[place], self.model) for place in begun))))
            cards = [self.catalogue.cards[place] for place in raw + begun]
            self.guesses.record(dict(zip(map(draft_key, drafts), map(self.learner.drafter, cards), strict=True)))
            for place, draft in zip(raw + begun, drafts, strict=True):
                sentences[place] = draft
            self.file.replace_all(sentences)
            self._follow()

    def replace_each(self, sentences: dict[int, Sentence], is_drafted: bool = False) -> list[Change]:
        """Save each sentence in the place of the one with its index, in one step, and return those changes.

        Unless the model has just drafted them, the review's own drafts among them are drafted again when next opened.
        """
        old = self.file.entries
        own_drafts = [index for index in sentences if not self._is_from_outside(self.catalogue.cards[index])]
        self.file.replace_each(sentences)
        self._follow()
        if is_drafted:
            self._record(sentences)
        else:
            self.make_due(own_drafts)
        return [Change(index, [old[index]], [self.file.entries[index]]) for index in sorted(sentences)]

    def make_due(self, places: Iterable[int]) -> None:
        """Have the sentences at these places drafted again, because they were changed without the model."""
        self.guesses.record({self.catalogue.cards[place].draft_key: _NO_DRAFTER for place in places})

    def _apply(self, edit: Edit) -> Change:
        start = edit.sentence
        count = 2 if edit.action == "join-sentence" else 1
        stop = min(start + count, len(self.file.entries))
        edited = list(map(self.sentence, range(start, stop)))
        self.learner.prepare_for(self.catalogue.cards[start])
        results = apply_edit(edit, edited, self.file.sentences, self.model)
        return self._write(start, stop, results, edit.action != "comments")._replace(word=edit.word)

    def _write(self, start: int, stop: int, sentences: list[Sentence], is_parsed: bool = True) -> Change:
        change = Change(start, self.file.entries[start:stop], self.file.replace(start, stop, sentences))
        self._follow()
        if is_parsed:
            self._record(range(start, start + len(sentences)))
        return change

    def _record(self, places: Iterable[int]) -> None:
        """Remember that the model has just drafted the sentences that now stand at these places."""
        if self.model:
            cards = [self.catalogue.cards[place] for place in places]
            self.guesses.record({card.draft_key: self.learner.drafter(card) for card in cards})

    def _is_from_outside(self, card: Card) -> bool:
        return has_all_heads(card.sentence) and not self.guesses.drafter_of(card.draft_key)

    def _follow(self) -> None:
        new_cards = self.catalogue.follow(self.file.entries)
        if new_cards:
            self.guesses.notice(card.proposal_key for card in new_cards)
        self.learner.follow(self.catalogue.cards)
