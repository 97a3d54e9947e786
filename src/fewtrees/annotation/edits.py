"""The edits that a reviewer can make to a sentence, and parsing again around them."""

from typing import Literal

from fewtrees.annotation import reshaping
from fewtrees.annotation.checks import checked, close, confirm, opened, release
from fewtrees.annotation.corrections import set_head, set_value
from fewtrees.corpus import drafts
from fewtrees.corpus.drafts import ARC
from fewtrees.corpus.enhanced import follow_arcs
from fewtrees.corpus.sentence import TAG_COLUMNS, Sentence, Word, copied, root_relation
from fewtrees.corpus.validity import tree_fault
from fewtrees.errors import InputError
from fewtrees.pipeline.pipeline import Pipeline
from fewtrees.utils.settings import Settings

Action = Literal[
    "set", "confirm", "accept", "split-token", "join-token", "multiword", "split-sentence", "join-sentence"
]
Field = Literal["lemma", "upos", "xpos", "feats", "deprel"]


class Edit(Settings, frozen=True):
    """`sentence` counts from 0, and `word` is an ID. "set" takes a head, values, or both; "split-token" and
    "multiword" take forms."""

    action: Action
    sentence: int
    word: int = 1
    head: int | None = None
    values: dict[Field, str] = {}
    forms: list[str] = []


def apply_edit(edit: Edit, treebank: list[Sentence], pipeline: Pipeline | None) -> tuple[int, list[Sentence]]:
    """How many sentences the edit replaces, and with what."""
    if not 0 <= edit.sentence < len(treebank) or not 1 <= edit.word <= len(treebank[edit.sentence].words):
        raise InputError("there is no such word. Reload the page.")
    original = treebank[edit.sentence]
    if edit.action == "accept":
        return 1, [_accepted(original)]
    sentence = opened(original)
    word, results = sentence.words[edit.word - 1], [sentence]
    match edit.action:
        case "set":
            _set(edit, sentence, word, _root_relation(treebank, pipeline))
        case "confirm":
            confirm(word, [*ARC, "upos"])
        case "split-token":
            results = [reshaping.split_token(sentence, word, edit.forms)]
        case "multiword":
            results = [reshaping.make_multiword(sentence, word, edit.forms)]
        case "join-token":
            results = [reshaping.join_token(sentence, word)]
        case "split-sentence":
            results = reshaping.split_sentence(sentence, word, {other.sent_id for other in treebank})
        case "join-sentence" if edit.sentence + 1 < len(treebank):
            results = [reshaping.join_sentences(sentence, opened(treebank[edit.sentence + 1]))]
        case _:
            raise InputError("this is the last sentence, so there is none to join to it.")
    is_reshaped, is_enhanced = edit.action not in ("set", "confirm"), any(":" in (w.deps or "") for w in original.words)
    finished = []
    for result in results:
        before = copied(result) if is_reshaped else original
        finished.append(_completed(result, pipeline, edit.action in ("split-token", "join-token", "multiword")))
        follow_arcs(before.words, finished[-1].words, is_enhanced)
    return 1 + (edit.action == "join-sentence"), finished


def _set(edit: Edit, sentence: Sentence, word: Word, root_relation: str) -> None:
    if edit.head is not None:
        set_head(sentence, word, edit.head, root_relation)
    for field, value in edit.values.items():
        set_value(sentence, word, field, value, root_relation)


def _accepted(original: Sentence) -> Sentence:
    if fault := tree_fault([word.head for word in original.words]):
        raise InputError(f"this is not yet a tree: {fault.message}")
    sentence = copied(original)
    drafts.accept(sentence)
    drafts.strip_confidence(sentence)
    return sentence


def _completed(sentence: Sentence, pipeline: Pipeline | None, has_new_words: bool) -> Sentence:
    """Guesses and gaps in the tree are parsed again. A sentence that has neither is left to the person."""
    is_open = has_new_words or any(not checked(word) >= ARC for word in sentence.words)
    confirmed_heads = [word.head if "head" in checked(word) else None for word in sentence.words]
    drafts.strip_confidence(sentence)
    if pipeline and not any(word.head == 0 and "head" in checked(word) for word in sentence.words):
        _make_room_for_a_root(sentence, _root_relation([], pipeline))
    if pipeline and is_open and not tree_fault(confirmed_heads):
        # A column that the annotator has left empty is not for a model to start.
        is_raw = not any(word.upos for word in sentence.words)
        unused = [c for c in TAG_COLUMNS if not is_raw and all(getattr(word, c) is None for word in sentence.words)]
        sentence = opened(next(pipeline.annotate([sentence], ["checked"])))
        for word in sentence.words:
            release(word, unused)
    close(sentence)
    if not drafts.drafted_fields(sentence):
        drafts.strip_confidence(sentence)
    return sentence


def _make_room_for_a_root(sentence: Sentence, root_relation: str) -> None:
    """Where every word without a head is known to be some other dependent, one of them must be wrong."""
    headless = [word for word in sentence.words if "head" not in checked(word)]
    if all("deprel" in checked(word) and word.deprel != root_relation for word in headless):
        for word in headless:
            release(word, ["deprel"])


def _root_relation(treebank: list[Sentence], pipeline: Pipeline | None) -> str:
    known = pipeline and pipeline.annotator.decoder.root_relation
    return known or root_relation(treebank) or "root"
