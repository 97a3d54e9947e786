"""Sentences and their words. An unknown value is None, so raw, partial and full trees share one type."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from fewtrees.errors import InputError, locate
from fewtrees.utils.runs import runs_of

TAG_COLUMNS = ("lemma", "upos", "xpos", "feats")
# "arc" is HEAD and DEPREL together.
COLUMNS = (*TAG_COLUMNS, "arc")
FIELDS = (*TAG_COLUMNS, "head", "deprel")
# Decoding takes time cubic in a sentence's length.
MAX_WORDS = 1000


def misc_value(misc: list[str], name: str) -> str | None:
    """Return the value of the MISC item with this name, or None if there is none."""
    prefix = name + "="
    return next((item[len(prefix) :] for item in misc if item.startswith(prefix)), None)


def misc_without(misc: list[str], *names: str) -> list[str]:
    """Return MISC without the items that have these names."""
    return [item for item in misc if item.partition("=")[0] not in names]


def with_item(misc: list[str], name: str, value: str | None) -> list[str]:
    """Return MISC with this item replaced where it stands, or added, or for None removed."""
    place = next((i for i, item in enumerate(misc) if item.startswith(f"{name}=")), len(misc))
    misc = misc_without(misc, name)
    if value:
        misc.insert(place, f"{name}={value}")
    return misc


@dataclass(slots=True)
class Word:
    """One syntactic word. `feats` is "" for a word with no features, and `misc` holds MISC's items.

    `form_prob` is the probability that this is a word at all, for one found in running text. It is not written.
    """

    id: int
    form: str
    lemma: str | None = None
    upos: str | None = None
    xpos: str | None = None
    feats: str | None = None
    head: int | None = None
    deprel: str | None = None
    deps: str | None = None
    misc: list[str] = field(default_factory=list)
    form_prob: float = field(default=1.0, compare=False, repr=False)

    @property
    def head_prob(self) -> float | None:
        """The probability that the head is right."""
        return _probability(misc_value(self.misc, "HeadProb"))

    @property
    def arc_prob(self) -> float | None:
        """The probability that the head and the whole relation are right."""
        return _probability(misc_value(self.misc, "ArcProb"))

    @property
    def alt_arc(self) -> tuple[int, float, str] | None:
        """The runner-up head, its probability and its relation, where it is a serious rival."""
        head, _, rest = (misc_value(self.misc, "AltArc") or "").partition(":")
        number, _, relation = rest.partition(":")
        probability = _probability(number)
        return (int(head), probability, relation) if head.isdecimal() and probability is not None else None


@dataclass(slots=True)
class MultiwordToken:
    """A token that stands for the words `first` to `last`."""

    first: int
    last: int
    form: str
    misc: list[str] = field(default_factory=list)
    # LEMMA to DEPS, as written. UD allows only Typo=Yes here.
    cells: tuple[str, ...] = ("_",) * 7


Token = Word | MultiwordToken


@dataclass(slots=True)
class Sentence:
    """One sentence. `comments` are whole lines, and `empty_nodes` maps a word's ID to the rows that follow it."""

    words: list[Word]
    comments: list[str] = field(default_factory=list)
    multiwords: list[MultiwordToken] = field(default_factory=list)
    empty_nodes: dict[int, list[str]] = field(default_factory=dict)
    source: str | None = field(default=None, compare=False, repr=False)
    line: int | None = field(default=None, compare=False, repr=False)

    @property
    def sent_id(self) -> str | None:
        return self.comment("sent_id")

    @property
    def confidence(self) -> float | None:
        """The expected share of right arcs."""
        return _probability(self.comment("confidence"))

    @property
    def text(self) -> str:
        """The sentence as its tokens and their spacing spell it."""
        spaced = (f"{token.form} " if has_space_after(token) else token.form for token in self.tokens())
        return "".join(spaced).rstrip(" ")

    # A notebook calls this to draw the tree. Drawing is built on this module, so `fewtrees/__init__.py` supplies it.
    _repr_html_: ClassVar[Callable[["Sentence"], str]]

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """In a list, IPython shows the text and not every field of every word."""
        printer.text(f"<Sentence {self.sent_id or ''}: {self.text}>")

    def tokens(self) -> Iterator[Token]:
        """Yield the tokens that the text shows: multiword tokens, and the words outside them."""
        starts = {token.first: token for token in self.multiwords}
        covered = 0
        for word in self.words:
            if word.id in starts:
                covered = starts[word.id].last
                yield starts[word.id]
            elif word.id > covered:
                yield word

    def comment(self, key: str) -> str | None:
        """Return the value of the comment `# key = value`, or None if there is none."""
        return next((line.partition("=")[2].strip() for line in self.comments if _key(line) == key), None)

    def set_comment(self, key: str, value: str | None) -> None:
        """Replace `# key = ...` where it stands, add it, or with None remove it."""
        place = next((i for i, line in enumerate(self.comments) if _key(line) == key), len(self.comments))
        self.comments = [line for line in self.comments if _key(line) != key]
        if value is not None:
            self.comments.insert(place, f"# {key} = {value}")


def copied(sentence: Sentence) -> Sentence:
    """Return a copy whose words and comments can be changed."""
    # Spelled out, since parsing copies every word and `replace` takes ten times as long.
    words = [
        Word(w.id, w.form, w.lemma, w.upos, w.xpos, w.feats, w.head, w.deprel, w.deps, w.misc.copy(), w.form_prob)
        for w in sentence.words
    ]
    return replace(sentence, words=words, comments=sentence.comments.copy())


def about(sentence: Sentence, message: str, line: int | None = None) -> str:
    """Return the message, led by the sentence's file, line and sent_id."""
    named = f"sentence {sentence.sent_id}: {message}" if sentence.sent_id else message
    return locate(named, sentence.source, line or sentence.line)


def check_length(sentence: Sentence) -> None:
    """Refuse a sentence that is too long to parse."""
    if len(sentence.words) > MAX_WORDS:
        start = " ".join(word.form[:20] for word in sentence.words[:5])
        message = f"'{start} ...' has more than {MAX_WORDS:,} words, the limit for a sentence. Split it."
        raise InputError(about(sentence, message))


def count_words(sentences: list[Sentence]) -> int:
    return sum(len(sentence.words) for sentence in sentences)


def stretches(sentences: Iterable[Sentence], size: int) -> Iterator[list[Sentence]]:
    """Return successive runs of sentences, each ending with the one that reaches `size` words."""
    return runs_of(sentences, size, lambda sentence: len(sentence.words))


def delexicalised(sentence: Sentence) -> Sentence:
    """Return the sentence with each word's UPOS in the place of its form, and no lemmas."""
    return Sentence([replace(word, form=word.upos or "_", lemma=None) for word in sentence.words])


def count_heads(sentences: list[Sentence]) -> int:
    return sum(word.head is not None for sentence in sentences for word in sentence.words)


def is_bare(word: Word) -> bool:
    """Return whether the word has no tag, no lemma and no part of an arc."""
    return word.head is None and word.lemma is word.upos is word.xpos is word.feats is word.deprel is None


def has_space_after(token: Token) -> bool:
    return "SpaceAfter=No" not in token.misc


def words_of(token: Token, sentence: Sentence) -> list[Word]:
    """Return the words that a token of this sentence stands for."""
    return [token] if isinstance(token, Word) else sentence.words[token.first - 1 : token.last]


def has_arcs(sentence: Sentence) -> bool:
    return any(word.head is not None for word in sentence.words)


def has_all_heads(sentence: Sentence) -> bool:
    return all(word.head is not None for word in sentence.words)


def root_relation(sentences: list[Sentence]) -> str | None:
    """Return the relation that these trees give their roots, or None if they have no relations at all."""
    words = [word for sentence in sentences for word in sentence.words if word.deprel]
    at_root = Counter(word.deprel for word in words if word.head == 0)
    if at_root:
        return at_root.most_common(1)[0][0]
    return "root" if words else None


def _key(comment: str) -> str | None:
    key, equals, _ = comment[1:].partition("=")
    return key.strip() if equals else None


def _probability(text: str | None) -> float | None:
    try:
        value = float(text or "")
    except ValueError:
        return None
    return value if 0 <= value <= 1 else None
