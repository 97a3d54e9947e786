"""What every drawing of a sentence needs: its direction, its drawable arcs, and the lines under its words."""

import unicodedata
from dataclasses import replace

from fewtrees.corpus.sentence import Sentence, Word, misc_value


def is_right_to_left(sentence: Sentence) -> bool:
    directions = [unicodedata.bidirectional(c) for word in sentence.words for c in word.form]
    return directions.count("R") + directions.count("AL") > directions.count("L")


def drawable(sentence: Sentence) -> list[Word]:
    """The words, less any arc that cannot be drawn, such as one from beyond the sentence's end."""
    return [
        w if 0 <= (w.head or 0) <= len(sentence.words) and w.head != w.id else replace(w, head=None)
        for w in sentence.words
    ]


def tiers(words: list[Word]) -> dict[str, list[str]]:
    """The morphemes, glosses and tags, each with a value for every word. A tier that says nothing new is left out."""
    shown = {"form": [word.form for word in words]}
    for name, above in (("MSeg", "form"), ("MGloss", ""), ("Gloss", "MGloss")):
        values = [misc_value(word.misc, name) or "" for word in words]
        if any(
            value not in ("", same) for value, same in zip(values, shown.get(above, [""] * len(words)), strict=True)
        ):
            shown[name] = values
    return shown | {"upos": [word.upos or "" for word in words]}


def arc_levels(words: list[Word]) -> dict[int, int]:
    """For the arcs within this run of words. Each lies just above the shorter arcs that it overlaps."""
    first, heights, levels = words[0].id, [0] * len(words), {}
    inner = [word for word in words if first <= (word.head or 0) <= words[-1].id]
    for word in sorted(inner, key=lambda word: abs(word.id - (word.head or 0))):
        left, right = sorted((word.id - first, (word.head or 0) - first))
        levels[word.id] = 1 + max(heights[left:right])
        heights[left:right] = [levels[word.id]] * (right - left)
    return levels
