"""Which sentences of a release are for training, for development and for testing."""

from collections import Counter
from collections.abc import Mapping

from fewtrees.corpus.sentence import Sentence, count_words

SIDES = "train", "dev", "test"

_LEAST_WORDS = 10_000
# A side passes over a document that would take it this far past its size, as long as others will do.
_SLACK = 1.2

Document = list[Sentence]


def wanted_words(total: int) -> dict[str, int]:
    """UD's sizes for the test and dev sides. Training gets the rest."""
    if total < 2 * _LEAST_WORDS:
        return {"test": total, "dev": 0}
    size = max(_LEAST_WORDS, total // 10)
    return {"test": size, "dev": size if total >= 3 * _LEAST_WORDS else 0}


def choose_sides(documents: list[Document], earlier: Mapping[str, list[Sentence]]) -> dict[str, list[Sentence]]:
    """A sentence of the `earlier` sides stays on its side, and the rest of its document joins it.

    New documents go to test, then to dev, then to train, in their order, just as if they were released one by one.
    """
    sentences = [sentence for document in documents for sentence in document]
    side_of = _earlier_sides(sentences, earlier)
    new = []
    for document in documents:
        if known := Counter(side_of[id(sentence)] for sentence in document if id(sentence) in side_of):
            side_of |= {id(sentence): side_of.get(id(sentence), known.most_common(1)[0][0]) for sentence in document}
        else:
            new.append(document)
    for side, wanted in wanted_words(count_words(sentences)).items():
        size = count_words([sentence for sentence in sentences if side_of.get(id(sentence)) == side])
        # A release may lack a training file, but never a test file.
        spares_one = "train" not in side_of.values() and (side == "dev" or len(documents) > 1)
        side_of |= {id(sentence): side for document in _taken(new, size, wanted, spares_one) for sentence in document}
        new = [document for document in new if id(document[0]) not in side_of]
    return {side: [s for s in sentences if side_of.get(id(s), "train") == side] for side in SIDES}


def _taken(documents: list[Document], size: int, wanted: int, spares_one: bool) -> list[Document]:
    """Those that bring a side from `size` words to `wanted`. If `spares_one`, training must be left a document."""
    taken, passed = [], []
    for document in documents:
        if size < wanted and size + count_words(document) <= _SLACK * wanted:
            taken.append(document)
            size += count_words(document)
        else:
            passed.append(document)
    return [*taken, min(passed, key=count_words)] if size < wanted and len(passed) > spares_one else taken


def _earlier_sides(sentences: list[Sentence], earlier: Mapping[str, list[Sentence]]) -> dict[int, str]:
    """A sentence is known by its ID and text, or by either where the other has changed."""
    left = {(sentence.sent_id, sentence.text): side for side, own in earlier.items() for sentence in own}
    side_of = {id(s): left.pop((s.sent_id, s.text)) for s in sentences if (s.sent_id, s.text) in left}
    by_text, by_id = {text: side for (_, text), side in left.items()}, {name: side for (name, _), side in left.items()}
    for sentence in sentences:
        if side := by_text.get(sentence.text) or by_id.get(sentence.sent_id):
            side_of.setdefault(id(sentence), side)
    return side_of
