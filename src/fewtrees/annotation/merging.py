"""One draft from two annotators' trees for the same words."""

from typing import NamedTuple

from fewtrees.corpus import drafts
from fewtrees.corpus.enhanced import follow_arcs
from fewtrees.corpus.sentence import FIELDS, Sentence, Word, copied
from fewtrees.corpus.spacing import nfc
from fewtrees.corpus.validity import tree_fault


class Pair(NamedTuple):
    """One sentence, as each of two annotators has it."""

    first: Sentence
    second: Sentence


def confirmed_values(sentence: Sentence) -> list[Word]:
    """Return the sentence's words without their unconfirmed values, with features in order and accents composed."""
    sentence = copied(sentence)
    drafts.forget_unchecked(sentence)
    for word in sentence.words:
        word.lemma = word.lemma and nfc(word.lemma)
        word.feats = word.feats and "|".join(sorted(word.feats.split("|"), key=str.lower))
    return sentence.words


def disputed_fields(first: Word, second: Word) -> list[str]:
    """Return the fields in which both words have a value, but not the same one."""
    values = {field: {getattr(first, field), getattr(second, field)} for field in FIELDS}
    return [field for field, both in values.items() if len(both) > 1 and None not in both]


def merged(pair: Pair) -> Sentence:
    """Return one draft from both. A value is confirmed if one annotator confirmed it and the other confirmed no other.

    Where they disagree, the first's value is kept, unconfirmed, and a comment gives both.
    """
    sentence = copied(pair.first)
    drafts.accept(sentence)
    drafts.strip_confidence(sentence)
    confirmed: list[set[str]] = []
    kept = drafts.kept_by_word(pair.first)
    disputes: dict[int, str] = {}
    for word, first, second in zip(sentence.words, *map(confirmed_values, pair), strict=True):
        for annotated in (second, first):
            for field in drafts.known_fields(annotated):
                setattr(word, field, getattr(annotated, field))
        disputed = disputed_fields(first, second)
        confirmed.append((drafts.known_fields(first) | drafts.known_fields(second)).difference(disputed))
        kept[word.id - 1].update(disputed)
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
    _mark(sentence, confirmed, kept)
    drafts.highlight(sentence, disputes)
    sentence.set_comment(drafts.DISPUTED, "; ".join(disputes[word] for word in sorted(disputes)) or None)
    return sentence


def unconfirmed(sentence: Sentence) -> Sentence:
    """Return a draft in which nothing is confirmed, for a sentence whose very words are disputed."""
    pairs = zip(drafts.confirmed_by_word(sentence), drafts.kept_by_word(sentence), strict=True)
    kept = [confirmed_fields | kept_fields for confirmed_fields, kept_fields in pairs]
    sentence = copied(sentence)
    _mark(sentence, [set() for _ in sentence.words], kept)
    sentence.set_comment(drafts.DISPUTED, "the other file has other words for this sentence")
    return sentence


def _dispute(first: Word, second: Word, fields: list[str]) -> str:
    """Describe a disagreement, as in "3 river: upos NOUN or PROPN"."""
    values = (
        f"{field} " + " or ".join(str(getattr(word, field)) or "_" for word in (first, second)) for field in fields
    )
    return f"{first.id} {first.form}: {', '.join(values)}"


def _mark(sentence: Sentence, confirmed: list[set[str]], kept: list[set[str]]) -> None:
    """Mark the sentence as a draft in every field that holds an unconfirmed value."""
    drafted: set[str] = set()
    for word, fields in zip(sentence.words, confirmed, strict=True):
        drafted |= drafts.known_fields(word) - fields
    kept = [kept_fields - confirmed_fields for kept_fields, confirmed_fields in zip(kept, confirmed, strict=True)]
    drafts.mark_draft(sentence, drafted, confirmed, kept)
