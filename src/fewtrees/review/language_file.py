"""A review's own language file, which lies beside its treebank, and the effect of a change to it on the drafts."""

from pathlib import Path

from fewtrees.corpus.drafts import DISPUTED
from fewtrees.corpus.outputs import keep_copy
from fewtrees.corpus.sentence import Sentence, has_all_heads
from fewtrees.corpus.treebank_file import Entry
from fewtrees.language.applying import applied
from fewtrees.language.file import parse_language, path_beside, read_language, with_entry
from fewtrees.language.inventory import Census, Inventory
from fewtrees.language.statements import Language, tag_key
from fewtrees.review.catalogue import Card
from fewtrees.review.editing.edits import redrafted_where_possible
from fewtrees.review.editor import Editor
from fewtrees.review.store.guesses import draft_key
from fewtrees.review.store.history import Change, Restatement
from fewtrees.review.store.memory import Memory
from fewtrees.utils.files import write_text

# In the memory: the text that --language last gave, and the text that the treebank's drafts were last brought up to.
_GIVEN = "given language"
_APPLIED = "applied language"
# No model has this name, so a draft that is recorded under it is due.
_OUTDATED = "before the language file changed"


class LanguageFile:
    """Keeps the drafts and the model of a review in step with its language file. Callers hold the review's `turn`."""

    def __init__(self, editor: Editor, memory: Memory):
        self.path = path_beside(editor.file.path)
        self._editor = editor
        self._memory = memory

    @property
    def language(self) -> Language:
        """What is in force: the file as it was last read, or else what the model remembers."""
        learner = self._editor.learner
        return learner.language or (learner.model.language if learner.model else Language())

    def inventory(self) -> Inventory:
        """Return the treebank's parts of speech, labels, glosses and clitics, and what each is taken for."""
        return Census(self._editor.file.sentences).inventory(self.language)

    def unmatched(self) -> list[str]:
        """Return a message for each entry that matches no word of the treebank."""
        return Census(self._editor.file.sentences).unmatched(self.language)

    def take(self, given: Path) -> list[str]:
        """Make a copy of this file the review's own, and return what there is to say.

        If it is what was given last time, the review's file stays, with all that has been changed in it since.
        """
        text = read_language(given).text
        notices = []
        if self.path.exists() and self.path.samefile(given):
            return []
        if self.path.exists() and text == self._memory.fact(_GIVEN):
            if read_language(self.path).text != text:
                notices.append(f"{self.path.name} has been changed since it was copied from {given.name}, and counts.")
            return notices
        copies = (text.encode(), (self._memory.fact(_GIVEN) or "").encode())
        if self.path.exists() and self.path.read_bytes() not in copies:
            notices.append(f"The review's earlier language file is kept as {keep_copy(self.path, 'review').name}.")
        write_text(self.path, [text])
        self._memory.set_fact(_GIVEN, text)
        return [*notices, f"The review keeps its own copy of {given.name}, in {self.path.name}."]

    def set_entry(self, section: str | None, key: str, value: object) -> Restatement:
        """Set one entry in the file, or with None remove it, and apply that.

        The arguments are those of `with_entry`. A value that makes no sense is refused, and nothing is written.
        """
        self.refresh()
        stored = read_language(self.path) if self.path.exists() else parse_language(self.language.text, str(self.path))
        text = with_entry(stored, section, key, value).text
        write_text(self.path, [text])
        return Restatement(stored.text, text, self.refresh())

    def take_back(self, restatement: Restatement) -> Restatement | None:
        """Reverse a change to the file, and return the one that did it, or None if the file has been changed since."""
        if not self.path.exists() or read_language(self.path).text != restatement.new:
            return None
        editor = self._editor
        before = editor.file.entries
        write_text(self.path, [restatement.old])
        self.refresh()
        # Applying the old statements does not bring everything back, such as a word whose clitic was split off.
        places = [(change.place(editor.file.entries), change) for change in restatement.changes]
        editor.replace_drafts({index: change.old[0] for index, change in places if index is not None})
        return Restatement(restatement.new, restatement.old, _changes(before, editor.file.entries))

    def refresh(self) -> list[Change]:
        """Read the file, and if it has changed, apply it. Return the changes that this made to sentences.

        Tags, clitics, features and lemmas change at once, and no value that a person confirmed does. Every draft also
        becomes due, so that its tree is drawn again when it is next shown, or by `Review.update_drafts`.
        """
        earlier = self._memory.fact(_APPLIED) or ""
        if not (self.path.exists() or earlier):
            return []
        language = read_language(self.path if self.path.exists() else None)
        if language != self._editor.learner.language:
            self._editor.learner.state(language)
        if language.text == earlier:
            return []
        changed = self._apply(language, parse_language(earlier))
        self._memory.set_fact(_APPLIED, language.text)
        return changed

    def _apply(self, language: Language, earlier: Language) -> list[Change]:
        editor = self._editor
        editor.refresh()
        old_tags, new_tags = earlier.tag_table(), language.tag_table()
        labels = {tag_key(key) for key in {*earlier.tags, *language.tags} if old_tags.upos(key) != new_tags.upos(key)}
        steers_otherwise = (language.order, language.glosses) != (earlier.order, earlier.glosses)
        entries = {}
        outdated = []
        cards = editor.catalogue.cards
        sentences = self._with_trees_again(cards, [applied(card.sentence, language, labels) for card in cards])
        for index, (card, sentence) in enumerate(zip(cards, sentences, strict=True)):
            if sentence is not card.sentence:
                [entries[index]] = editor.file.entries_for([sentence], [editor.file.entries[index]])
                sentence = entries[index].sentence
            if editor.guesses.drafter_of(card.draft_key) or (steers_otherwise and _is_a_models_draft(card)):
                outdated.append(draft_key(sentence))
        before = editor.file.entries
        if entries:
            editor.replace_drafts(entries)
        editor.guesses.record(dict.fromkeys(outdated, _OUTDATED))
        return _changes(before, editor.file.entries)

    def _with_trees_again(self, cards: list[Card], sentences: list[Sentence]) -> list[Sentence]:
        """Draft those of the cards' new sentences that have lost their trees, as one does whose clitic is split off."""
        had_trees = [place for place, card in enumerate(cards) if has_all_heads(card.sentence)]
        broken = [place for place in had_trees if not has_all_heads(sentences[place])]
        if not (broken and self._editor.model):
            return sentences
        self._editor.learner.catch_up()
        drafts = redrafted_where_possible([sentences[place] for place in broken], self._editor.model)
        by_place = dict(zip(broken, drafts, strict=True))
        return [by_place.get(place, sentence) for place, sentence in enumerate(sentences)]


def _changes(before: list[Entry], after: list[Entry]) -> list[Change]:
    pairs = enumerate(zip(before, after, strict=True))
    return [Change(index, [old], [new]) for index, (old, new) in pairs if old.lines != new.lines]


def _is_a_models_draft(card: Card) -> bool:
    """Tell whether a draft's guesses are a parser's, and not one of two annotators' values."""
    return bool(card.unchecked) and card.sentence.confidence is not None and not card.sentence.comment(DISPUTED)
