"""Reading a language model's reply, however it was laid out or pasted, and giving its answers to the sentences.

A reply is only ever data: nothing is taken from it but labels, numbers and relations. An answer that does not clearly
fit its sentence's words is left out, so that the sentence is asked about again.
"""

import html
import re
import sys
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from fewtrees.annotation.advising.examples import has_confirmed_tree
from fewtrees.annotation.advising.showing import LABEL, TRANSLATION, Label, checksum
from fewtrees.corpus.advice import Advice, give_advice, has_advice
from fewtrees.corpus.sentence import Sentence, copied
from fewtrees.errors import InputError, warn
from fewtrees.ud.inventory import RELATIONS, universal
from fewtrees.utils.files import STANDARD_STREAM, StrPath, marked_encoding
from fewtrees.utils.terminal import counted

# The adviser's name where the user has given none.
CHAT = "a chat"
MAX_REPLY_BYTES = 20_000_000
# An answer is taken if it has usable advice for this share of its sentence's words.
_ENOUGH = 0.8

_NUMBER = r"(?<![\w=])([0-9]{1,4})(?![0-9])"
_RELATION = r"([A-Za-z][A-Za-z_]{0,30}(?:[:@][A-Za-z][A-Za-z_]{0,30}){0,3})(?![\w=])"
_NUMBERED_ITEM = re.compile(rf"{_NUMBER} ?(?:=>?|-?>|→|:) ?([0-9]{{1,4}}) ?[:/(, ] ?{_RELATION}")
_BARE_ITEM = re.compile(rf"{_NUMBER}: ?{_RELATION}")
_ROW = re.compile(r"[-•|> ]{0,8}([0-9]{1,4})([-.][0-9]{1,4})?[.):]?[ |,;](.*)")
_HEAD_FIRST = re.compile(rf"{_NUMBER}[ |,;:(/]{{1,5}}{_RELATION}")
_RELATION_FIRST = re.compile(rf"(?<![\w:]){_RELATION}[ |,;:(/→>-]{{1,5}}{_NUMBER}")
# What follows a label that was copied badly is about another sentence.
_DAMAGED_LABEL = re.compile(r"\bS(?=[a-z]{0,10}[0-9])[0-9a-z]{6,20}\b")
_QUOTED = re.compile(r'["“][^"“”]*["”]')
_TRANSLATION_LINE = re.compile(rf"(?m)^[^\w\n]{{0,8}}{TRANSLATION}.*$")
# Bold, code, escapes, and what stands for a byte of an older encoding or for half a UTF-16 letter.
_MARKUP = str.maketrans(dict.fromkeys("*`\0\u200b\u200e\u200f\u2060\ufeff") | dict.fromkeys("\\\ufffd", " "))


class Answer(NamedTuple):
    """The advice for each word of the sentence that has this label."""

    label: Label
    advice: list[Advice | None]


@dataclass
class Reply:
    """What a reply says: its answers, by their sentences' checksums, and the checksums of those that are of no use.

    An `unfit` answer is cut short or senseless, or does not have its sentence's words. A `foreign` one is about no
    sentence that is here now.
    """

    answers: dict[str, Answer] = field(default_factory=dict)
    unfit: set[str] = field(default_factory=set)
    foreign: set[str] = field(default_factory=set)


class _Item(NamedTuple):
    """One arc as it was written. In the bare form it has no word's number."""

    word: int | None
    head: int
    relation: str


def read_reply(text: str, sentences: Iterable[Sentence], relations: Collection[str] = ()) -> Reply:
    """Return the reply's answers about these sentences. Of two whole answers about one sentence, the later counts.

    `relations` are those that the treebank uses. Of an arc with any other that is not UD's, only the head is taken.
    """
    by_checksum = {checksum(sentence): sentence for sentence in sentences}
    known = RELATIONS | {*relations}
    text = _plain(text)
    reply = Reply()
    for found, following in pairwise([*LABEL.finditer(text), None]):
        assert found
        label = Label.matched(found)
        passage = text[found.end() : following.start() if following else None]
        items = _first_analysis(_items(_DAMAGED_LABEL.split(passage)[0], known))
        if not items:
            continue
        if label.checksum not in by_checksum:
            reply.foreign.add(label.checksum)
            continue
        advice = _fitted(items, by_checksum[label.checksum], known)
        is_cut = following is None and _is_cut(text, items[-1], by_checksum[label.checksum], known)
        earlier = reply.answers.get(label.checksum)
        if advice is None or is_cut:
            reply.unfit.add(label.checksum)
        elif earlier is None or advice.count(None) <= earlier.advice.count(None):
            reply.answers[label.checksum] = Answer(label, advice)
    reply.unfit -= reply.answers.keys()
    return reply


def text_of(path: StrPath) -> str:
    """Return the text of a reply's file. All that counts in it is ASCII, so an unmarked encoding does not matter."""
    with nullcontext(sys.stdin.buffer) if str(path) == STANDARD_STREAM else Path(path).open("rb") as stream:
        content = stream.read(MAX_REPLY_BYTES + 1)
    if len(content) > MAX_REPLY_BYTES:
        raise InputError(f"has more than {MAX_REPLY_BYTES:,} bytes, the limit for a reply. Divide it.", path)
    return content.decode(marked_encoding(content) or "utf-8", errors="replace")


def check_has_answers(reply: Reply, source: StrPath | None = None) -> None:
    """Refuse a reply in which nothing can be used, and warn of the parts of any other that cannot."""
    faults = []
    if reply.unfit:
        faults.append(
            f"has answers for {counted(len(reply.unfit), 'sentence')} that are cut short or do not fit the words"
        )
    if reply.foreign:
        number = counted(len(reply.foreign), "sentence")
        faults.append(f"is about {number} that the treebank does not have, or that changed after the request")
    if reply.answers and faults:
        warn(f"{', and '.join(faults)}. Those answers were left out.", source)
    elif faults:
        raise InputError(f"{', and '.join(faults)}, so no advice was taken. Make a new request.", source)
    elif not reply.answers:
        cause = "holds no answer, which is a sentence's label and then its arcs, as in 'S3fa09c12be 1=2:nsubj 2=0:root'"
        raise InputError(f"{cause}. Copy the chat's whole answer, and save it as plain text.", source)


def with_answers(sentences: Sequence[Sentence], reply: Reply, adviser: str) -> dict[int, Sentence]:
    """Return, by their places, advised copies of the sentences that the reply is about, and of any copies of them.

    A confirmed tree keeps the advice that it has, which was given before the tree was known.
    """
    advised = {}
    for place, sentence in enumerate(sentences):
        answer = reply.answers.get(checksum(sentence))
        if answer and not (has_advice(sentence) and has_confirmed_tree(sentence)):
            advised[place] = copied(sentence)
            give_advice(advised[place], answer.advice, adviser, answer.label.examples, answer.label.saw_tree)
    return advised


def _plain(text: str) -> str:
    """Return the text without markup, with single spaces, and without the translations of a request that it echoes."""
    text = unicodedata.normalize("NFKC", html.unescape(text)).translate(_MARKUP)
    return _TRANSLATION_LINE.sub("", "\n".join(" ".join(line.split()) for line in text.splitlines()))


def _items(passage: str, known: Collection[str]) -> Iterator[_Item]:
    """Yield the arcs that follow a label. Once they have begun, a line of prose ends them."""
    has_begun = False
    for number, line in enumerate(passage.split("\n")):
        row = _ROW.fullmatch(line) if number else None
        items = _row_items(row, known) if row else _line_items(line)
        if row or items:
            has_begun = True
            yield from items
        elif has_begun and any(map(str.isalpha, line)):
            return


def _first_analysis(items: Iterable[_Item]) -> list[_Item]:
    """Return the items up to the first that is about a word again, where a remark or another sentence begins."""
    kept = []
    words = set()
    for item in items:
        if item.word is not None and item.word in words:
            break
        words.add(item.word)
        kept.append(item)
    return kept


def _line_items(line: str) -> list[_Item]:
    """Return the arcs of a line that lists them, as 1=2:nsubj 2=0:root or as 2:nsubj 0:root."""
    numbered = [_Item(int(word), int(head), relation) for word, head, relation in _NUMBERED_ITEM.findall(line)]
    return numbered or [_Item(None, int(head), relation) for head, relation in _BARE_ITEM.findall(line)]


def _row_items(row: re.Match[str], known: Collection[str]) -> list[_Item]:
    """Return the arcs of a line that starts with a number: a row of CoNLL-U or of a table, or an echoed word."""
    if row[2]:
        # A multiword token or an empty node.
        return []
    cells = row[0].split()
    if len(cells) == 10 and re.fullmatch("[0-9]{1,4}", cells[6]) and _known(cells[7], known):
        return [_Item(int(row[1]), int(cells[6]), cells[7])]
    listed = _line_items(_QUOTED.sub(" ", row[0]))
    if listed and listed[0].word is not None:
        return listed
    rest = _QUOTED.sub(" ", row[3])
    arcs = _HEAD_FIRST.findall(rest) + [(head, relation) for relation, head in _RELATION_FIRST.findall(rest)]
    return [_Item(int(row[1]), int(head), relation) for head, relation in arcs if _known(relation, known)][:1]


def _known(relation: str, known: Collection[str]) -> str | None:
    """Return the relation as the treebank would spell it, or None if neither the treebank nor UD has it."""
    if relation in known:
        return relation
    return relation.lower() if universal(relation.lower()) in known else None


def _is_cut(text: str, last: _Item, sentence: Sentence, known: Collection[str]) -> bool:
    """Tell whether the text ends in this item, and so before the sentence's last word or inside a relation."""
    if not text.rstrip().endswith(last.relation):
        return False
    is_half = last.relation not in known and any(relation.startswith(last.relation) for relation in known)
    return is_half or last.word not in (None, len(sentence.words))


def _fitted(items: list[_Item], sentence: Sentence, known: Collection[str]) -> list[Advice | None] | None:
    """Return the advice for each word, or None unless the items are clearly about just these words."""
    size = len(sentence.words)
    by_word = {item.word: item for item in items if item.word is not None}
    if not by_word and len(items) == size:
        by_word = dict(enumerate(items, 1))
    # An answer that stops early may have skipped a word on its way, and so have shifted all the later ones.
    last = max((word.id for word in sentence.words if word.upos != "PUNCT"), default=size)
    if not by_word or min(by_word) < 1 or not last <= max(by_word) <= size:
        return None
    advice: list[Advice | None] = []
    for word in sentence.words:
        item = by_word.get(word.id)
        is_usable = item is not None and word.id != item.head <= size
        advice.append(Advice(item.head, _known(item.relation, known)) if item and is_usable else None)
    needed = [arc for word, arc in zip(sentence.words, advice, strict=True) if arc or word.upos != "PUNCT"]
    heads = [arc.head for arc in advice if arc]
    is_senseless = not heads or len(heads) < _ENOUGH * len(needed) or heads.count(0) > max(1, size / 2)
    return None if is_senseless else advice
