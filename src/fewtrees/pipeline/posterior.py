"""A sentence's whole distribution over trees, as users hold it."""

from functools import cached_property

import numpy as np

from fewtrees.corpus.sentence import Sentence
from fewtrees.errors import InputError
from fewtrees.pipeline.decoding import ArcChoice, TreeDecoder
from fewtrees.pipeline.drafting import Drafter
from fewtrees.trees.arrays import Floats
from fewtrees.trees.posterior import LabelledTree, TreePosterior

MAX_TREES = 1000
# Comments that open a part of a document, and so belong to one of a sentence's trees at most.
_OPENINGS = ("# newdoc", "# newpar")


class Posterior:
    """What `Model.posteriors` yields. Its probabilities are the model's own, not calibrated."""

    def __init__(self, drafter: Drafter, choice: ArcChoice, decoder: TreeDecoder):
        self._drafter, self._choice, self._decoder = drafter, choice, decoder

    @cached_property
    def sentence(self) -> Sentence:
        """The parse of minimum Bayes risk, as `Model.parse` gives it."""
        return self._drafter.draft(self._choice)

    @property
    def marginals(self) -> Floats:
        """[words, words + 1]: `marginals[d - 1, h]` is the probability that word d has the head h."""
        return self._choice.votes.heads.copy()

    def likeliest(self, count: int) -> list[Sentence]:
        """At most this many distinct trees, the likeliest first."""
        check_tree_count(count)
        return [self._draft(tree, rank) for rank, tree in enumerate(self._trees.likeliest(count), 1)]

    def sample(self, count: int, *, seed: int = 0) -> list[Sentence]:
        """Independent draws, which may repeat."""
        random = np.random.default_rng(seed)
        return [self._draft(self._trees.sample(random), rank) for rank in range(1, count + 1)]

    @cached_property
    def _trees(self) -> TreePosterior:
        votes, words, relations = self._choice.votes, self._drafter.given.words, self._decoder.relations
        n = len(words)
        labels = np.ones((n, n + 1, max(len(relations), 1)))
        for head in range(n + 1) if relations else ():
            labels[:, head] = votes.relation_shares(np.full(n, head)) + 1e-30
        if len(relations) > 1 and self._decoder.root_relation in relations:
            labels[..., relations.index(self._decoder.root_relation)] = 0
        labels /= labels.sum(2, keepdims=True)
        # Where the relation is no choice, label 0 stands for it.
        labels[:, 0] = labels[[word.deprel is not None for word in words]] = np.eye(1, labels.shape[2])
        tables = np.stack(votes.scores or [np.log(votes.heads.clip(1e-30))])
        for row, word in enumerate(words):
            if word.deprel and word.head is None:
                is_root = word.deprel == self._decoder.root_relation
                tables[:, row, slice(1, None) if is_root else 0] -= 100
        return TreePosterior(tables, labels, np.array([-1 if word.head is None else word.head for word in words]))

    def _draft(self, tree: LabelledTree, rank: int) -> Sentence:
        known = self._decoder.relations
        relations = [
            word.deprel or (known[label] if head and len(known) > 1 else None)
            for word, head, label in zip(self._drafter.given.words, *tree, strict=True)
        ]
        sentence = self._drafter.draft(self._decoder.judge(self._choice.votes, np.array(tree.heads), relations))
        sentence.comments = [line for line in sentence.comments if rank == 1 or not line.startswith(_OPENINGS)]
        sentence.set_comment("sent_id", f"{sentence.sent_id}.{rank}")
        sentence.set_comment("tree_probability", f"{self._trees.probability(tree):.4g}")
        return sentence


def check_tree_count(count: int) -> None:
    if not 1 <= count <= MAX_TREES:
        raise InputError(f"cannot list {count} trees for a sentence. Ask for 1 to {MAX_TREES:,}.")
