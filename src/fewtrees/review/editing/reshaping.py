"""Splitting and joining the tokens of opened sentences, and the sentences themselves. The text never changes."""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import count

from fewtrees.corpus.advice import follow_advice, inherit_advice
from fewtrees.corpus.drafts import ARC, highlight, highlighted
from fewtrees.corpus.enhanced import joined_edges, other_edges
from fewtrees.corpus.open_drafts import checked, confirm, keep, kept, release, renumbered
from fewtrees.corpus.sentence import TAG_COLUMNS, MultiwordToken, Sentence, Token, Word, has_space_after, misc_without
from fewtrees.corpus.source_base import BASE, CLASH, clashes_of, set_bases, set_clashes
from fewtrees.corpus.spacing import nfc
from fewtrees.errors import InputError, warn
from fewtrees.review.editing import glosses
from fewtrees.review.editing.corrections import notes_of, typed
from fewtrees.review.editing.glosses import Answers

_SPACE_AFTER = ("SpaceAfter", "SpacesAfter")
# These describe a token's place in the text, and not its word.
_PLACING = (*_SPACE_AFTER, "SpacesBefore", "SpacesInToken", "TokenRange")


def split_token(sentence: Sentence, word: Word, pieces: list[str], answers: Answers) -> Sentence:
    """Return the sentence with the word split into tokens that spell it."""
    if multiword_of(sentence, word):
        raise InputError("this word is part of a multiword token. Join that token first.")
    pieces = _forms(pieces)
    rest = nfc(word.form)
    placing: list[list[str]] = []
    is_spelled = True
    for piece in pieces:
        is_spelled = is_spelled and rest.startswith(piece)
        rest = rest.removeprefix(piece)
        placing.append([] if rest.startswith(" ") else ["SpaceAfter=No"])
        rest = rest.lstrip(" ")
    if rest or not is_spelled:
        raise InputError(
            f"these pieces do not spell '{word.form}'. For words that it only stands for, make it multiword."
        )
    shares = glosses.divided_notes(_notes(word), pieces, answers)
    placing[-1] = _only(word.misc, _SPACE_AFTER)
    placing[0] += _only(word.misc, ["SpacesBefore"])
    words = [Word(0, form, misc=notes + items) for form, notes, items in zip(pieces, shares, placing, strict=True)]
    _hand_on_tags([word], words)
    return spliced(sentence, word.id, word.id, words)


def make_multiword(sentence: Sentence, word: Word, forms: list[str], answers: Answers) -> Sentence:
    """Return the sentence with the word's token standing for these words, and still in the text."""
    token = multiword_of(sentence, word) or MultiwordToken(word.id, word.id, word.form, _only(word.misc, _PLACING))
    if " " in token.form:
        raise InputError("a multiword token cannot hold a space. Split this token instead.")
    words = [Word(0, form) for form in _forms(forms)]
    olds = sentence.words[token.first - 1 : token.last]
    if len(olds) == len(words):
        for old, new in zip(olds, words, strict=True):
            old.form = new.form
        return sentence
    shares = glosses.divided_notes(_joined_notes(olds, is_one_token=True), [new.form for new in words], answers)
    for new, notes in zip(words, shares, strict=True):
        new.misc = notes
    _hand_on_tags(olds, words)
    result = spliced(sentence, token.first, token.last, words)
    result.multiwords.append(replace(token, last=token.first + len(words) - 1))
    result.multiwords.sort(key=lambda other: other.first)
    return result


def join_token(sentence: Sentence, word: Word) -> Sentence:
    """Return the sentence with the word joined to the next token, or with its multiword token as one word."""
    if token := multiword_of(sentence, word):
        first, last = token.first, token.last
        form = token.form
        placing = token.misc
    elif word.id == len(sentence.words) or multiword_of(sentence, sentence.words[word.id]):
        raise InputError("no plain token follows this one. Join the sentences, or the multiword token, first.")
    else:
        following = sentence.words[word.id]
        first, last = word.id, following.id
        form = word.form + _space_after(word) + following.form
        placing = _only(word.misc, ["SpacesBefore"]) + _only(following.misc, _SPACE_AFTER)
    olds = sentence.words[first - 1 : last]
    joined = Word(0, form, misc=_joined_notes(olds, is_one_token=token is not None) + placing)
    _hand_on_tags(olds, [joined])
    return spliced(sentence, first, last, [joined])


def split_sentence(
    sentence: Sentence, word: Word, taken_ids: Collection[str | None], answers: Answers
) -> list[Sentence]:
    """Return the two sentences that a split before this word makes."""
    cut = word.id - 1
    if not cut or ((token := multiword_of(sentence, word)) and token.first != word.id):
        raise InputError("a sentence cannot be split here. Choose the first word of the new sentence.")
    first = renumbered(sentence, lambda old: old if old <= cut else None)
    second = renumbered(sentence, lambda old: old - cut if old > cut else None)
    second.comments = [line for line in second.comments if line.startswith(("# highlight ", "# draft"))]
    if sentence.sent_id:
        names = (f"{sentence.sent_id}-{number}" for number in count(2))
        second.comments.insert(0, f"# sent_id = {next(name for name in names if name not in taken_ids)}")
    if (text := sentence.comment("text")) is not None:
        # The comment may be spaced as no SpaceAfter records.
        start = re.match(r"\s*".join(map(re.escape, "".join(first.text.split()))), text)
        first.set_comment("text", start[0] if start else first.text)
        second.set_comment("text", text[start.end() :].strip() if start else second.text)
    glosses.divide_comments(first, second, answers)
    inherit_advice(second, [sentence])
    if sentence.comment(BASE):
        set_bases(second, [], is_continued=True)
    return [first, second]


def join_sentences(first: Sentence, second: Sentence) -> Sentence:
    """Return the two as one sentence, with the first's ID and root, and the comments of both."""
    if any(line.startswith("# newdoc") for line in second.comments):
        raise InputError("the next sentence starts another document. To join them, first remove its '# newdoc'.")
    moved = renumbered(second, lambda old: old + len(first.words))
    for word in moved.words:
        if word.head == 0:
            _let_go(word, ARC)
    marked = highlighted(first) + highlighted(moved)
    for key in ("sent_id", "text", "draft", "confidence", CLASH):
        moved.set_comment(key, None)
    moved.comments = [line for line in moved.comments if not line.startswith("# newpar")]
    result = Sentence(
        first.words + moved.words, glosses.joined_comments(first, moved), first.multiwords + moved.multiwords
    )
    result.empty_nodes = _merged_nodes(first, moved)
    highlight(result, marked)
    inherit_advice(result, [first, second])
    set_clashes(result, clashes_of(first) + clashes_of(second))
    if first.comment("text") is not None:
        space = _space_after(list(first.tokens())[-1])
        result.set_comment("text", space.join(part.comment("text") or part.text for part in (first, second)))
    return result


def _space_after(token: Token) -> str:
    return " " if has_space_after(token) else ""


def _merged_nodes(first: Sentence, moved: Sentence) -> dict[int, list[str]]:
    if 0 in moved.empty_nodes:
        raise InputError("the next sentence starts with an empty node. Join these two in a text editor.")
    return first.empty_nodes | moved.empty_nodes


def spliced(sentence: Sentence, first: int, last: int, words: list[Word]) -> Sentence:
    """Return the sentence with `words` for those from `first` to `last`. An arc stays if its ends are still clear."""
    # An empty node before the first word is filed under 0.
    start = 0 if first == 1 else first
    if any(start <= place <= last for place in sentence.empty_nodes):
        raise InputError("an empty node stands beside this word. Change this token in a text editor.")
    growth = len(words) - (last - first + 1)

    def move(old: int) -> int:
        return old + growth if old > last else min(old, first)

    moved = renumbered(sentence, move)
    olds = moved.words[first - 1 : last]
    for word_id, word in enumerate(words, first):
        word.id = word_id
    edges = [edge for old in olds for edge in other_edges(old) if not edge.startswith(f"{first}:")]
    tops = [old for old in olds if old.head != first]
    if len(words) == len(tops) == 1:
        words[0].head, words[0].deprel = tops[0].head, tops[0].deprel
        confirm(words[0], checked(tops[0]) & ARC)
        edges += (tops[0].deps or "").split("|")
    words[0].deps = joined_edges(edge for edge in edges if edge and not edge.startswith(f"{first}:"))
    moved.words[first - 1 : last] = words
    moved.multiwords = [token for token in moved.multiwords if token.first != first]
    for word in moved.words:
        if word.head == first and len(words) > 1:
            _let_go(word, ["head"])
    stem = _stem_of(words)
    follow_advice(sentence, moved, lambda old: stem.id if first <= old <= last else move(old))
    if first in (marked := highlighted(moved)):
        highlight(moved, {*marked, *(word.id for word in words)})
    return moved


def _hand_on_tags(olds: list[Word], news: list[Word]) -> None:
    """Give a person's lemma, tags and features to the new word that holds the stem, and tell of any that are dropped.

    They were said of another word, so they are kept but not confirmed.
    """
    # Of words that are joined, one that depends on another of them is not the stem.
    ids = {old.id for old in olds}
    stem = _stem_of([old for old in olds if old.head not in ids] or olds)
    heir = _stem_of(news, stem.lemma)
    dropped = []
    for field in TAG_COLUMNS:
        holders = [old for old in olds if field in checked(old) | kept(old) and getattr(old, field)]
        values = list(dict.fromkeys(getattr(old, field) for old in sorted(holders, key=lambda old: old is not stem)))
        if field == "feats" and values:
            items = [item for value in values for item in value.split("|")]
            # Where two words have one feature, the stem's value comes last, and wins.
            features = {item.partition("=")[0]: item for item in reversed(items)}.values()
            values = ["|".join(sorted(features, key=str.lower)), *(item for item in items if item not in features)]
        if values:
            setattr(heir, field, values[0])
            keep(heir, [field])
            dropped += [f"{field.upper()} {value}" for value in values[1:]]
    if dropped:
        cause = f"'{heir.form}' has the values of '{stem.form}'"
        warn(f"{cause}, so these are gone: {', '.join(dropped)}. Undo brings them back.")


def _stem_of(words: list[Word], lemma: str | None = None) -> Word:
    return words[glosses.stem_place([word.form for word in words], [word.misc for word in words], lemma)]


def _let_go(word: Word, fields: Collection[str]) -> None:
    word.deps = joined_edges(other_edges(word))
    release(word, fields)


def _notes(word: Word) -> list[str]:
    return misc_without(notes_of(word), *_PLACING)


def _joined_notes(words: list[Word], is_one_token: bool) -> list[str]:
    return glosses.joined_notes([word.form for word in words], list(map(_notes, words)), is_one_token)


def multiword_of(sentence: Sentence, word: Word) -> MultiwordToken | None:
    """Return the multiword token that this word is part of, if there is one."""
    return next((token for token in sentence.multiwords if token.first <= word.id <= token.last), None)


def _only(misc: list[str], names: Collection[str]) -> list[str]:
    return [item for item in misc if item.partition("=")[0] in names]


def _forms(pieces: list[str]) -> list[str]:
    forms = [typed(piece) for piece in pieces if piece.strip()]
    if len(forms) < 2:
        raise InputError("that is fewer than two words. Type two or more, with spaces between them.")
    return forms
