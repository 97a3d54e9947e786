"""Settling a clash between a new export and the treebank, for the one or for the other."""

from msgspec.structs import replace

from fewtrees.corpus.advice import follow_advice
from fewtrees.corpus.open_drafts import confirm, renumbered
from fewtrees.corpus.sentence import TAG_COLUMNS, Sentence, Word, misc_without
from fewtrees.corpus.source_base import SLOTS, Clash, clashes_of, set_clashes
from fewtrees.errors import InputError
from fewtrees.review.editing.reshaping import multiword_of
from fewtrees.review.editing.wording import follow_text


def can_take(clash: Clash, sentence: Sentence) -> bool:
    """Return whether it is still clear where in the sentence the source's side would go."""
    return clash.kind == "comment" or _place_of(clash, sentence) is not None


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
    start = _place_of(clash, sentence)
    if start is None:
        raise InputError("these words have been changed since the clash arose. Type in what the source says.")
    if clash.kind == "value":
        _set_slot(sentence.words[start], clash.name, clash.value)
        return sentence
    stop = start + len(clash.forms)
    growth = len(clash.words) - len(clash.forms)
    new_ids = {word.id: word.id for word in sentence.words[:start]}
    new_ids |= {word.id: word.id + growth for word in sentence.words[stop:]}
    result = renumbered(sentence, new_ids.get)
    for word_id, values in enumerate(clash.words, start + 1):
        word = Word(word_id, "")
        for slot, value in values.items():
            _set_slot(word, slot, value)
        result.words.insert(word_id - 1, word)
    follow_advice(sentence, result, new_ids.get)
    return result


def _place_of(clash: Clash, sentence: Sentence) -> int | None:
    """Return how many words stand before those of the clash, or None unless there is one place that can take it."""
    forms = [word.form for word in sentence.words]
    size = len(clash.forms)
    places = [place for place in range(len(forms) - size + 1) if forms[place : place + size] == clash.forms]
    if len(places) > 1:
        # The word before a sentence's first may be in another sentence.
        places = [p for p in places if (forms[p - 1] == clash.after if p else clash.after not in forms)]
    if len(places) != 1:
        return None
    [start] = places
    if clash.kind == "words":
        is_in_a_token = any(multiword_of(sentence, word) for word in sentence.words[start : start + size]) or any(
            token.first <= start < token.last for token in sentence.multiwords
        )
        if is_in_a_token or sentence.empty_nodes or len(forms) - size + len(clash.words) == 0:
            return None
    return start


def _set_slot(word: Word, slot: str, value: str) -> None:
    if slot == "form":
        word.form = value
    elif slot in TAG_COLUMNS:
        setattr(word, slot, value)
        confirm(word, [slot])
    elif slot in SLOTS:
        place = next((i for i, item in enumerate(word.misc) if item.startswith(f"{slot}=")), len(word.misc))
        word.misc = misc_without(word.misc, slot)
        word.misc.insert(place, f"{slot}={value}")
