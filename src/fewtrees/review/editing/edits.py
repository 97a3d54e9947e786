"""The edits that a reviewer can make to a sentence, and parsing again around them."""

from typing import Literal

from fewtrees.corpus import drafts
from fewtrees.corpus.drafts import ARC
from fewtrees.corpus.enhanced import follow_arcs
from fewtrees.corpus.open_drafts import checked, close, confirm, kept, opened, release
from fewtrees.corpus.sentence import MAX_WORDS, TAG_COLUMNS, Sentence, Word, copied, root_relation
from fewtrees.corpus.source_base import set_clashes
from fewtrees.corpus.validity import tree_fault
from fewtrees.errors import InputError
from fewtrees.model.model import Model
from fewtrees.review.editing import clashes, reshaping, wording
from fewtrees.review.editing.corrections import (
    GLOSS_ITEMS,
    set_comments,
    set_gloss,
    set_head,
    set_notes,
    set_value,
)
from fewtrees.review.editing.glosses import Answers
from fewtrees.utils.settings import Settings

Action = Literal[
    "set",
    "confirm",
    "accept",
    "comments",
    "redraft",
    "split-token",
    "join-token",
    "multiword",
    "add-before",
    "add-after",
    "delete-word",
    "split-sentence",
    "join-sentence",
    "take-source",
    "keep-mine",
]
Field = Literal["form", "lemma", "upos", "xpos", "feats", "deprel", "Gloss", "MSeg", "MGloss", "misc"]
_MAKING_WORDS = ("split-token", "join-token", "multiword", "add-before", "add-after")


class Edit(Settings, frozen=True):
    """One change that the page asks for. `sentence` counts from 0, and `word` is an ID.

    "set" takes a head, values, or both; the actions that make words take forms; "comments" takes them all. The last two
    actions settle the `clash` with that number.
    """

    action: Action
    sentence: int
    word: int = 1
    head: int | None = None
    values: dict[Field, str] = {}
    forms: list[str] = []
    comments: list[str] = []
    clash: int = 0
    answers: Answers = {}
    # Leave the guesses as they are, for they are about to be accepted.
    hold: bool = False


def apply_edit(edit: Edit, edited: list[Sentence], treebank: list[Sentence], model: Model | None) -> list[Sentence]:
    """Return what takes the place of the `edited` sentences, which are one, or two that are to be joined."""
    original = edited[0]
    if not 1 <= edit.word <= len(original.words):
        raise InputError("there is no such word. Reload the page.")
    if edit.action == "accept":
        return [_accepted(original)]
    if edit.action == "comments":
        sentence = copied(original)
        set_comments(sentence, edit.comments, {other.sent_id for other in treebank})
        return [sentence]
    sentence = opened(original)
    word = sentence.words[edit.word - 1]
    results = [sentence]
    match edit.action:
        case "set":
            _set(edit, sentence, word, _root_relation(treebank, model))
        case "confirm":
            confirm(word, [*ARC, "upos"])
        case "redraft":
            # The person asks for new guesses, so the values that are only kept go too.
            for other in sentence.words:
                release(other, kept(other))
        case "split-token":
            results = [reshaping.split_token(sentence, word, edit.forms, edit.answers)]
        case "multiword":
            results = [reshaping.make_multiword(sentence, word, edit.forms, edit.answers)]
        case "join-token":
            results = [reshaping.join_token(sentence, word)]
        case "add-before":
            results = [wording.add_word(sentence, word.id - 1, " ".join(edit.forms))]
        case "add-after":
            results = [wording.add_word(sentence, word.id, " ".join(edit.forms))]
        case "delete-word":
            results = [wording.delete_word(sentence, word)]
        case "take-source" | "keep-mine":
            results = [clashes.settle(sentence, edit.clash, takes_source=edit.action == "take-source")]
        case "split-sentence":
            results = reshaping.split_sentence(sentence, word, {other.sent_id for other in treebank}, edit.answers)
        case "join-sentence" if len(edited) == 1:
            raise InputError("this is the last sentence, so there is none to join to it.")
        case "join-sentence":
            results = [reshaping.join_sentences(sentence, opened(edited[1]))]
    is_reshaped = edit.action not in ("set", "confirm", "redraft")
    is_enhanced = _is_enhanced(original)
    completed = []
    for result in results:
        before = copied(result) if is_reshaped else original
        completed.append(_completed(result, None if edit.hold else model, edit.action in _MAKING_WORDS))
        follow_arcs(before.words, completed[-1].words, is_enhanced)
    return completed


def redrafted(sentence: Sentence, model: Model) -> Sentence:
    """Return the sentence with its guesses and gaps guessed again. Its confirmed and its kept values stay."""
    return redrafted_together([sentence], model)[0]


def redrafted_together(sentences: list[Sentence], model: Model) -> list[Sentence]:
    """Return each sentence redrafted. Parsing them in one batch is several times as quick."""
    results = _all_completed(list(map(opened, sentences)), model, has_new_words=False)
    for sentence, result in zip(sentences, results, strict=True):
        follow_arcs(sentence.words, result.words, _is_enhanced(sentence))
    return results


def redrafted_where_possible(sentences: list[Sentence], model: Model) -> list[Sentence]:
    """Return the sentences redrafted. One that the model refuses, as for lacking the tags that it needs, stays."""
    try:
        return redrafted_together(sentences, model)
    except InputError:
        if len(sentences) == 1:
            return sentences
        return [redrafted_where_possible([sentence], model)[0] for sentence in sentences]


def finished(sentence: Sentence, original: Sentence, model: Model | None) -> Sentence:
    """Return an opened and changed copy of `original`, parsed again and closed."""
    result = _completed(sentence, model, has_new_words=False)
    follow_arcs(original.words, result.words, _is_enhanced(original))
    return result


def _is_enhanced(sentence: Sentence) -> bool:
    return any(":" in (word.deps or "") for word in sentence.words)


def _set(edit: Edit, sentence: Sentence, word: Word, root_relation: str) -> None:
    if edit.head is not None:
        set_head(sentence, word, edit.head, root_relation)
    for field, value in edit.values.items():
        if field == "misc":
            set_notes(word, value)
        elif field == "form":
            wording.respell(sentence, word, value)
        elif field in GLOSS_ITEMS:
            set_gloss(word, field, value)
        else:
            set_value(sentence, word, field, value, root_relation)


def _accepted(original: Sentence) -> Sentence:
    if fault := tree_fault([word.head for word in original.words]):
        raise InputError(f"this is not yet a tree: {fault.message}")
    sentence = copied(original)
    drafts.accept(sentence)
    set_clashes(sentence, [])
    drafts.strip_confidence(sentence)
    return sentence


def _completed(sentence: Sentence, model: Model | None, has_new_words: bool) -> Sentence:
    """Close an opened sentence, after parsing its guesses and gaps again. A whole confirmed tree is not parsed."""
    return _all_completed([sentence], model, has_new_words)[0]


def _all_completed(sentences: list[Sentence], model: Model | None, has_new_words: bool) -> list[Sentence]:
    results = sentences.copy()
    for sentence in sentences:
        drafts.strip_confidence(sentence)
    if model:
        places = [place for place, sentence in enumerate(sentences) if _needs_parsing(sentence, has_new_words)]
        for sentence in sentences:
            if not any(word.head == 0 and "head" in checked(word) for word in sentence.words):
                _make_room_for_a_root(sentence, _root_relation([], model))
        parsed = model.parser.parse([sentences[place] for place in places], ["checked"])
        for place, draft in zip(places, parsed, strict=True):
            results[place] = opened(draft)
            unused = _unused_columns(sentences[place])
            for word in results[place].words:
                release(word, unused)
    for sentence in results:
        close(sentence)
        if not drafts.drafted_fields(sentence):
            drafts.strip_confidence(sentence)
    return results


def _needs_parsing(sentence: Sentence, has_new_words: bool) -> bool:
    is_open = has_new_words or any(not checked(word) >= ARC for word in sentence.words)
    confirmed_heads = [word.head if "head" in checked(word) else None for word in sentence.words]
    return is_open and len(sentence.words) <= MAX_WORDS and not tree_fault(confirmed_heads)


def _unused_columns(sentence: Sentence) -> list[str]:
    """Return the columns that the annotator has left empty, which are not for a model to start."""
    if not any(word.upos for word in sentence.words):
        return []
    return [column for column in TAG_COLUMNS if all(getattr(word, column) is None for word in sentence.words)]


def _make_room_for_a_root(sentence: Sentence, root_relation: str) -> None:
    """Release the relations of the words without a head if none of them could otherwise be the root."""
    headless = [word for word in sentence.words if "head" not in checked(word)]
    if all("deprel" in checked(word) and word.deprel != root_relation for word in headless):
        for word in headless:
            release(word, ["deprel"])


def _root_relation(treebank: list[Sentence], model: Model | None) -> str:
    known = model and model.parser.decoder.root_relation
    return known or root_relation(treebank) or "root"
