"""Which words of two versions of a passage are the same words, and how alike two texts are."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher

from fewtrees.corpus.digests import digest
from fewtrees.corpus.source_base import Row
from fewtrees.corpus.spacing import nfc

# Shorter runs of letters are often shared by chance.
_TELLING_RUN = 3

# Ways to recognise a word, the surest first. A word without a gloss is like no other by its gloss.
_KEYS: list[Callable[[Row], Hashable]] = [
    lambda row: (row.get("form"), row.get("Gloss")),
    lambda row: row.get("form"),
    lambda row: row.get("Gloss") or object(),
]


def aligned(first: Sequence[Row], second: Sequence[Row]) -> dict[int, int]:
    """Map places in the first version to places in the second, in order.

    Between recognised words, as many words on one side as on the other are taken to be respellings.
    """
    pairs: list[tuple[int, int]] = []
    for key in _KEYS:
        for left, right in list(gaps(pairs, len(first), len(second))):
            matcher = SequenceMatcher(None, [key(first[i]) for i in left], [key(second[j]) for j in right], False)
            for i, j, size in matcher.get_matching_blocks():
                pairs += zip(left[i : i + size], right[j : j + size], strict=True)
        pairs.sort()
    for left, right in list(gaps(pairs, len(first), len(second))):
        if len(left) == len(right):
            pairs += zip(left, right, strict=True)
    return dict(sorted(pairs))


def moves(base: Sequence[Row], fresh: Sequence[Row], fresh_forms: Sequence[str]) -> dict[int, int]:
    """Map the old place of each word that has moved past others to its new place.

    Such a word has kept its gloss and its form, though it may have gained or lost a capital at the start.
    """

    def is_same(old: int, new: int) -> bool:
        form = fresh_forms[new]
        spellings = (form, form[:1].lower() + form[1:], form[:1].upper() + form[1:])
        digests = [digest(spelling) for spelling in spellings]
        return base[old].get("Gloss") == fresh[new].get("Gloss") and base[old].get("form") in digests

    staying = {old: new for old, new in aligned(base, fresh).items() if is_same(old, new)}
    waiting = sorted(set(range(len(fresh))) - set(staying.values()))
    moved = {}
    for old in range(len(base)):
        found = [] if old in staying else [new for new in waiting if is_same(old, new)]
        if found:
            moved[old] = found[0]
            waiting.remove(found[0])
    return moved


def gaps(pairs: list[tuple[int, int]], first_length: int, second_length: int) -> Iterator[tuple[range, range]]:
    """Yield the unpaired places of both versions before each pair, and after the last."""
    first_start = second_start = 0
    for first_place, second_place in [*pairs, (first_length, second_length)]:
        yield range(first_start, first_place), range(second_start, second_place)
        first_start, second_start = first_place + 1, second_place + 1


def count_same_forms(first: Sequence[Row], second: Sequence[Row]) -> int:
    """Return how many words stand in both versions, in order and spelled alike."""
    matcher = SequenceMatcher(None, [row.get("form") for row in first], [row.get("form") for row in second], False)
    return sum(block.size for block in matcher.get_matching_blocks())


def letters_of(texts: Iterable[str]) -> str:
    """Return the letters and digits of these texts, in lower case. Where they have none, return their marks."""
    joined = "".join(nfc("".join(texts)).casefold().split())
    return "".join(filter(str.isalnum, joined)) or joined


def likeness(first: Sequence[Hashable], second: Sequence[Hashable]) -> float:
    """Return a number from 0, for nothing in common or nothing at all, to 1 for equal sequences."""
    return SequenceMatcher(None, first, second, False).ratio() if first and second else 0.0


def count_shared_letters(first: str, second: str) -> int:
    """Return how many letters stand in both texts, in order, in runs that are unlikely to be chance."""
    least = min(_TELLING_RUN, len(first), len(second))
    blocks = SequenceMatcher(None, first, second, False).get_matching_blocks()
    return sum(block.size for block in blocks if block.size >= least)
