"""One draft from two annotators' trees for the same words."""

from typing import NamedTuple

from fewtrees.corpus import drafts
from fewtrees.corpus.enhanced import follow_arcs
from fewtrees.corpus.sentence import FIELDS, Sentence, Word, copied
from fewtrees.corpus.spacing import nfc
from fewtrees.corpus.validity import tree_fault


class Pair(NamedTuple):
    first: Sentence
    second: Sentence


def confirmed_values(sentence: Sentence) -> list[Word]:
    """Its words without a model's guesses, with features in order and accents composed."""
    drafts.forget_unchecked(sentence := copied(sentence))
    for word in sentence.words:
        word.lemma = word.lemma and nfc(word.lemma)
        word.feats = word.feats and "|".join(sorted(word.feats.split("|"), key=str.lower))
    return sentence.words


def disputed_fields(first: Word, second: Word) -> list[str]:
    values = {field: {getattr(first, field), getattr(second, field)} for field in FIELDS}
    return [field for field, both in values.items() if len(both) > 1 and None not in both]


def merged(pair: Pair) -> Sentence:
    """A value is confirmed if one annotator confirmed it and the other no other. A disputed one is the first's."""
    sentence = copied(pair.first)
    drafts.accept(sentence)
    drafts.strip_confidence(sentence)
    confirmed, disputes = [], {}
    for word, first, second in zip(sentence.words, *map(confirmed_values, pair), strict=True):
        known = {field: own for own in (second, first) for field in FIELDS if getattr(own, field) is not None}
        for field, own in known.items():
            setattr(word, field, getattr(own, field))
        confirmed.append(known.keys() - (disputed := disputed_fields(first, second)))
        if disputed:
            disputes[word.id] = _dispute(first, second, disputed)
        if "feats" in disputed:
            # An empty FEATS would not show as unconfirmed.
            word.feats = first.feats or second.feats
        if "head" in disputed:
            word.misc.append(f"AltArc={second.head}:0.50:{second.deprel or '_'}")
    if tree_fault([word.head for word in sentence.words]):
        # Heads that only the second confirmed do not fit among the first's.
        for word, before, fields in zip(sentence.words, pair.first.words, confirmed, strict=True):
            if word.head != before.head:
                disputes.setdefault(word.id, _dispute(before, word, ["head"]))
                word.head = before.head
                fields.discard("head")
    follow_arcs(pair.first.words, sentence.words, any(word.deps for word in sentence.words))
    _mark(sentence, confirmed)
    drafts.highlight(sentence, disputes)
    sentence.set_comment(drafts.DISPUTED, "; ".join(disputes[word] for word in sorted(disputes)) or None)
    return sentence


def unconfirmed(sentence: Sentence) -> Sentence:
    """For a sentence whose very words are disputed."""
    _mark(sentence := copied(sentence), [set() for _ in sentence.words])
    sentence.set_comment(drafts.DISPUTED, "the other file has other words for this sentence")
    return sentence


def _dispute(first: Word, second: Word, fields: list[str]) -> str:
    values = (
        f"{field} " + " or ".join(str(getattr(word, field)) or "_" for word in (first, second)) for field in fields
    )
    return f"{first.id} {first.form}: {', '.join(values)}"


def _mark(sentence: Sentence, confirmed: list[set[str]]) -> None:
    words = zip(sentence.words, confirmed, strict=True)
    open_fields = {f for word, fields in words for f in set(FIELDS) - fields if getattr(word, f) is not None}
    drafts.mark_draft(sentence, open_fields, confirmed)
