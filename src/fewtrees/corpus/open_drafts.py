"""Changing a sentence without confusing a person's values with a model's: open it, change it, and close it.

In an opened sentence every word lists its confirmed and its kept fields, so they stay with it however it moves. It has
no record of its values until it is closed, so no change to it passes for a person's correction.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

from fewtrees.corpus import drafts
from fewtrees.corpus.advice import follow_advice
from fewtrees.corpus.drafts import ARC, CHECKED, KEPT, highlight, highlighted
from fewtrees.corpus.enhanced import Node, moved_edges, node_name
from fewtrees.corpus.guesses import has_records
from fewtrees.corpus.sentence import COLUMNS, FIELDS, Sentence, Word, copied


def opened(sentence: Sentence) -> Sentence:
    """Return a copy that can be changed. Every value of a draft that has no record may be a person's, and is kept."""
    confirmed = drafts.confirmed_by_word(sentence)
    if has_records(sentence):
        kept = drafts.kept_by_word(sentence)
    else:
        kept = [drafts.filled_fields(word) - fields for word, fields in zip(sentence.words, confirmed, strict=True)]
    sentence = copied(sentence)
    drafts.set_draft_comment(sentence, COLUMNS)
    for word, confirmed_fields, kept_fields in zip(sentence.words, confirmed, kept, strict=True):
        word.misc = drafts.without_marks(word.misc)
        drafts.set_mark(word, CHECKED, confirmed_fields)
        drafts.set_mark(word, KEPT, kept_fields)
    return sentence


def close(sentence: Sentence) -> None:
    """Make an opened sentence fit to be written. It stays a draft in the columns that hold an unconfirmed value."""
    confirmed = [checked(word) for word in sentence.words]
    drafted: set[str] = set()
    for word, fields in zip(sentence.words, confirmed, strict=True):
        drafted |= drafts.known_fields(word) - fields
        # Once written, a tagged word without features is read as having none.
        if word.upos and "feats" not in fields:
            drafted.add("feats")
    drafts.mark_draft(sentence, drafted, confirmed, [kept(word) for word in sentence.words])


def checked(word: Word) -> set[str]:
    """Return the confirmed fields of a word in an opened sentence."""
    return drafts.marked_fields(word, CHECKED) & drafts.known_fields(word)


def kept(word: Word) -> set[str]:
    """Return the fields of a word in an opened sentence that are unconfirmed but may be a person's."""
    return (drafts.marked_fields(word, KEPT) & drafts.filled_fields(word)) - checked(word)


def confirm(word: Word, fields: Iterable[str]) -> None:
    """Mark the values of these fields as a person's."""
    drafts.set_mark(word, CHECKED, checked(word) | set(fields))


def keep(word: Word, fields: Iterable[str]) -> None:
    """Mark the values of these fields as unconfirmed, but not for a model to replace."""
    fields = set(fields)
    drafts.set_mark(word, CHECKED, checked(word) - fields)
    drafts.set_mark(word, KEPT, kept(word) | fields)


def release(word: Word, fields: Iterable[str] = FIELDS) -> None:
    """Make these values unknown, for a model or a person to fill."""
    for field in fields:
        setattr(word, field, None)
    drafts.set_mark(word, CHECKED, checked(word))
    drafts.set_mark(word, KEPT, kept(word))


def renumbered(sentence: Sentence, move: Callable[[int], int | None]) -> Sentence:
    """Return a copy of an opened sentence in which each word has the ID that `move` gives it, or is left out for None.

    Heads, DEPS, advice, multiword tokens, empty nodes and highlights follow. An arc from a word that is left out is
    released.
    """

    def move_node(node: Node) -> Node | None:
        word_id, number = node
        if word_id == 0:
            # The root stays, and an empty node before the first word goes where that word goes.
            return node if not number or move(1) else None
        place = move(word_id)
        return (place, number) if place else None

    result = Sentence([], sentence.comments.copy())
    for old in sentence.words:
        if word_id := move(old.id):
            word = replace(old, id=word_id, misc=old.misc.copy(), deps=moved_edges(old.deps, move_node))
            word.head = old.head and move(old.head)
            if old.head and not word.head:
                release(word, ARC)
            result.words.append(word)
    for token in sentence.multiwords:
        if (first := move(token.first)) and (last := move(token.last)):
            result.multiwords.append(replace(token, first=first, last=last))
    for place, rows in sentence.empty_nodes.items():
        for number, cells in enumerate((row.split("\t") for row in rows), 1):
            if node := move_node((place, number)):
                cells[0] = node_name(node)
                cells[8] = moved_edges(cells[8], move_node) or "_"
                result.empty_nodes.setdefault(node[0], []).append("\t".join(cells))
    follow_advice(sentence, result, move)
    highlight(result, set(filter(None, map(move, highlighted(sentence)))))
    return result
