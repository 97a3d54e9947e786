"""Settling a clash between a new export and the treebank, for the one or for the other."""

import re

from msgspec.structs import replace

from fewtrees.annotation.updating.clitics import Division, rewritten, split_token
from fewtrees.annotation.updating.placed_words import placed_words
from fewtrees.corpus.advice import follow_advice
from fewtrees.corpus.open_drafts import confirm, renumbered
from fewtrees.corpus.sentence import TAG_COLUMNS, MultiwordToken, Sentence, Word, with_item
from fewtrees.corpus.source_base import SLOTS, Clash, clashes_of, set_clashes
from fewtrees.errors import InputError
from fewtrees.language.statements import Language
from fewtrees.review.editing.reshaping import multiword_of
from fewtrees.review.editing.wording import follow_text


def can_take(clash: Clash, sentence: Sentence) -> bool:
    """Return whether it is still clear where in the sentence the source's side would go."""
    return clash.kind == "comment" or _span_of(clash, sentence) is not None


def settle(sentence: Sentence, number: int, takes_source: bool) -> Sentence:
    """Return the opened sentence without the clash that has this number, and with the source's side if it is taken."""
    clashes = clashes_of(sentence)
    if not 0 <= number < len(clashes):
        raise InputError("there is no such clash. Reload the page.")
    clash = clashes.pop(number)
    if takes_source:
        earlier_text = sentence.text
        sentence = _with_source_side(sentence, clash)
        follow_text(sentence, earlier_text)
        if clash.kind == "value" and clash.name == "form":
            # The word's other clashes name it by its spelling.
            same_word = (clash.kind, clash.forms, clash.after)
            clashes = [
                replace(other, forms=[clash.value]) if (other.kind, other.forms, other.after) == same_word else other
                for other in clashes
            ]
    set_clashes(sentence, clashes)
    return sentence


def _with_source_side(sentence: Sentence, clash: Clash) -> Sentence:
    if clash.kind == "comment":
        sentence.set_comment(clash.name, clash.value)
        return sentence
    span = _span_of(clash, sentence)
    if span is None:
        raise InputError("these words have been changed since the clash arose. Type in what the source says.")
    start, stop = span
    if clash.kind == "words":
        words = [Word(0, "") for _ in clash.words]
        for word, values in zip(words, clash.words, strict=True):
            for slot, value in values.items():
                _set_slot(word, slot, value)
        return _with_words(sentence, start, stop, Division(words))
    word = sentence.words[start]
    token = multiword_of(sentence, word)
    if token and stop - start > 1 and (division := split_token(sentence, token)):
        whole = division.whole()
        _set_slot(whole, clash.name, clash.value)
        result = rewritten(division, division.whole(), whole, Language())
        for part, slot, value in result.refused:
            _set_slot(part, slot, value)
        return _with_words(sentence, start, stop, result.division)
    if token and clash.name == "form":
        respelled = _respelled(token, sentence, word, clash.value)
        sentence.multiwords = [respelled if other is token else other for other in sentence.multiwords]
    _set_slot(word, clash.name, clash.value)
    return sentence


def _with_words(sentence: Sentence, start: int, stop: int, division: Division) -> Sentence:
    """Return the sentence with these words for those from `start` up to `stop`. One that has an ID keeps its arcs."""
    growth = len(division.words) - (stop - start)
    new_ids = {word.id: word.id for word in sentence.words[:start]}
    new_ids |= {word.id: word.id + growth for word in sentence.words[stop:]}
    new_ids |= {word.id: word_id for word_id, word in enumerate(division.words, start + 1) if word.id}
    for word in division.words:
        if word.id:
            sentence.words[word.id - 1] = word
    sentence.multiwords = [token for token in sentence.multiwords if not start < token.first <= stop]
    result = renumbered(sentence, new_ids.get)
    for word_id, word in enumerate(division.words, start + 1):
        if not word.id:
            word.id = word_id
            result.words.append(word)
    result.words.sort(key=lambda word: word.id)
    if token := division.token:
        result.multiwords.append(MultiwordToken(start + 1, stop + growth, token.form, token.misc, token.cells))
        result.multiwords.sort(key=lambda other: other.first)
    follow_advice(sentence, result, new_ids.get)
    return result


def _respelled(token: MultiwordToken, sentence: Sentence, word: Word, form: str) -> MultiwordToken:
    """Return the token with this form for one of its words, if its words spell it, and otherwise as it is."""
    words = sentence.words[token.first - 1 : token.last]
    found = re.fullmatch("[-=]?".join(f"({re.escape(other.form)})" for other in words), token.form)
    if not found:
        return token
    start, end = found.span(word.id - token.first + 1)
    return MultiwordToken(
        token.first, token.last, token.form[:start] + form + token.form[end:], token.misc, token.cells
    )


def _span_of(clash: Clash, sentence: Sentence) -> tuple[int, int] | None:
    """Return the places at which the words of the clash start and stop, or None unless just one span can take it.

    A clash may name a token whose clitics were split off, as the source has it, or the words of that token.
    """
    forms = [word.form for word in sentence.words]
    wholes = placed_words([sentence])
    starts_of_wholes = [placed.division.words[0].id - 1 for placed in wholes]
    readings = [(forms, list(range(len(forms)))), ([placed.word.form for placed in wholes], starts_of_wholes)]
    size = len(clash.forms)
    spans = set()
    for names, starts in readings:
        bounds = [*starts, len(forms)]
        places = (place for place in range(len(names) - size + 1) if names[place : place + size] == clash.forms)
        spans |= {(bounds[place], bounds[place + size]) for place in places}
    if len(spans) > 1:
        # The word before a sentence's first may be in another sentence.
        spans = {(p, stop) for p, stop in spans if (forms[p - 1] == clash.after if p else clash.after not in forms)}
    if len(spans) != 1:
        return None
    [(start, stop)] = spans
    if clash.kind == "words":
        cuts_a_token = any(token.first <= edge < token.last for token in sentence.multiwords for edge in (start, stop))
        if cuts_a_token or sentence.empty_nodes or len(forms) - (stop - start) + len(clash.words) == 0:
            return None
    return start, stop


def _set_slot(word: Word, slot: str, value: str) -> None:
    if slot == "form":
        word.form = value
    elif slot in TAG_COLUMNS:
        setattr(word, slot, value)
        confirm(word, [slot])
    elif slot in SLOTS:
        word.misc = with_item(word.misc, slot, value)
