"""The three-way merge of a passage's words: those of the treebank, those of the source, and the base of both."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from fewtrees.annotation.updating.alignment import aligned, gaps, letters_of, likeness, moves
from fewtrees.annotation.updating.clitics import Division, divided_as_stated, rewritten
from fewtrees.annotation.updating.placed_words import Placed
from fewtrees.corpus.advice import ADVICE
from fewtrees.corpus.digests import digest
from fewtrees.corpus.drafts import ARC, CONFIDENCE_ITEMS, filled_fields, without_marks
from fewtrees.corpus.open_drafts import checked, confirm, kept, release
from fewtrees.corpus.sentence import TAG_COLUMNS, MultiwordToken, Word, misc_value, misc_without, with_item
from fewtrees.corpus.source_base import SLOTS, Clash, Row
from fewtrees.corpus.spacing import SPACING_ITEMS, nfc
from fewtrees.language.statements import Language

# A form this like another, among added or removed words, is a respelling of it.
_RESPELLED = 0.6
# A form less like the old one than this, and with another gloss, is another word.
_REPLACED = 0.4
# The items of MISC that a reader or a model writes. Any other is a person's note.
_READ_ITEMS = (*SLOTS, *SPACING_ITEMS, "TokenRange", "MPos", "GuessedPos", "GuessedGloss", "GuessedMSeg")
_NO_NOTES = (*_READ_ITEMS, ADVICE, *CONFIDENCE_ITEMS)


@dataclass(eq=False)
class Merged:
    """A word of the result, the treebank's and the source's word that it is or is part of, and its clashes.

    It has the ID that it had in its stored sentence, or 0 if it is new there. The words of a token share their `token`.
    """

    word: Word
    token: MultiwordToken | None
    stored: Placed | None
    fresh: Placed | None
    clashes: list[Clash] = field(default_factory=list)


class WordMerge:
    """Merges the source's `fresh` words into the treebank's `stored` ones, which it changes.

    With no `base`, nothing shows who changed what, so gaps are filled and every other difference is a clash.
    `losses` describes what a person had confirmed and the result lacks, each with the number of its stored sentence.
    """

    def __init__(self, stored: list[Placed], fresh: list[Placed], base: list[Row] | None, language: Language):
        self.words: list[Merged] = []
        self.is_changed = False
        self.losses: list[tuple[int, str]] = []
        self._language = language
        self._pending_clashes: list[Clash] = []
        self._fresh_places = {placed: place for place, placed in enumerate(fresh)}
        # The moved words that have yet to be put in their new places, in the source's order.
        self._moving: deque[tuple[Placed, Placed, Row]] = deque()
        if base is None:
            self._merge_unbased(stored, fresh)
        else:
            self._merge_with_moves(stored, fresh, base)
        self.words[-1].clashes += self._pending_clashes

    def _merge_with_moves(self, stored: list[Placed], fresh: list[Placed], base: list[Row]) -> None:
        """Set aside the words that the source has moved, and put each back in while the others are merged."""
        in_stored = aligned(base, [placed.row for placed in stored])
        in_fresh = moves(base, [placed.row for placed in fresh], _forms(fresh))
        moved = [
            place
            for place in sorted(in_fresh, key=in_fresh.__getitem__)
            if place in in_stored and not stored[in_stored[place]].is_fixed
        ]
        self._moving.extend((stored[in_stored[place]], fresh[in_fresh[place]], base[place]) for place in moved)
        aside = {placed for stored_word, fresh_word, _ in self._moving for placed in (stored_word, fresh_word)}
        self.is_changed = bool(moved)
        self._merge(
            [placed for placed in stored if placed not in aside],
            [placed for placed in fresh if placed not in aside],
            [row for place, row in enumerate(base) if place not in moved],
        )
        while self._moving:
            self._merge_word(*self._moving.popleft())
        self._detach_strays(aside)

    def _add_moved_before(self, stored: Placed | None, fresh: Placed) -> None:
        """Add the moved words that the source has before this word, unless that would put them inside a token."""
        if stored and stored.is_fixed and self.words and self.words[-1].token is stored.division.token is not None:
            return
        while self._moving and self._fresh_places[self._moving[0][1]] < self._fresh_places[fresh]:
            self._merge_word(*self._moving.popleft())

    def _detach_strays(self, moved: set[Placed]) -> None:
        """Make a word that has moved into another of the treebank's sentences a new one there, with all but its arc."""
        previous = 0
        for place, merged in enumerate(self.words):
            if not merged.stored:
                continue
            number = merged.stored.sentence
            if merged.stored in moved:
                later = (other.stored for other in self.words[place:] if other.stored not in moved)
                following = next((placed.sentence for placed in later if placed), number)
                if not previous <= number <= following:
                    if has_persons_arc(merged.word):
                        self.losses.append((number, f"the arc of '{merged.word.form}'"))
                    merged.stored = None
                    merged.word = _as_new(merged.word)
                    continue
            previous = number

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
        elif self._can_take(stored, fresh, base):
            self._take(stored, fresh, base)
        else:
            self._keep(stored, fresh, is_clash=True)

    def _can_take(self, stored: list[Placed], fresh: list[Placed], base: list[Row]) -> bool:
        """Return whether only the source has changed this stretch, and no word that would go holds a person's note."""
        previous = self.words[-1].stored if self.words else None
        if not _is_as_given(stored, base) or any(placed and placed.is_fixed for placed in (previous, *stored, *fresh)):
            return False
        staying = _respellings(stored, fresh).values()
        return not any(_has_additions(stored[i], base[i]) for i in range(len(stored)) if i not in staying)

    def _keep(self, stored: list[Placed], fresh: list[Placed], *, is_clash: bool) -> None:
        if fresh:
            self._add_moved_before(stored[0] if stored else None, fresh[0])
        if is_clash:
            forms = [placed.word.form for placed in stored]
            words = [placed.values for placed in fresh]
            self._pending_clashes.append(Clash("words", forms=forms, after=self._last_form, words=words))
        for index, placed in enumerate(stored):
            counterpart = fresh[min(index, len(fresh) - 1)] if fresh else None
            # The words of a clash stay together, so that the page can find them.
            if counterpart and not is_clash:
                self._add_moved_before(placed, counterpart)
            self._add(placed.division, placed, counterpart)

    def _take(self, stored: list[Placed], fresh: list[Placed], base: list[Row]) -> None:
        """Put the source's words in the place of the treebank's. One that is only respelled stays the same word."""
        self.is_changed = True
        respelled = _respellings(stored, fresh)
        for index, placed in enumerate(fresh):
            if index in respelled:
                self._merge_word(stored[respelled[index]], placed, base[respelled[index]])
                continue
            self._add_moved_before(None, placed)
            division = divided_as_stated(placed.word, self._language)
            self._add(Division(list(map(_as_new, division.words)), division.token), None, placed)
        for index, placed in enumerate(stored):
            if index not in respelled.values():
                self._note_loss(placed, placed.division.words, base[index])

    def _note_loss(self, stored: Placed, dropped: list[Word], base: Row) -> None:
        """Record those of the `dropped` words of a stored one that have a confirmed value which no source gave."""
        host = stored.division.words[stored.division.host]
        for word in dropped:
            # A clitic has its XPOS from the source's morphemes.
            given = base if word.id == host.id else {"xpos": digest(word.xpos)}
            fields = (checked(word) | kept(word)) & filled_fields(word)
            if any(name in ARC or given.get(name) != digest(getattr(word, name)) for name in fields):
                self.losses.append((stored.sentence, f"the word '{word.form}'"))

    def _merge_word(self, stored: Placed, fresh: Placed, base: Row | None) -> None:
        self._add_moved_before(stored, fresh)
        if stored.is_split:
            self._merge_split_word(stored, fresh, base)
        else:
            self._pending_clashes += self._merge_values(stored.word, stored, fresh, base)
            self._add(stored.division, stored, fresh)

    def _merge_split_word(self, stored: Placed, fresh: Placed, base: Row | None) -> None:
        """Merge the source's values into the whole of a host and its clitics, and hand them on to those words."""
        whole = replace(stored.word, misc=stored.word.misc.copy())
        clashes = self._merge_values(whole, stored, fresh, base)
        if whole != stored.word:
            whole.misc = with_item(whole.misc, "MPos", misc_value(fresh.word.misc, "MPos"))
        result = rewritten(stored.division, stored.word, whole, self._language)
        is_reshaped = [word.id for word in result.division.words] != [word.id for word in stored.division.words]
        if is_reshaped and (clashes or stored.is_fixed or any(map(_has_notes, result.dropped))):
            self._keep([stored], [fresh], is_clash=True)
            return
        forms = [self._last_form, *(word.form for word in result.division.words)]
        for word, slot, value in result.refused:
            clashes.append(Clash("value", slot, value, [word.form], forms[result.division.words.index(word)]))
        self._note_loss(stored, result.dropped, base or {})
        self._pending_clashes += clashes
        self._add(result.division, stored, fresh)

    def _merge_values(self, word: Word, stored: Placed, fresh: Placed, base: Row | None) -> list[Clash]:
        """Give the word each value that only the source has changed, and return the clashes over the others."""
        clashes = []
        stored_row, fresh_row = stored.row, fresh.row
        known = base or {}
        changed = [slot for slot in SLOTS if fresh_row.get(slot) not in (known.get(slot), stored_row.get(slot))]
        # An export that lacks a tier, or was read with other options, must not empty a column.
        is_edited = any(fresh_row[slot] != known.get(slot) for slot in _unspaced(fresh_row))
        for slot in changed:
            is_untouched = stored_row.get(slot) == known.get(slot)
            if slot == "SpaceAfter":
                if base and is_untouched and not stored.is_fixed:
                    self._set(word, slot, fresh.values.get(slot))
            elif slot == "upos" and _has_same_label(stored, fresh) and _is_settled(stored, is_untouched):
                continue
            elif slot not in fresh_row:
                if is_untouched and is_edited:
                    self._set(word, slot, None)
            elif (is_untouched or slot not in stored_row) and not (slot == "form" and _is_in_made_token(stored)):
                self._set(word, slot, fresh.values[slot])
            else:
                clashes.append(Clash("value", slot, fresh.values[slot], [word.form], self._last_form))
        return clashes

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
            word.misc = with_item(word.misc, slot, value)

    def _add(self, division: Division, stored: Placed | None, fresh: Placed | None) -> None:
        """Add these words to the result. The first carries the clashes that have been found since the last."""
        for word in division.words:
            self.words.append(Merged(word, division.token, stored, fresh, self._pending_clashes))
            self._pending_clashes = []

    @property
    def _last_form(self) -> str:
        return self.words[-1].word.form if self.words else ""


def has_persons_arc(word: Word) -> bool:
    """Return whether a word of an opened sentence has a head or a relation that is not just a model's guess."""
    return bool((checked(word) | kept(word)) & ARC)


def _as_new(word: Word) -> Word:
    """Return a copy of the word without its ID and all else that counts the words of its sentence."""
    word = replace(word, id=0, deps=None, misc=misc_without(word.misc, ADVICE))
    release(word, ARC)
    return word


def _respellings(stored: list[Placed], fresh: list[Placed]) -> dict[int, int]:
    """Map the place of each fresh word of a stretch that is only a respelling to that of its stored word."""
    if _letters(stored) == _letters(fresh):
        return {}
    places: dict[int, int] = {}
    for index, placed in enumerate(fresh):
        waiting = range(max(places.values(), default=-1) + 1, len(stored))
        alike = [place for place in waiting if likeness(stored[place].word.form, placed.word.form) >= _RESPELLED]
        if alike:
            places[index] = alike[0]
    return places


def _has_notes(word: Word) -> bool:
    return bool(misc_without(without_marks(word.misc), *_NO_NOTES))


def _has_additions(stored: Placed, base: Row) -> bool:
    """Return whether a person has given the word a note, or a gloss or the like where the source gave none."""
    added = _unspaced(stored.row).keys() - base.keys() - set(TAG_COLUMNS)
    return bool(added) or any(map(_has_notes, [stored.word, *stored.division.words]))


def _is_in_made_token(stored: Placed) -> bool:
    """Return whether the word is part of a multiword token that is no host with its clitics."""
    return stored.division.token is not None and not stored.is_split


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
