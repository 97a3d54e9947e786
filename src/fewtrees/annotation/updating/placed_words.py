"""A passage's words as its source gives them, which is with each clitic joined to its host again."""

from collections.abc import Sequence
from dataclasses import dataclass

from fewtrees.annotation.updating.clitics import Division, split_token
from fewtrees.corpus.digests import digest
from fewtrees.corpus.open_drafts import checked, kept
from fewtrees.corpus.sentence import Sentence, Word, misc_value, with_item
from fewtrees.corpus.source_base import Row, row_of, slot_values


@dataclass(eq=False)
class Placed:
    """A word as a source gives it, with its sentence's number in the passage and the values that a person gave.

    `division` has what it is in its opened sentence. Where that is a host and its clitics, `word` is their whole.
    A word `is_fixed` if an empty node or another kind of multiword token depends on its place, so that only a person
    may reshape it.
    """

    word: Word
    sentence: int
    values: dict[str, str]
    is_fixed: bool
    division: Division

    @property
    def row(self) -> Row:
        return row_of(self.values)

    @property
    def is_split(self) -> bool:
        """Whether clitics have been split off this word."""
        return len(self.division.words) > 1


def placed_words(sentences: list[Sentence], base: Sequence[Row] = ()) -> list[Placed]:
    """Return the words of some opened sentences as one run, with the clitics joined to their hosts again."""
    given = {(row.get("form"), row.get("Gloss")) for row in base}
    words = []
    for number, sentence in enumerate(sentences):
        for division in _divisions(sentence):
            word = division.words[0]
            is_fixed = bool(sentence.empty_nodes)
            if len(division.words) > 1:
                word = division.whole()
                # A gloss of the whole word may be just that of its host, and then only the base shows which it was.
                host_gloss = misc_value(division.words[division.host].misc, "Gloss")
                if (digest(word.form), digest(host_gloss)) in given:
                    word.misc = with_item(word.misc, "Gloss", host_gloss)
            elif division.token:
                is_fixed = True
            words.append(Placed(word, number, slot_values(word, checked(word) | kept(word)), is_fixed, division))
    return words


def _divisions(sentence: Sentence) -> list[Division]:
    """Return each host together with its clitics, and every other word alone."""
    divisions = []
    for token in sentence.tokens():
        if isinstance(token, Word):
            divisions.append(Division([token]))
        elif division := split_token(sentence, token):
            divisions.append(division)
        else:
            divisions += [Division([word], token) for word in sentence.words[token.first - 1 : token.last]]
    return divisions
