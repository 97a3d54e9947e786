"""A sentence as a request sees it: numbered nodes with named values, and the edges between them."""

import re
import unicodedata
from functools import cached_property, lru_cache
from operator import attrgetter

from fewtrees.corpus.drafts import confirmed_by_word, drafted_fields, highlighted
from fewtrees.corpus.sentence import Sentence, Word, misc_value
from fewtrees.corpus.source_base import clashes_of
from fewtrees.corpus.spacing import nfc
from fewtrees.corpus.translations import keyed_comments, translations

# As in Grew, a node before the first word is the head of the root. It has a form and nothing else.
ANCHOR, ANCHOR_FORM = 0, "__0__"
COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps")
# The parts of a relation, under Grew's names: obl:tmod@x has 1=obl, 2=tmod and deep=x.
LABEL_PARTS = ("1", "2", "deep")
# These prefixes say where an item stands, for a name that could be in either column.
IN_FEATS, IN_MISC = "__FEATS__", "__MISC__"
# The form of the multiword token that a word is part of. No feature can have this name.
TOKEN = "multiword token"
SPELLINGS = ("form", TOKEN, "lemma", "Gloss", "MGloss", "MSeg")

_ACCENTS = re.compile("[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff]")


def folded(text: str) -> str:
    """Return the text in one case and one Unicode form."""
    return nfc(text).casefold()


def bare(text: str) -> str:
    """Return the text in one case, and without accents and tone marks, which are slow to type."""
    return _ACCENTS.sub("", unicodedata.normalize("NFD", text.casefold()))


def stored_name(name: str) -> str:
    """Return a feature's name as CoNLL-U spells it: `Number[psor]` for Grew's `Number__psor`."""
    return re.sub(r"(?<=[^\W_])(?<!__MISC)(?<!__FEATS)__([^\W_]+)$", r"[\1]", name)


def label_parts(label: str) -> dict[str, str]:
    """Return the parts that a relation has, keyed by the names in `LABEL_PARTS`."""
    surface, _, deep = label.partition("@")
    main, _, subtype = surface.partition(":")
    return {name: part for name, part in zip(LABEL_PARTS, (main, subtype, deep), strict=True) if part}


def features_of(word: Word) -> list[str]:
    """Return the items of FEATS, such as `Case=Nom`."""
    return word.feats.split("|") if word.feats else []


def value_of(word: Word, name: str) -> str | None:
    """Return a word's column, part of its relation, feature or MISC item, or None if it has none by this name."""
    if name in COLUMNS:
        value = getattr(word, name)
        return None if value in (None, "") else str(value)
    if name in LABEL_PARTS:
        return label_parts(word.deprel or "").get(name)
    if name.startswith(IN_MISC):
        return misc_value(word.misc, name.removeprefix(IN_MISC))
    if name.startswith(IN_FEATS):
        return misc_value(features_of(word), name.removeprefix(IN_FEATS))
    if word.feats and name in word.feats and (value := misc_value(features_of(word), name)):
        return value
    return misc_value(word.misc, name) if word.misc else None


@lru_cache(maxsize=1 << 16)
def _shared(value: str | None) -> str | None:
    """Return the value in NFC. Equal values become one object, which saves memory and is quick to look up."""
    return nfc(value) if value else None


class Graph:
    """A sentence, with what requests ask of it worked out once. The sentence must not change afterwards."""

    def __init__(self, sentence: Sentence):
        self.sentence = sentence
        self.nodes = range(len(sentence.words) + 1)
        self._columns: dict[str, list[str | None]] = {}

    def column(self, name: str) -> list[str | None]:
        """Return each node's value, in NFC. The list is empty if no node has one."""
        if name not in self._columns:
            values = list(map(_shared, self._values(name)))
            self._columns[name] = values if any(values) else []
        return self._columns[name]

    def value(self, node: int, name: str) -> str | None:
        column = self.column(name)
        return column[node] if column else None

    @cached_property
    def heads(self) -> list[int | None]:
        """Each node's head. One that is unknown, or is no other node of the sentence, is None."""
        words, nodes = self.sentence.words, self.nodes
        return [None, *[word.head if word.head in nodes and word.head != word.id else None for word in words]]

    @cached_property
    def dependents(self) -> list[tuple[int, ...]]:
        """Each node's dependents, in their order."""
        dependents: list[tuple[int, ...]] = [()] * len(self.nodes)
        for node, head in enumerate(self.heads):
            if head is not None:
                dependents[head] += (node,)
        return dependents

    def ancestors(self, node: int) -> set[int]:
        """Return the nodes above this one. A faulty tree's cycle is walked once."""
        found: set[int] = set()
        head = self.heads[node]
        while head is not None and head not in found:
            found.add(head)
            head = self.heads[head]
        return found

    def descendants(self, node: int) -> set[int]:
        """Return the nodes below this one. A faulty tree's cycle is walked once."""
        found: set[int] = set()
        waiting = list(self.dependents[node])
        while waiting:
            dependent = waiting.pop()
            if dependent not in found:
                found.add(dependent)
                waiting += self.dependents[dependent]
        return found

    def is_projective(self) -> bool:
        """Return whether no two edges cross, the root's among them."""
        spans = [sorted((node, head)) for node, head in enumerate(self.heads) if head is not None]
        return not any(left < start < right < end for left, right in spans for start, end in spans)

    @cached_property
    def metadata(self) -> dict[str, str]:
        """Each `# key = value`. A sentence without `# text` has the text that its tokens spell."""
        comments = {key: nfc(value) for key, value in keyed_comments(self.sentence).items()}
        return comments if "text" in comments else comments | {"text": nfc(self.sentence.text)}

    @cached_property
    def guessed_arcs(self) -> set[int]:
        """The words whose head is unknown, or is a guess that nobody has confirmed."""
        if not self.is_draft:
            return set()
        return {node for node, fields in enumerate(confirmed_by_word(self.sentence), 1) if "head" not in fields}

    @cached_property
    def is_draft(self) -> bool:
        """Whether the sentence holds a guess, or its tree is unfinished."""
        return bool(drafted_fields(self.sentence)) or None in map(attrgetter("head"), self.sentence.words)

    @cached_property
    def is_todo(self) -> bool:
        """Whether the sentence waits for review. If words are highlighted, only those need it."""
        if clashes_of(self.sentence):
            return True
        marked = highlighted(self.sentence)
        return not self.guessed_arcs.isdisjoint(marked) if marked else self.is_draft

    @cached_property
    def faulty_nodes(self) -> list[int]:
        """The words that break one of UD's rules. The anchor stands for a fault of the whole sentence."""
        # It loads numpy, which takes longer than a search.
        from fewtrees.ud.validation import check_sentence

        return sorted({finding.word or ANCHOR for finding in check_sentence(self.sentence)})

    @cached_property
    def folded_id(self) -> str:
        return folded(self.sentence.sent_id or "")

    @cached_property
    def bare_text(self) -> str:
        """The text and its translations, as `bare` gives them."""
        text = self.sentence.comment("text") or self.sentence.text
        return bare("\t".join([text, *translations(self.sentence).values()]))

    @cached_property
    def bare_spellings(self) -> str:
        """A line for each word, with its `SPELLINGS` as `bare` gives them."""
        columns = [column[1:] for column in map(self.column, SPELLINGS) if column]
        return bare("\n".join("\t".join(filter(None, values)) for values in zip(*columns, strict=True)))

    def _values(self, name: str) -> list[str | None]:
        words = self.sentence.words
        if name == TOKEN:
            forms = {i: token.form for token in self.sentence.multiwords for i in range(token.first, token.last + 1)}
            return [forms.get(node) for node in self.nodes]
        if name == "textform":
            shown = {token.id if isinstance(token, Word) else token.first: token for token in self.sentence.tokens()}
            return [None, *(shown[word.id].form if word.id in shown else "_" for word in words)]
        if name == "wordform":
            return [None, *(value_of(word, name) or word.form for word in words)]
        if name in COLUMNS and name not in ("id", "head"):
            return [ANCHOR_FORM if name == "form" else None, *map(attrgetter(name), words)]
        return [None, *[value_of(word, name) for word in words]]
