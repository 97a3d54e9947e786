"""Which sentences of a release are for training, for development and for testing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping
from difflib import SequenceMatcher
from typing import NamedTuple

from fewtrees.corpus.sentence import Sentence, count_words
from fewtrees.corpus.spacing import nfc

SIDES = "train", "dev", "test"

_LEAST_WORDS = 10_000
# A side passes over a document that would take it this far past its size, as long as others will do.
_SLACK = 1.2
# Two sentences with one ID are the same sentence only if this share of their text is the same.
_LEAST_LIKENESS = 0.5

Document = list[Sentence]
Sides = Mapping[str, list[Sentence]]

# What a sentence is known by, the surest first.
_KEYS: list[Callable[[Sentence], Hashable]] = [
    lambda sentence: (sentence.sent_id, nfc(sentence.text)),
    lambda sentence: nfc(sentence.text),
    lambda sentence: sentence.sent_id,
]


class Earlier(NamedTuple):
    """How the sentences relate to an earlier release: the side of each, by its `id()`, and those that are gone."""

    side_of: dict[int, str]
    lost: list[Sentence]


def wanted_words(total: int) -> dict[str, int]:
    """Return UD's sizes for the test and dev sides of a treebank with this many words. Training gets the rest."""
    if total < 2 * _LEAST_WORDS:
        return {"test": total, "dev": 0}
    size = max(_LEAST_WORDS, total // 10)
    return {"test": size, "dev": size if total >= 3 * _LEAST_WORDS else 0}


def choose_sides(documents: list[Document], earlier: Sides) -> dict[str, list[Sentence]]:
    """Divide the documents by UD's sizes, leaving the training side no smaller than the test side.

    A sentence of the `earlier` sides stays on its side, and the rest of its document joins it. The exception is a
    treebank that has outgrown being all test data: its test side is chosen again from among its own documents.
    """
    sentences = [sentence for document in documents for sentence in document]
    total = count_words(sentences)
    wanted = wanted_words(total)
    side_of = match_earlier(sentences, earlier).side_of
    # Documents that were released before come first, so that they fill the test side before any new one does.
    documents = sorted(documents, key=lambda document: not any(id(sentence) in side_of for sentence in document))
    if _has_outgrown_test(earlier, total):
        side_of = {key: side for key, side in side_of.items() if side != "test"}
    free = _join_documents(documents, side_of)

    def words_on(side: str) -> int:
        return count_words([sentence for sentence in sentences if side_of.get(id(sentence)) == side])

    for side in ("test", "dev"):
        if side == "dev":
            most = total - 2 * words_on("test")
        elif wanted["test"] < total:
            most = (total - words_on("dev")) // 2
        else:
            most = total
        taken = _documents_to_add(free, words_on(side), wanted[side], most)
        if side == "test" and free and not taken and not words_on("test"):
            # A release may lack a training file, but never a test file.
            taken = [min(free, key=count_words)]
        side_of |= {id(sentence): side for document in taken for sentence in document}
        free = [document for document in free if id(document[0]) not in side_of]
    return {side: [s for s in sentences if side_of.get(id(s), "train") == side] for side in SIDES}


def match_earlier(sentences: list[Sentence], earlier: Sides) -> Earlier:
    """Find each sentence in an earlier release: by its ID and text, by its text, or by its ID and a similar text."""
    side_of: dict[int, str] = {}
    left = {id(old): (old, side) for side, released in earlier.items() for old in released}
    for key in _KEYS:
        by_key: dict[Hashable, list[Sentence]] = defaultdict(list)
        for old, _ in left.values():
            by_key[key(old)].append(old)
        for sentence in sentences:
            candidates = [] if id(sentence) in side_of else by_key[key(sentence)]
            if candidates and _are_alike(candidates[0], sentence):
                _, side_of[id(sentence)] = left.pop(id(candidates.pop(0)))
    return Earlier(side_of, [old for old, _ in left.values()])


def _are_alike(old: Sentence, new: Sentence) -> bool:
    before, after = nfc(old.text), nfc(new.text)
    return before == after or SequenceMatcher(None, before, after, autojunk=False).ratio() >= _LEAST_LIKENESS


def _has_outgrown_test(earlier: Sides, total: int) -> bool:
    """Tell whether the treebank is large enough for a training file, and its earlier test file stands in the way."""
    wanted = wanted_words(total)["test"]
    train = count_words(earlier.get("train", []))
    test = count_words(earlier.get("test", []))
    return wanted < total and train < test and (not train or test > _SLACK * wanted)


def _join_documents(documents: list[Document], side_of: dict[int, str]) -> list[Document]:
    """Put each new sentence on the side of the rest of its document. Return the documents that have no side yet."""
    free = []
    for document in documents:
        known = Counter(side_of[id(sentence)] for sentence in document if id(sentence) in side_of)
        if not known:
            free.append(document)
            continue
        for sentence in document:
            side_of.setdefault(id(sentence), known.most_common(1)[0][0])
    return free


def _documents_to_add(documents: list[Document], size: int, wanted: int, most: int) -> list[Document]:
    """Return the documents, in their order, that bring a side from `size` words to `wanted`, and never past `most`."""
    taken = []
    passed = []
    for document in documents:
        if size < wanted and size + count_words(document) <= min(_SLACK * wanted, most):
            taken.append(document)
            size += count_words(document)
        elif size + count_words(document) <= most:
            passed.append(document)
    smallest = min(passed, key=count_words, default=None)
    if size < wanted and smallest and size + count_words(smallest) <= most:
        taken.append(smallest)
    return taken
