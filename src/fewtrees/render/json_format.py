"""Sentences as one JSON array, streamed with a sentence on each line."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from fewtrees.corpus.drafts import draft_columns
from fewtrees.corpus.guesses import without_record
from fewtrees.corpus.sentence import Sentence, Word, misc_without


def format_json(sentences: Iterable[Sentence]) -> Iterator[str]:
    """Yield the pieces of a JSON array of the sentences."""
    lead = "[\n"
    for sentence in sentences:
        yield lead + json.dumps(sentence_object(sentence), ensure_ascii=False)
        lead = ",\n"
    yield "\n]\n" if lead == ",\n" else "[]\n"


def sentence_object(sentence: Sentence) -> dict[str, Any]:
    """Return a sentence as the JSON object that docs/reference.md describes."""
    return {
        "sent_id": sentence.sent_id,
        "text": sentence.comment("text") or sentence.text,
        "confidence": sentence.confidence,
        "draft": draft_columns(sentence),
        "comments": sentence.comments,
        "words": [_word_object(word) for word in sentence.words],
        "multiwords": [
            {"first": token.first, "last": token.last, "form": token.form, "misc": _pairs(token.misc)}
            for token in sentence.multiwords
        ],
        "empty_nodes": [row.split("\t") for rows in sentence.empty_nodes.values() for row in rows],
    }


def _word_object(word: Word) -> dict[str, Any]:
    return {
        "id": word.id,
        "form": word.form,
        "lemma": word.lemma,
        "upos": word.upos,
        "xpos": word.xpos,
        "feats": None if word.feats is None else _pairs(word.feats.split("|")),
        "head": word.head,
        "deprel": word.deprel,
        "deps": word.deps,
        "head_prob": word.head_prob,
        "arc_prob": word.arc_prob,
        "alt_arc": word.alt_arc and dict(zip(("head", "prob", "deprel"), word.alt_arc, strict=True)),
        "misc": _pairs(misc_without(without_record(word.misc), "AltArc", "ArcProb", "HeadProb")),
    }


def _pairs(items: list[str]) -> dict[str, str]:
    """Turn `Name=Value` items, as in FEATS and MISC, into a dict."""
    return {name: value for name, _, value in (item.partition("=") for item in items) if name}
