"""Counts of confirmed trees: what the words that share a key were tagged as, attached to, and the heads of."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from fewtrees.corpus.sentence import Sentence, has_all_heads, stretches
from fewtrees.features.counts.keys import KEYS, word_keys, word_origins
from fewtrees.features.counts.tally import Hashes, LeftOut, Lookup, Tally, combined
from fewtrees.features.glosses import gloss_of
from fewtrees.features.hints import confirmed_hints
from fewtrees.ud.inventory import RELATIONS, UPOS_TAGS, universal
from fewtrees.utils.arrays import Ints, Singles

TAG_NUMBERS = {tag: number for number, tag in enumerate(sorted(UPOS_TAGS))}
RELATION_NUMBERS = {relation: number for number, relation in enumerate(sorted(RELATIONS))}
_DISTANCE_ENDS = (1, 2, 5)

# Where each group of cells begins. The groups on arcs have two cells a value: before the head, and after it.
_TAG = 0
_RELATION = _TAG + len(TAG_NUMBERS)
_HEAD_TAG = _RELATION + 2 * len(RELATION_NUMBERS)
_DISTANCE = _HEAD_TAG + 2 * len(TAG_NUMBERS)
_DEPENDENT = _DISTANCE + 2 * (len(_DISTANCE_ENDS) + 1)
# Trees may be partial, so three totals are kept: words with a tag, with a head, and with all their dependents known.
_TAGGED = _DEPENDENT + len(RELATION_NUMBERS)
_ATTACHED, _COMPLETE = _TAGGED + 1, _TAGGED + 2
_GROUPS = {
    _TAGGED: slice(_TAG, _RELATION),
    _ATTACHED: slice(_RELATION, _DEPENDENT),
    _COMPLETE: slice(_DEPENDENT, _TAGGED),
}

# The network gets each total twice, in these last cells: as n / (n + 1), and as a logarithm.
SUPPORT_CELLS = 2 * len(_GROUPS)
CELLS = _TAGGED + SUPPORT_CELLS
PROFILE_SIZE = 2 * len(RELATION_NUMBERS) + 2
# Larger totals look like this one, since training has shown the network no more.
_LARGEST_TOTAL = 3000
_STRETCH_WORDS = 20_000
# Each change of the examples adds a table to look up. Past this many, all but the first are merged.
_MOST_TALLIES = 8


@dataclass(frozen=True)
class ExampleCounts:
    """The counts are the sum of `tallies`, so that a few trees can be added to many without sorting them all again."""

    tallies: tuple[Tally, ...] = ()
    left_out: LeftOut | None = None

    @classmethod
    def leave_one_out(cls, sentences: Sequence[Sentence]) -> "ExampleCounts":
        """Count these sentences, and leave each of them out for its own words."""
        if not sentences:
            return cls()
        events = _events(sentences)
        return cls((Tally.of(*events),), LeftOut.of(*events, word_origins(sentences)))

    def changed(self, added: Sequence[Sentence], removed: Sequence[Sentence] = ()) -> "ExampleCounts":
        """Return these counts with some sentences more, and some fewer. Every value in them counts as confirmed."""
        parts = [Tally.of(*_events(stretch)) for stretch in stretches(added, _STRETCH_WORDS)]
        parts += [Tally.of(*_events(stretch)).negated() for stretch in stretches(removed, _STRETCH_WORDS)]
        change = parts[0] if len(parts) == 1 else Tally.sum(parts)
        if not len(change.entries):
            return self
        first, *later = *self.tallies, change
        if len(later) >= _MOST_TALLIES:
            later = [Tally.sum(later)]
        return replace(self, tallies=(first, *later))

    def leaving_out(self, sentences: Sequence[Sentence]) -> "ExampleCounts":
        """Return counts in which none of these sentences, which must have been counted, can read its own values."""
        return replace(self, left_out=LeftOut.of(*_events(sentences), word_origins(sentences)) if sentences else None)

    def table(self, lookup: Lookup) -> Singles:
        """Return the [rows, CELLS] counts that a lookup asks for."""
        return lookup.table(self.tallies, self.left_out, CELLS)

    def usual_tags(self, form_keys: Hashes) -> Ints:
        """Return the number of each form's commonest confirmed tag, or -1 where it has none."""
        lookup = Lookup.of(form_keys[:, None], np.zeros_like(form_keys))
        tags = self.table(lookup)[:, _GROUPS[_TAGGED]]
        return np.where(tags.any(1), tags.argmax(1), -1)[lookup.rows[:, 0]]

    def arcs(self) -> int:
        """Return the number of confirmed heads."""
        any_word = combined(np.ones((1, 1), np.uint64), np.full((1, 1), len(KEYS), np.uint64))
        return int(self.table(Lookup.of(any_word, np.zeros(1, np.uint64)))[0, _ATTACHED])


def fingerprint(sentence: Sentence) -> int:
    """Return a 64-bit hash of all that is counted in the sentence."""
    rows = [(word.form, word.upos, word.feats or "", gloss_of(word), word.head, word.deprel) for word in sentence.words]
    return int.from_bytes(blake2b(ascii(rows).encode(), digest_size=8).digest())


def fill_gaps(table: Singles, stand_ins: Singles) -> None:
    """Add other counts to a table, in place, under each key at which it has no arc."""
    stand_ins[table[..., _ATTACHED] > 0] = 0
    table += stand_ins


def profile_of(counts: Singles) -> Singles:
    """Summarise rows of counts under the key "any word": each relation's side and frequency, and the totals."""
    before, after = counts[:, _RELATION:_HEAD_TAG:2], counts[:, _RELATION + 1 : _HEAD_TAG : 2]
    balance = (before - after) / (before + after + 1)
    frequency = np.log1p(100 * (before + after) / (counts[:, _ATTACHED, None] + 10)) / 3
    return np.concatenate([balance, frequency, _magnitude(counts[:, [_TAGGED, _ATTACHED]])], 1)


def shares_of(table: Singles) -> NDArray[np.uint8]:
    """Turn a table of counts, in place, into the square roots of shares, and return those in steps of 1/255."""
    totals = table[..., list(_GROUPS)]
    for number, cells in enumerate(_GROUPS.values()):
        # A little is added to the total, so that one sighting does not look like a rule.
        table[..., cells] *= 255**2 / (totals[..., number, None] + 0.7)
    np.sqrt(table, out=table)
    table[..., _TAGGED:] = 255 * np.concatenate([totals / (totals + 1), _magnitude(totals)], -1)
    return table.astype(np.uint8)


def _magnitude(totals: Singles) -> Singles:
    """Return the totals' logarithms, scaled to lie between 0 and 1."""
    magnitudes: Singles = np.log1p(totals.clip(max=_LARGEST_TOTAL)) / np.float32(np.log1p(_LARGEST_TOTAL))
    return magnitudes


def _events(sentences: Sequence[Sentence]) -> tuple[Hashes, Ints, Ints]:
    """Return what there is to count in these sentences, as the arguments of `Tally.of`."""
    keys = word_keys(sentences, [confirmed_hints(word) for sentence in sentences for word in sentence.words])
    cells_by_word = [cells for sentence in sentences for cells in _cells(sentence)]
    words = np.repeat(np.arange(len(keys)), list(map(len, cells_by_word)))
    return keys, words, np.array([cell for cells in cells_by_word for cell in cells], np.int64)


def _cells(sentence: Sentence) -> list[set[int]]:
    """Return the cells that each word counts towards. Labels that are not UD's have none."""
    words = sentence.words
    is_complete = has_all_heads(sentence)
    cells_by_word: list[set[int]] = [{_COMPLETE} if is_complete else set() for _ in words]
    for word, cells in zip(words, cells_by_word, strict=True):
        if word.upos in TAG_NUMBERS:
            cells.update((_TAGGED, _TAG + TAG_NUMBERS[word.upos]))
        if word.head is None:
            continue
        cells.add(_ATTACHED)
        side = 1 if word.id > word.head else 0
        relation = RELATION_NUMBERS.get(universal(word.deprel or ""))
        if relation is not None:
            cells.add(_RELATION + 2 * relation + side)
        if word.head:
            cells.add(_DISTANCE + 2 * bisect_left(_DISTANCE_ENDS, abs(word.head - word.id)) + side)
            head_tag = words[word.head - 1].upos
            if head_tag in TAG_NUMBERS:
                cells.add(_HEAD_TAG + 2 * TAG_NUMBERS[head_tag] + side)
            if is_complete and relation is not None:
                cells_by_word[word.head - 1].add(_DEPENDENT + relation)
    return cells_by_word
