"""The three-way merge of a passage's words: those of the treebank, those of the source, and the base of both."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from fewtrees.annotation.updating.alignment import aligned, gaps, letters_of, likeness
from fewtrees.corpus.digests import digest
from fewtrees.corpus.drafts import ARC
from fewtrees.corpus.open_drafts import checked, confirm, kept, release
from fewtrees.corpus.sentence import TAG_COLUMNS, Sentence, Word, misc_without
from fewtrees.corpus.source_base import SLOTS, Clash, Row, row_of, slot_values
from fewtrees.corpus.spacing import nfc

# A form this like another, among added or removed words, is a respelling of it.
_RESPELLED = 0.6
# A form less like the old one than this, and with another gloss, is another word.
_REPLACED = 0.4


@dataclass(eq=False)
class Placed:
    """A word of an opened sentence, with that sentence's number in the passage and the values that a person gave.

    A word `is_fixed` if a multiword token or an empty node depends on its place, so that only a person may reshape it.
    """

    word: Word
    sentence: int
    values: dict[str, str]
    is_fixed: bool

    @property
    def row(self) -> Row:
        return row_of(self.values)


@dataclass(eq=False)
class Merged:
    """A word of the result, the treebank's and the source's word that it is, and the clashes that it carries."""

    word: Word
    stored: Placed | None
    fresh: Placed | None
    clashes: list[Clash] = field(default_factory=list)


def placed_words(sentences: list[Sentence]) -> list[Placed]:
    """Return the words of some opened sentences as one run."""
    words = []
    for number, sentence in enumerate(sentences):
        in_tokens = {word_id for token in sentence.multiwords for word_id in range(token.first, token.last + 1)}
        for word in sentence.words:
            is_fixed = word.id in in_tokens or bool(sentence.empty_nodes)
            words.append(Placed(word, number, slot_values(word, checked(word) | kept(word)), is_fixed))
    return words


class WordMerge:
    """Merges the source's `fresh` words into the treebank's `stored` ones, which it changes.

    With no `base`, nothing shows who changed what, so gaps are filled and every other difference is a clash.
    """

    def __init__(self, stored: list[Placed], fresh: list[Placed], base: list[Row] | None):
        self.words: list[Merged] = []
        self.is_changed = False
        self._pending_clashes: list[Clash] = []
        if base is None:
            self._merge_unbased(stored, fresh)
        else:
            self._merge(stored, fresh, base)
        self.words[-1].clashes += self._pending_clashes

    def _merge(self, stored: list[Placed], fresh: list[Placed], base: list[Row]) -> None:
        """Merge the words that all three versions have, and each stretch between two of those."""
        in_stored = aligned(base, [placed.row for placed in stored])
        in_fresh = aligned(base, [placed.row for placed in fresh])
        anchors = [
            (place, in_stored[place], in_fresh[place])
            for place in in_stored
            if place in in_fresh and not _is_replaced(base[place], stored[in_stored[place]], fresh[in_fresh[place]])
        ]
        start = (0, 0, 0)
        for in_base, i, j in [*anchors, (len(base), len(stored), len(fresh))]:
            self._merge_stretch(stored[start[1] : i], fresh[start[2] : j], base[start[0] : in_base])
            if in_base < len(base):
                self._merge_word(stored[i], fresh[j], base[in_base])
            start = (in_base + 1, i + 1, j + 1)

    def _merge_unbased(self, stored: list[Placed], fresh: list[Placed]) -> None:
        pairs = list(aligned([placed.row for placed in stored], [placed.row for placed in fresh]).items())
        for (left, right), pair in zip(gaps(pairs, len(stored), len(fresh)), [*pairs, None], strict=True):
            stored_stretch, fresh_stretch = stored[left.start : left.stop], fresh[right.start : right.stop]
            # The same letters in other tokens are a person's split or join.
            self._keep(stored_stretch, fresh_stretch, is_clash=_letters(stored_stretch) != _letters(fresh_stretch))
            if pair:
                self._merge_word(stored[pair[0]], fresh[pair[1]], None)

    def _merge_stretch(self, stored: list[Placed], fresh: list[Placed], base: list[Row]) -> None:
        """Merge a stretch in which one side or both have added, removed, split or joined words."""
        if [_unspaced(placed.row) for placed in fresh] == [_unspaced(row) for row in base]:
            self._keep(stored, fresh, is_clash=False)
        elif _forms(stored) == _forms(fresh):
            for stored_word, fresh_word in zip(stored, fresh, strict=True):
                self._merge_word(stored_word, fresh_word, {})
        elif _is_as_given(stored, base) and not any(placed.is_fixed for placed in (*stored, *fresh)) and self._has_room:
            self._take(stored, fresh, base)
        else:
            self._keep(stored, fresh, is_clash=True)

    @property
    def _has_room(self) -> bool:
        """Whether a word can be added here without disturbing a multiword token or an empty node before it."""
        previous = self.words[-1].stored if self.words else None
        return not (previous and previous.is_fixed)

    def _keep(self, stored: list[Placed], fresh: list[Placed], *, is_clash: bool) -> None:
        if is_clash:
            forms = [placed.word.form for placed in stored]
            words = [placed.values for placed in fresh]
            self._pending_clashes.append(Clash("words", forms=forms, after=self._last_form, words=words))
        for index, placed in enumerate(stored):
            counterpart = fresh[min(index, len(fresh) - 1)] if fresh else None
            self._add(Merged(placed.word, placed, counterpart))

    def _take(self, stored: list[Placed], fresh: list[Placed], base: list[Row]) -> None:
        """Put the source's words in the place of the treebank's. One that is only respelled stays the same word."""
        self.is_changed = True
        is_retokenized = _letters(stored) == _letters(fresh)
        waiting = [] if is_retokenized else list(range(len(stored)))
        for placed in fresh:
            alike = [index for index in waiting if likeness(stored[index].word.form, placed.word.form) >= _RESPELLED]
            if alike:
                waiting = [index for index in waiting if index > alike[0]]
                self._merge_word(stored[alike[0]], placed, base[alike[0]])
            else:
                release(placed.word, ["head", "deprel"])
                self._add(Merged(placed.word, None, placed))

    def _merge_word(self, stored: Placed, fresh: Placed, base: Row | None) -> None:
        merged = Merged(stored.word, stored, fresh)
        stored_row, fresh_row = stored.row, fresh.row
        known = base or {}
        changed = [slot for slot in SLOTS if fresh_row.get(slot) not in (known.get(slot), stored_row.get(slot))]
        # An export that lacks a tier, or was read with other options, must not empty a column.
        is_edited = any(fresh_row[slot] != known.get(slot) for slot in _unspaced(fresh_row))
        for slot in changed:
            is_untouched = stored_row.get(slot) == known.get(slot)
            if slot == "SpaceAfter":
                if base and is_untouched and not stored.is_fixed:
                    self._set(stored.word, slot, fresh.values.get(slot))
            elif slot == "upos" and _has_same_label(stored, fresh) and _is_settled(stored, is_untouched):
                continue
            elif slot not in fresh_row:
                if is_untouched and is_edited:
                    self._set(stored.word, slot, None)
            elif (is_untouched or slot not in stored_row) and not (slot == "form" and stored.is_fixed):
                self._set(stored.word, slot, fresh.values[slot])
            else:
                forms = [stored.word.form]
                merged.clashes.append(Clash("value", slot, fresh.values[slot], forms, self._last_form))
        self._add(merged)

    def _set(self, word: Word, slot: str, value: str | None) -> None:
        self.is_changed = True
        if slot == "form":
            word.form = value or word.form
        elif slot in TAG_COLUMNS:
            release(word, [slot])
            if value:
                setattr(word, slot, value)
                confirm(word, [slot])
        else:
            place = next((i for i, item in enumerate(word.misc) if item.startswith(f"{slot}=")), len(word.misc))
            word.misc = misc_without(word.misc, slot)
            if value:
                word.misc.insert(place, f"{slot}={value}")

    def _add(self, merged: Merged) -> None:
        merged.clashes[:0] = self._pending_clashes
        self._pending_clashes = []
        self.words.append(merged)

    @property
    def _last_form(self) -> str:
        return self.words[-1].word.form if self.words else ""


def _forms(words: Sequence[Placed]) -> list[str]:
    return [nfc(placed.word.form) for placed in words]


def _letters(words: Sequence[Placed]) -> str:
    return letters_of(_forms(words))


def _unspaced(row: Row) -> Row:
    return {slot: value for slot, value in row.items() if slot != "SpaceAfter"}


def _is_as_given(stored: list[Placed], base: list[Row]) -> bool:
    """Return whether these are the words that the source gave, and no value that it gave has been changed."""
    if len(stored) != len(base):
        return False
    pairs = zip(stored, map(_unspaced, base), strict=True)
    return all(placed.row.get(slot, value) == value for placed, row in pairs for slot, value in row.items())


def _is_replaced(base: Row, stored: Placed, fresh: Placed) -> bool:
    """Return whether the source has put another word in this one's place, so that its arcs do not carry over."""
    has_new_form = digest(stored.word.form) == base.get("form") != digest(fresh.word.form)
    has_new_gloss = base.get("Gloss") != fresh.row.get("Gloss")
    return has_new_form and has_new_gloss and likeness(stored.word.form, fresh.word.form) < _REPLACED


def _is_settled(stored: Placed, is_untouched: bool) -> bool:
    """Return whether a person chose the word's UPOS, or confirmed it with its arc. New [tags] then leave it."""
    return "upos" in stored.values and (not is_untouched or checked(stored.word) >= ARC)


def _has_same_label(stored: Placed, fresh: Placed) -> bool:
    """Return whether the source's part of speech is still the one in XPOS. Another UPOS is then a person's choice."""
    return "xpos" in fresh.values and stored.values.get("xpos") == fresh.values["xpos"]
