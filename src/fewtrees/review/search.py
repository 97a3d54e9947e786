"""Finding sentences and words by a query such as `rel:nsubj head.upos:VERB is:confirmed`.

Each word is a line of `name:value` between tabs, so that a condition is a test for a substring.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.corpus.translations import translations
from fewtrees.errors import InputError
from fewtrees.ud.inventory import universal
from fewtrees.ud.validation import check_sentence

_TERM = re.compile(r'(?:([A-Za-z.]+)[:=])?(?:"((?:[^"]|"")+)"(?!\S)|(\S+))')
_ALIASES = {"word": "form", "tag": "upos", "pos": "upos", "feats": "feat", "relation": "rel", "head": "head.form"}
_ALIASES |= {"status": "is", "head.tag": "head.upos"}
_OF_A_HEAD = ("form", "lemma", "upos", "gloss", "morph")
_WORD_FIELDS = (*_OF_A_HEAD, "xpos", "feat", "rel", "deprel", "arc", *(f"head.{name}" for name in _OF_A_HEAD))
_STATUSES = ("draft", "confirmed", "todo", "faulty")
_GLOSS_NAMES = {"Gloss": "gloss", "MGloss": "gloss", "MSeg": "morph"}
_PARTS = {"gloss": re.compile(r"[-=.+: ]"), "morph": re.compile(r"[-=+ ]")}
_ACCENTS = re.compile("[\u0300-\u036f]")


# A sentence's index, and the IDs of the words that were found in it. 0 stands for the whole sentence.
Hits = tuple[int, list[int]]


@dataclass(frozen=True)
class Precedent:
    """One way in which something was annotated, how often, and the query that finds those places."""

    label: str
    times: int
    query: str


class Searchable:
    """`spellings` has a line for each word too, with only what a plain word of a query may be part of."""

    def __init__(self, sentence: Sentence, unchecked: set[int], statuses: list[str]):
        self.sentence, self.statuses = sentence, statuses
        own, spellings, lines = {}, [], []
        for word in sentence.words:
            glosses = _glosses(word)
            parts = {f"\t{name}:{part}" for name, value in glosses for part in (value, *_PARTS[name].split(value))}
            own[word.id] = f"\tform:{word.form}\tlemma:{word.lemma or '_'}\tupos:{word.upos or '_'}{''.join(parts)}"
            spellings.append("\t".join([word.form, word.lemma or "", *(value for _, value in glosses)]))
        for word in sentence.words:
            relation, features = word.deprel or "_", (word.feats or "_").replace("|", "\tfeat:")
            head = own.get(word.head or 0, "").replace("\t", "\thead.")
            lines.append(
                f"{own[word.id]}\txpos:{word.xpos or '_'}\tfeat:{features}\tdeprel:{relation}\trel:{relation}"
                f"\trel:{universal(relation)}\tarc:{'guessed' if word.id in unchecked else 'confirmed'}{head}\t"
            )
        self.lines, self.spellings = _folded("\n".join(lines)), _bare("\n".join(spellings))
        self.sent_id = _folded(sentence.sent_id or "")
        self.text = _bare("\t".join([sentence.comment("text") or sentence.text, *translations(sentence).values()]))

    @cached_property
    def faulty_words(self) -> list[int]:
        return sorted({finding.word or 0 for finding in check_sentence(self.sentence)})


def search(query: str, sentences: Sequence[Searchable]) -> list[Hits]:
    """All of the query's terms must hold, and those on a word for the same word."""
    whole = _folded(query.strip())
    if whole and (named := [(index, [0]) for index, s in enumerate(sentences) if s.sent_id == whole]):
        return named
    found, conditions, plain, is_faulty = list(enumerate(sentences)), [], "", False
    for name, value, is_quoted in _terms(query):
        folded, bare = _folded(value), _bare(value)
        if name in _WORD_FIELDS:
            conditions.append(_condition(name, folded, is_quoted))
        elif name == "is":
            if folded not in _STATUSES:
                raise InputError(f"there is no status '{value}'. Use one of {', '.join(_STATUSES)}.")
            is_faulty |= folded == "faulty"
            found = [(i, s) for i, s in found if (s.faulty_words if folded == "faulty" else folded in s.statuses)]
        elif name == "id":
            found = [(i, s) for i, s in found if folded in s.sent_id]
        elif name == "text":
            found = [(i, s) for i, s in found if bare in s.text]
        else:
            found = [(i, s) for i, s in found if bare in s.text or bare in s.spellings or folded in s.sent_id]
            plain = plain or bare
    if not conditions:
        return [(i, s.faulty_words if is_faulty else [_word_with(plain, s.spellings)]) for i, s in found]
    for condition in conditions:
        found = [(i, s) for i, s in found if condition(s.lines)]
    hits = []
    for index, sentence in found:
        lines = sentence.lines.split("\n")
        words: Sequence[int] = [w for w in sentence.faulty_words if w] if is_faulty else range(1, len(lines) + 1)
        for condition in conditions:
            words = [word for word in words if condition(lines[word - 1])]
        hits += [(index, list(words))] * bool(words)
    return hits


def precedents(index: int, word_id: int, sentences: Sequence[Searchable]) -> dict[str, list[Precedent]]:
    """How this word was annotated in the other confirmed arcs, and how this pair of it and its head was."""
    own = sentences[index].sentence
    word = own.words[word_id - 1]
    form, head = _quoted(word.form), _head_of(word, own)
    ways: dict[str, Counter[tuple[str, str]]] = {"word": Counter(), "pair": Counter()}
    for place, word_ids in search(f"form:{form} arc:confirmed", sentences):
        sentence = sentences[place].sentence
        for other in (sentence.words[i - 1] for i in word_ids if (place, i) != (index, word_id)):
            its_head, tag, relation = _head_of(other, sentence), other.upos or "_", other.deprel or "_"
            ways["word"][f"{tag} {relation}", f"upos:{_quoted(tag)} deprel:{_quoted(relation)}"] += 1
            if head and its_head and _folded(its_head.form) == _folded(head.form):
                ways["pair"][relation, f"head:{_quoted(head.form)} deprel:{_quoted(relation)}"] += 1
    return {
        kind: [Precedent(label, n, f"form:{form} {rest} arc:confirmed") for (label, rest), n in counts.most_common()]
        for kind, counts in ways.items()
    }


def _terms(query: str) -> Iterator[tuple[str, str, bool]]:
    """Each with its field, its value, and whether that was in quotes. An unknown field is part of a plain word."""
    for term in _TERM.finditer(query):
        name = _ALIASES.get((term[1] or "").lower(), (term[1] or "").lower())
        if name and name not in (*_WORD_FIELDS, "is", "id", "text"):
            yield "", term[0], False
        else:
            yield name, term[3] or term[2].replace('""', '"'), not term[3]


def _condition(name: str, value: str, is_quoted: bool) -> Callable[[str], object]:
    pieces = [value] if is_quoted else re.split(r"\*+", value)
    if len(pieces) == 1:
        needle = f"\t{name}:{value}\t"
        return lambda text: needle in text
    # Each * takes as little as it can and gives nothing back, so no pattern is slow.
    middle = "".join(f"(?>[^\t]*?{re.escape(piece)})" for piece in pieces[1:-1])
    return re.compile(f"\t{re.escape(name)}:{re.escape(pieces[0])}{middle}[^\t]*{re.escape(pieces[-1])}\t").search


def _glosses(word: Word) -> list[tuple[str, str]]:
    items = (item.partition("=") for item in word.misc)
    return [(_GLOSS_NAMES[name], value) for name, _, value in items if name in _GLOSS_NAMES]


def _word_with(text: str, spellings: str) -> int:
    return spellings.count("\n", 0, spellings.index(text)) + 1 if text and text in spellings else 0


def _head_of(word: Word, sentence: Sentence) -> Word | None:
    return sentence.words[word.head - 1] if word.head and word.head <= len(sentence.words) else None


def _quoted(value: str) -> str:
    return '"' + value.replace('"', '""') + '"'


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _bare(text: str) -> str:
    """Without accents and tone marks, which are slow to type."""
    return _ACCENTS.sub("", unicodedata.normalize("NFD", text.casefold()))
