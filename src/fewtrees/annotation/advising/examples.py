"""Choosing the confirmed trees that a request shows: those that are most like the sentences that it asks about."""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from fewtrees.annotation.advising.showing import wording
from fewtrees.corpus.drafts import confirmed_by_word
from fewtrees.corpus.sentence import Sentence, has_all_heads
from fewtrees.corpus.validity import tree_fault
from fewtrees.language.glosses import parts_of

MOST_EXAMPLES = 40
# So many trees are shown whatever their length. More are added while all of them have fewer words than the budget.
_ALWAYS_SHOWN = 20
_WORD_BUDGET = 500
# A longer tree would fill a request by itself.
_LONGEST = 100
# The choice is made among this many trees, so that a large treebank does not slow it.
_SHORTLIST = 200

# A piece of a gloss, two neighbouring tags, or a relation, each with a word for its kind.
_Trait = tuple[str | None, ...]


class Examples:
    """The trees among some sentences whose every arc is confirmed, one for each wording."""

    def __init__(self, sentences: Iterable[Sentence]):
        self._by_wording = {wording(sentence): sentence for sentence in sentences if _is_example(sentence)}
        self.trees = list(self._by_wording.values())
        self.relations = Counter(word.deprel for tree in self.trees for word in tree.words if word.deprel)
        self._traits = [_traits(tree) | {("relation", word.deprel) for word in tree.words} for tree in self.trees]
        self._frequencies = Counter(trait for traits in self._traits for trait in traits)

    def has_copy_of(self, sentence: Sentence) -> bool:
        return wording(sentence) in self._by_wording

    def like(self, sentences: Sequence[Sentence], most: int = MOST_EXAMPLES) -> list[Sentence]:
        """Return the trees that together cover the sentences best, in the treebank's order.

        Each step takes the tree that has the most weight for its length, and halves the weight of its traits, so that
        the next tree shows something else. Rare traits weigh more, and every relation is wanted once.
        """
        wanted = Counter(trait for sentence in sentences for trait in _traits(sentence))
        wanted.update(("relation", relation) for relation in self.relations)
        weights = {
            trait: math.sqrt(count) * math.log(1 + len(self.trees) / self._frequencies[trait])
            for trait, count in wanted.items()
            if trait in self._frequencies
        }

        def worth(place: int) -> float:
            total = math.fsum(weights.get(trait, 0) for trait in self._traits[place])
            return total / math.sqrt(len(self.trees[place].words))

        candidates = heapq.nlargest(_SHORTLIST, range(len(self.trees)), key=worth)
        chosen: list[int] = []
        words = 0
        while candidates and len(chosen) < most and (len(chosen) < _ALWAYS_SHOWN or words < _WORD_BUDGET):
            best = max(candidates, key=worth)
            candidates.remove(best)
            chosen.append(best)
            words += len(self.trees[best].words)
            for trait in self._traits[best] & weights.keys():
                weights[trait] /= 2
        return [self.trees[place] for place in sorted(chosen)]


def has_confirmed_tree(sentence: Sentence) -> bool:
    """Tell whether a person has confirmed every word's head and relation, whatever else is still to be done."""
    if not has_all_heads(sentence):
        return False
    return all({"head", "deprel"} <= fields for fields in confirmed_by_word(sentence))


def _is_example(sentence: Sentence) -> bool:
    if len(sentence.words) > _LONGEST or not has_confirmed_tree(sentence):
        return False
    return not tree_fault([word.head for word in sentence.words])


def _traits(sentence: Sentence) -> set[_Trait]:
    tags = ["start", *(word.upos for word in sentence.words), "end"]
    traits: set[_Trait] = {("tags", first, second) for first, second in pairwise(tags) if first and second}
    return traits | {("gloss", part.casefold()) for text in wording(sentence) for part in parts_of(text)}
