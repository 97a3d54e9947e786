"""Dividing a source's words as the treebank has divided them, so that a clitic which was split off is no clash.

A sentence's base records the source's words whole, so it does not depend on the language file.
"""

from fewtrees.annotation.updating.alignment import aligned
from fewtrees.annotation.updating.words import Placed
from fewtrees.corpus.open_drafts import checked
from fewtrees.corpus.sentence import MultiwordToken, Sentence, Word
from fewtrees.corpus.source_base import Row, row_of, slot_values
from fewtrees.language import clitics

# The slots that are divided among a token's words. The host has the tags, and the token has the rest.
_DIVIDED = ("form", "Gloss", "MSeg", "MGloss")
_OF_THE_TOKEN = ("SpaceAfter", "AlignBegin", "AlignEnd", "Translit")


def divided_alike(stored: list[Sentence], base: list[Row], fresh: list[Placed]) -> tuple[list[Row], list[Placed]]:
    """Return the base's rows and the source's words, with the clitics split off that are so in the `stored` sentences.

    A word stays whole if a person has changed its parts, or if the source now gives it other clitics.
    """
    tokens = [token for sentence in stored for token in _tokens(sentence)]
    if all(len(words) == 1 for _, words in tokens):
        return base, fresh
    in_stored = aligned(base, [_divided_row(whole) for whole, _ in tokens])
    in_fresh = aligned(base, [placed.row for placed in fresh])
    rows = [[row] for row in base]
    fresh_parts = [[placed] for placed in fresh]
    for place in in_stored.keys() & in_fresh.keys():
        whole, words = tokens[in_stored[place]]
        source = fresh[in_fresh[place]]
        sizes = clitics.group_counts(words)
        host = clitics.host_among(words)
        is_as_given = _divided_row(whole) == {slot: base[place][slot] for slot in _DIVIDED if slot in base[place]}
        if len(words) == 1 or host is None or not is_as_given or not clitics.can_divide(source.word, sum(sizes)):
            continue
        rows[place] = [_divided_row(word) for word in words]
        rows[place][host] |= {
            slot: value for slot, value in base[place].items() if slot not in _DIVIDED + _OF_THE_TOKEN
        }
        fresh_parts[in_fresh[place]] = [
            Placed(word, source.sentence, slot_values(word, checked(word) if number == host else ()), is_fixed=True)
            for number, word in enumerate(clitics.divided(source.word, sizes, host))
        ]
    return [row for parts in rows for row in parts], [placed for parts in fresh_parts for placed in parts]


def _tokens(sentence: Sentence) -> list[tuple[Word, list[Word]]]:
    """Return each word as the source would give it, with the words that it is in this sentence."""
    found = []
    for token in sentence.tokens():
        if not isinstance(token, MultiwordToken):
            found.append((token, [token]))
            continue
        words = sentence.words[token.first - 1 : token.last]
        host = clitics.host_among(words)
        if host is None:
            found += [(word, [word]) for word in words]
        else:
            found.append((clitics.joined(token, words, host), words))
    return found


def _divided_row(word: Word) -> Row:
    return row_of({slot: value for slot, value in slot_values(word, ()).items() if slot in _DIVIDED})
