"""Choosing sentences to hold out, and dealing them into folds."""

from collections import defaultdict
from collections.abc import Container

import numpy as np

from fewtrees.corpus.sentence import Sentence, count_heads, has_arcs
from fewtrees.model.seen import checksum as checksum
from fewtrees.model.seen import wording as wording
from fewtrees.utils.settings import Count, Settings, Share

_MIN_TREES = 10


class HeldOutSettings(Settings, frozen=True):
    """How much a training holds out. Without a dev file it is `words`, or `max_share` of the trees if that is less."""

    words: Count
    max_share: Share
    # A dev file is thinned to about this many words.
    dev_words: Count
    # Choose by the sentences' words and not their places, so that the choice holds as a treebank grows.
    stable: bool = False


def cross_validation(sentences: list[Sentence], folds: int) -> list[tuple[list[Sentence], list[Sentence]]]:
    """Return, for each fold, its sentences and all the others. Copies of a sentence share a fold."""
    fold_of = {words: number % folds for number, words in enumerate(dict.fromkeys(map(wording, sentences)))}
    numbered = [(fold_of[wording(sentence)], sentence) for sentence in sentences]
    return [
        (
            [sentence for number, sentence in numbered if number == fold],
            [sentence for number, sentence in numbered if number != fold],
        )
        for fold in sorted(set(fold_of.values()))
    ]


def choose_held_out(sentences: list[Sentence], settings: HeldOutSettings, seen: Container[int] = ()) -> list[int]:
    """Return the indices of the trees to hold out, leaving in any whose checksum is in `seen`.

    They are the same for every seed, so that runs can be compared on them.
    """
    copies: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for index, sentence in enumerate(sentences):
        copies[wording(sentence)].append(index)
    # A sentence that stands twice would be judged by a model that has seen it.
    trees = [index for index, *others in copies.values() if not others and has_arcs(sentences[index])]
    trees = [index for index in trees if checksum(sentences[index]) not in seen]
    if len(trees) < _MIN_TREES:
        return []
    words = count_heads([sentences[index] for index in trees])
    share = min(settings.max_share, settings.words / words)
    by_checksum = sorted(trees, key=lambda index: checksum(sentences[index]))
    order = by_checksum if settings.stable else np.random.default_rng(0).permutation(trees).tolist()
    return sorted(order[: int(share * len(trees))])
