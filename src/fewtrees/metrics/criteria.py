"""What each CoNLL 2018 metric asks of an aligned pair of words."""

from collections import defaultdict
from collections.abc import Callable, Collection

from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.corpus.spacing import nfc
from fewtrees.metrics.alignment import ROOT, Document, align
from fewtrees.ud.inventory import universal

_CONTENT_RELATIONS = frozenset(
    "acl advcl advmod amod appos ccomp compound conj csubj dep discourse dislocated expl fixed flat goeswith "  # noqa: SIM905
    "iobj list nmod nsubj nummod obj obl orphan parataxis reparandum root vocative xcomp".split()
)
_TAG_COLUMNS = {"UPOS": "upos", "XPOS": "xpos", "UFeats": "feats", "Lemmas": "lemma"}
_FUNCTION_RELATIONS = frozenset(["aux", "case", "cc", "clf", "cop", "det", "mark"])
_UNIVERSAL_FEATURES = frozenset(
    "Abbr Animacy Aspect Case Definite Degree Evident Foreign Gender Mood NumType Number Person Polarity "  # noqa: SIM905
    "Polite Poss PronType Reflex Tense VerbForm Voice".split()
)


def relation(word: Word) -> str:
    """Return a word's universal relation, without any subtype."""
    return universal(word.deprel or "_")


def is_content(word: Word) -> bool:
    """Return whether a word's relation makes it a content word, the only kind that CLAS, MLAS and BLEX count."""
    return relation(word) in _CONTENT_RELATIONS


class AlignedPairs:
    """Two documents' aligned words, and the tests by which a system word is right.

    Each test takes the index `g` of a gold word, and the index `s` of the system word that is aligned with it.
    """

    def __init__(self, gold: Document, system: Document):
        self.gold, self.system = gold, system
        self.pairs = align(gold, system)
        self._in_gold = {ROOT: ROOT} | {s: g for g, s in self.pairs}
        self._gold_function_words = _function_words(gold)
        self._system_function_words = _function_words(system)

    def same(self, value: Callable[[Word], object]) -> Callable[[int, int], bool]:
        """Return the test that both words have the same `value`."""
        return lambda g, s: value(self.gold.words[g].word) == value(self.system.words[s].word)

    def lemma(self, g: int, s: int) -> bool:
        """Test the lemma. Any is right where the gold word has none."""
        gold_lemma = self.gold.words[g].word.lemma
        return gold_lemma is None or nfc(gold_lemma) == nfc(self.system.words[s].word.lemma or "")

    def head(self, g: int, s: int) -> bool:
        """Test that the two words' heads are aligned with each other."""
        return self.gold.words[g].head == self._in_gold.get(self.system.words[s].head)

    def arc(self, g: int, s: int) -> bool:
        """Test the head and the universal relation."""
        return self.head(g, s) and self.same(relation)(g, s)

    def whole_arc(self, g: int, s: int) -> bool:
        """Test the head and the relation with its subtype."""
        return self.head(g, s) and self.same(lambda word: word.deprel)(g, s)

    def morphosyntax(self, g: int, s: int) -> bool:
        """Test the arc, UPOS and features of the word and of each function word that depends on it, as MLAS does."""
        gold_children = self._gold_function_words[g]
        system_children = self._system_function_words[s]
        tags = self.same(lambda word: (relation(word), word.upos, universal_features(word)))
        return (
            self.head(g, s)
            and gold_children == [self._in_gold.get(child) for child in system_children]
            and all(map(tags, [g, *gold_children], [s, *system_children]))
        )


def universal_features(word: Word) -> list[str]:
    """Return, sorted, those of a word's features that the shared task scores."""
    return sorted(item for item in (word.feats or "").split("|") if item.partition("=")[0] in _UNIVERSAL_FEATURES)


def _function_words(document: Document) -> dict[int, list[int]]:
    """Return the indices of the function words that depend on each word."""
    children = defaultdict(list)
    for index, placed in enumerate(document.words):
        if relation(placed.word) in _FUNCTION_RELATIONS:
            children[placed.head].append(index)
    return children


def tag_metrics(gold: list[Sentence], columns: Collection[str]) -> list[str]:
    """Return the metrics of those `columns` that the gold trees nearly fill. Each gap would count as an error."""
    words = [word for sentence in gold for word in sentence.words]
    return [
        metric
        for metric, column in _TAG_COLUMNS.items()
        if column in columns and sum(getattr(word, column) is not None for word in words) >= 0.95 * len(words)
    ]
