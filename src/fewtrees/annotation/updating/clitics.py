"""Changing a token whose clitics were split off as if it were still the one word that the source gave.

A sentence's base records the source's words whole, so it does not depend on the language file. The token's words are
therefore joined, the source's changes are made to that whole, and then they are handed on to the words.
"""

from dataclasses import dataclass, replace

from fewtrees.corpus.drafts import CHECKED, KEPT, set_mark
from fewtrees.corpus.open_drafts import checked, kept
from fewtrees.corpus.sentence import TAG_COLUMNS, MultiwordToken, Sentence, Word, misc_value, with_item
from fewtrees.language import clitics
from fewtrees.language.glosses import gloss_by_morpheme
from fewtrees.language.statements import Language

# What is divided among a token's words. The host has the tags, and the token has the other slots.
_DIVIDED = ("form", "Gloss", "MSeg", "MGloss", "MPos")
_OF_THE_TOKEN = ("SpaceAfter", "AlignBegin", "AlignEnd", "Translit")


@dataclass
class Division:
    """The words that one word of the source is in the treebank, and their multiword token if they have one."""

    words: list[Word]
    token: MultiwordToken | None = None

    @property
    def host(self) -> int:
        """The place of the word that is no clitic."""
        return clitics.host_among(self.words) or 0

    def whole(self) -> Word:
        """Return a new word that has the token's form, the glosses of all its words, and the host's tags."""
        word = clitics.joined(self.token, self.words, self.host) if self.token else self.words[0]
        return replace(word, misc=word.misc.copy())


@dataclass
class Rewritten:
    """A token after a change to its whole.

    `dropped` holds the clitics that it has no longer. `refused` holds the new values that its words did not take, since
    a person had changed them, each with the word and the name of the slot.
    """

    division: Division
    dropped: list[Word]
    refused: list[tuple[Word, str, str]]


def split_token(sentence: Sentence, token: MultiwordToken) -> Division | None:
    """Return the token with its words if they are a host and its clitics, or None if a person made it otherwise."""
    words = sentence.words[token.first - 1 : token.last]
    return None if clitics.host_among(words) is None else Division(words, token)


def divided_as_stated(word: Word, language: Language) -> Division:
    """Return a word of an opened sentence with the clitics split off that the language file makes words."""
    alone = Sentence([replace(word, id=1, head=None, misc=word.misc.copy())])
    if language.clitics is not None:
        alone = clitics.with_clitics_as_stated(alone, language)
    return Division(alone.words, next(iter(alone.multiwords), None))


def rewritten(stored: Division, before: Word, after: Word, language: Language) -> Rewritten:
    """Return a copy of a split token, with the changes that turned its whole from `before` into `after`.

    The host and each clitic that is still there keep their IDs and their annotation. A new clitic has the ID 0.
    """
    assert stored.token
    token = replace(stored.token, form=after.form)
    for slot in _OF_THE_TOKEN:
        token.misc = with_item(token.misc, slot, misc_value(after.misc, slot))
    words = [replace(word, misc=word.misc.copy()) for word in stored.words]
    host = words[stored.host]
    for column in TAG_COLUMNS:
        setattr(host, column, getattr(after, column))
    if (checked(host), kept(host)) != (checked(after), kept(after)):
        set_mark(host, CHECKED, checked(after))
        set_mark(host, KEPT, kept(after))
    if all(_value(before, slot) == _value(after, slot) for slot in _DIVIDED):
        return Rewritten(Division(words, token), [], [])

    given = _divided_alike(before, stored) or stored.words
    fresh = _divided_alike(after, stored)
    fresh_host = stored.host
    waiting = [place for place in range(len(words)) if place != stored.host]
    has_same_clitics = fresh is not None and all(_is_same_clitic(given[place], fresh[place]) for place in waiting)
    if fresh is None or (language.clitics is not None and not has_same_clitics):
        division = divided_as_stated(after, language)
        fresh, fresh_host = division.words, division.host

    result = Rewritten(Division([], token if len(fresh) > 1 else None), [], [])
    for number, word in enumerate(fresh):
        alike = (place for place in waiting if _is_same_clitic(given[place], word))
        place = stored.host if number == fresh_host else next(alike, None)
        if place is None:
            result.division.words.append(replace(word, id=0))
            continue
        waiting = [other for other in waiting if other != place]
        result.refused += _hand_on(words[place], given[place], word)
        result.division.words.append(words[place])
    if len(fresh) == 1:
        host.misc = host.misc + token.misc
    result.dropped = [words[place] for place in waiting]
    return result


def _divided_alike(whole: Word, stored: Division) -> list[Word] | None:
    """Return the word divided as the stored token is, or None if it has another number of clitics."""
    sizes = clitics.group_counts(stored.words)
    return clitics.divided(whole, sizes, stored.host) if clitics.can_divide(whole, sum(sizes)) else None


def _is_same_clitic(first: Word, second: Word) -> bool:
    """Return whether a clitic has kept its form or its gloss."""
    return first.form == second.form or gloss_by_morpheme(first) == gloss_by_morpheme(second)


def _hand_on(word: Word, given: Word, fresh: Word) -> list[tuple[Word, str, str]]:
    """Give the word each value in which `fresh` differs from `given`. Return those that a person has changed too."""
    refused = []
    for slot in _DIVIDED:
        value = _value(fresh, slot)
        if value in (_value(given, slot), _value(word, slot)):
            continue
        if _value(word, slot) not in (_value(given, slot), None):
            if value:
                refused.append((word, slot, value))
        elif slot == "form":
            word.form = fresh.form
        else:
            word.misc = with_item(word.misc, slot, value)
    return refused


def _value(word: Word, slot: str) -> str | None:
    return word.form if slot == "form" else misc_value(word.misc, slot)
