"""Advice: the arcs that a language model, another parser or a script proposes, kept in MISC as `Advice=4:obj`.

Advice is never a confirmed value and no part of a person's work. It stays when its sentence is drafted again or
confirmed, because confirmed trees that have advice show how far it can be trusted. Three optional comments say where
it came from:

    # advice_from = NAME
    # advice_examples = 20
    # advice_saw_tree = yes

A fourth, `# advice_words = 7`, shows when another editor has added or deleted a word, and so left the heads wrong.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from fewtrees.corpus.sentence import Sentence, misc_value, misc_without, with_item

ADVICE = "Advice"
# In a draft, the arc that the model would have chosen without the advice. It passes as the confidences do.
MODEL_ARC = "ModelArc"
ADVICE_COMMENTS = ("advice_from", "advice_examples", "advice_saw_tree", "advice_words")
_ADVISER, _EXAMPLES, _SAW_TREE, _WORDS = ADVICE_COMMENTS

_PREFIX = f"{ADVICE}="
_ARC = re.compile(r"([0-9]{1,9})(?::([^\s|=]+))?")


class Advice(NamedTuple):
    """The head that is proposed for a word, and the relation if one was given."""

    head: int
    relation: str | None

    def __str__(self) -> str:
        return f"{self.head}:{self.relation}" if self.relation else str(self.head)


def has_advice(sentence: Sentence) -> bool:
    """Tell whether some word has an `Advice=` item that is not outdated, whether or not its value makes sense."""
    return has_advice_items(sentence) and not _is_outdated(sentence)


def has_advice_items(sentence: Sentence) -> bool:
    """Tell whether some word has an `Advice=` item, even an outdated one."""
    return any(item.startswith(_PREFIX) for word in sentence.words for item in word.misc)


def advice_of(sentence: Sentence) -> list[Advice | None]:
    """Return each word's advice, or None where it has none that names the root or another word of the sentence."""
    return [None] * len(sentence.words) if _is_outdated(sentence) else _arcs_in(sentence, ADVICE)


def model_arcs_of(sentence: Sentence) -> list[Advice | None]:
    """Return the arc that the model alone would have chosen for each word, or None where the draft names none."""
    return _arcs_in(sentence, MODEL_ARC)


def adviser_of(sentence: Sentence) -> str | None:
    """Return the name of what gave the sentence's advice, if that is recorded."""
    return sentence.comment(_ADVISER) or None


def examples_shown(sentence: Sentence) -> int:
    """Return how many confirmed trees the adviser was shown, or 0 if that is not recorded."""
    written = sentence.comment(_EXAMPLES) or ""
    return int(written) if re.fullmatch("[0-9]{1,9}", written) else 0


def saw_tree(sentence: Sentence) -> bool:
    """Tell whether the adviser had seen this sentence's confirmed tree, so that the advice says nothing about trust."""
    return sentence.comment(_SAW_TREE) == "yes"


def give_advice(
    sentence: Sentence, advice: Sequence[Advice | None], adviser: str, examples: int, saw_tree: bool
) -> None:
    """Replace the sentence's advice, and record where it came from. `advice` has an item for each word."""
    _set_arcs(sentence, advice)
    _record(sentence, adviser, examples, saw_tree)


def forget_advice(sentence: Sentence) -> None:
    """Remove the sentence's advice, the comments on it, and the marks of where a model disagreed with it."""
    give_advice(sentence, [None] * len(sentence.words), "", 0, False)
    for word in sentence.words:
        word.misc = misc_without(word.misc, MODEL_ARC)


def follow_advice(before: Sentence, after: Sentence, move: Callable[[int], int | None]) -> None:
    """Give `after` the advice of `before`, whose words have the IDs that `move` gives them, or are gone for None.

    Advice is dropped if its head is gone. Words that have become one keep it only if it names one head outside them.
    """
    if not has_advice_items(before):
        return
    moved: defaultdict[int | None, list[Advice]] = defaultdict(list)
    for word, advice in zip(before.words, advice_of(before), strict=True):
        if advice:
            head = move(advice.head) if advice.head else 0
            if head is not None and head != move(word.id):
                moved[move(word.id)].append(Advice(head, advice.relation))
    clear = {word_id: arcs[0] for word_id, arcs in moved.items() if len(set(arcs)) == 1}
    _set_arcs(after, [clear.get(word.id) for word in after.words])
    _record(after, adviser_of(before) or "", examples_shown(before), saw_tree(before))


def inherit_advice(sentence: Sentence, origins: Sequence[Sentence]) -> None:
    """Settle the advice of a sentence whose words were split off or joined from these.

    Only the first advised root stays. The comments say no more for the advice than holds for all its parts.
    """
    advised = list(filter(has_advice_items, origins))
    if not advised:
        return
    arcs = _arcs_in(sentence, ADVICE)
    if not all(map(has_advice, advised)):
        arcs = [None] * len(arcs)
    for second_root in [place for place, advice in enumerate(arcs) if advice and advice.head == 0][1:]:
        arcs[second_root] = None
    advisers = " and ".join(dict.fromkeys(filter(None, map(adviser_of, advised))))
    give_advice(sentence, arcs, advisers, min(map(examples_shown, advised)), any(map(saw_tree, advised)))


def regroup_advice(origins: Sequence[Sentence], sentences: Sequence[Sentence]) -> None:
    """Give the sentences the advice of `origins`, which have the same words with other boundaries between them."""
    # Here words and heads are numbered through all the sentences.
    arcs: list[Advice | None] = []
    for origin in origins:
        arcs += [_shifted(advice, len(arcs)) for advice in advice_of(origin)]
    start = 0
    for sentence in sentences:
        stop = start + len(sentence.words)
        inside = [arc if arc and (arc.head == 0 or start < arc.head <= stop) else None for arc in arcs[start:stop]]
        _set_arcs(sentence, [_shifted(advice, -start) for advice in inside])
        inherit_advice(sentence, origins)
        start = stop


def _shifted(advice: Advice | None, words: int) -> Advice | None:
    return Advice(advice.head + words, advice.relation) if advice and advice.head else advice


def _is_outdated(sentence: Sentence) -> bool:
    return sentence.comment(_WORDS) not in (None, str(len(sentence.words)))


def _arcs_in(sentence: Sentence, name: str) -> list[Advice | None]:
    arcs: list[Advice | None] = []
    for word in sentence.words:
        found = _ARC.fullmatch(misc_value(word.misc, name) or "") if word.misc else None
        if found and word.id != int(found[1]) <= len(sentence.words):
            arcs.append(Advice(int(found[1]), None if found[2] == "_" else found[2]))
        else:
            arcs.append(None)
    return arcs


def _set_arcs(sentence: Sentence, arcs: Sequence[Advice | None]) -> None:
    for word, advice in zip(sentence.words, arcs, strict=True):
        word.misc = with_item(word.misc, ADVICE, str(advice) if advice else None)


def _record(sentence: Sentence, adviser: str, examples: int, has_seen_tree: bool) -> None:
    values = " ".join(adviser.split()) or None, str(examples) if examples else None, "yes" if has_seen_tree else None
    is_advised = has_advice_items(sentence)
    for key, value in zip(ADVICE_COMMENTS, (*values, str(len(sentence.words))), strict=True):
        sentence.set_comment(key, value if is_advised else None)
