"""A sentence's whole distribution over trees, as users hold it."""

from functools import cached_property

import numpy as np

from fewtrees.corpus.sentence import Sentence
from fewtrees.errors import InputError
from fewtrees.model.columns import given_heads
from fewtrees.model.decoding.trees import ArcChoice, TreeDecoder
from fewtrees.model.drafting import Drafter
from fewtrees.trees.posterior import LabelledTree, LabelShares, TreePosterior
from fewtrees.ud.rules import violations
from fewtrees.utils.arrays import Floats

MAX_TREES = 1000
# Comments that open a part of a document, or must be unique, and so belong to one of a sentence's trees at most.
_ONLY_ONCE = ("# newdoc", "# newpar", "# parallel_id")


class Posterior:
    """One sentence's distribution over trees, as `Model.posteriors` yields it. Its probabilities are not calibrated."""

    def __init__(self, drafter: Drafter, choice: ArcChoice, decoder: TreeDecoder):
        self._drafter = drafter
        self._choice = choice
        self._decoder = decoder

    @cached_property
    def sentence(self) -> Sentence:
        """The parse of minimum Bayes risk, as `Model.parse` gives it."""
        return self._drafter.draft(self._choice)

    @property
    def marginals(self) -> Floats:
        """The [words, words + 1] arc probabilities: `marginals[d - 1, h]` is that of word d having the head h."""
        return self._choice.votes.heads.copy()

    @property
    def arc_probabilities(self) -> Floats:
        """The chance that each arc of `sentence` is right. It is calibrated like `ArcProb`, but is not rounded."""
        given = self._drafter.columns.given
        if not self._drafter.calibrator:
            return self._choice.head_shares * self._choice.relation_shares
        has_head = [word.head is not None for word in given]
        arcs: Floats = self._drafter.calibrator.probabilities(self._choice, given, has_head)[0]
        return arcs

    def likeliest(self, count: int) -> list[Sentence]:
        """Return at most `count` distinct trees, the likeliest first. They keep to the same rules as `sentence`."""
        check_tree_count(count)
        if self._decoder.rules:
            chosen = self._chosen_tree()
            unavoidable = self._broken_rules(chosen)
            trees = self._trees.likeliest(count, [chosen], lambda tree: self._broken_rules(tree) <= unavoidable)
        else:
            trees = self._trees.likeliest(count)
        return [self._draft(tree, rank) for rank, tree in enumerate(trees, 1)]

    def sample(self, count: int, *, seed: int = 0) -> list[Sentence]:
        """Draw `count` independent trees, which may repeat. Like `marginals`, they know nothing of UD's rules."""
        random = np.random.default_rng(seed)
        return [self._draft(self._trees.sample(random), rank) for rank in range(1, count + 1)]

    @cached_property
    def _trees(self) -> TreePosterior:
        votes = self._choice.votes
        words = self._drafter.columns.given
        tables = np.stack(votes.scores or [np.log(votes.heads.clip(1e-30))])
        for row, (word, pull) in enumerate(zip(words, self._decoder.labeller.root_pulls(words), strict=True)):
            # A relation given without its head still says whether the word is the root.
            if word.head is None and pull > 0:
                tables[:, row, 1:] -= 100
            elif word.head is None and pull < 0:
                tables[:, row, 0] -= 100
        return TreePosterior(tables, self._labels(), given_heads(words))

    def _labels(self) -> LabelShares:
        """Return every arc's distribution over relations. Label 0 stands for a relation that is no choice."""
        votes = self._choice.votes
        words = self._drafter.columns.given
        labeller = self._decoder.labeller
        n = len(words)
        if len(labeller.relations) < 2:
            return LabelShares(np.zeros((n, n + 1), np.int64), np.ones((1, 1)))
        # No word's arc to itself is labelled, so it has the shares of all unlabelled arcs.
        unlabelled = votes.relation_shares(np.arange(1, n + 1))
        labelled = votes.relations / votes.relations.sum(1, keepdims=True)
        shares = labeller.without_root(np.vstack([unlabelled, labelled]) + 1e-30)
        rows = np.repeat(np.arange(1, n + 1)[:, None], n + 1, 1)
        rows.flat[votes.arcs] = np.arange(len(labelled)) + n + 1
        rows[:, 0] = rows[[word.deprel is not None for word in words]] = 0
        return LabelShares(rows, np.vstack([np.eye(1, shares.shape[1]), shares / shares.sum(1, keepdims=True)]))

    def _relations(self, tree: LabelledTree) -> list[str | None]:
        """Return the names of a tree's relations. Unless given, one that is no choice is None."""
        known = self._decoder.relations
        return [
            word.deprel or (known[label] if head and len(known) > 1 else None)
            for word, head, label in zip(self._drafter.columns.given, *tree, strict=True)
        ]

    def _chosen_tree(self) -> LabelledTree:
        """Return the tree of `sentence`, with its relations as numbers."""
        known = self._decoder.relations
        heads = self._choice.heads.tolist()
        labels = [
            known.index(relation) if head and not word.deprel and relation in known else 0
            for word, head, relation in zip(self._drafter.columns.given, heads, self._choice.relations, strict=True)
        ]
        return LabelledTree(tuple(heads), tuple(labels))

    def _broken_rules(self, tree: LabelledTree) -> set[tuple[str, int]]:
        """Return each of the model's rules that this tree breaks, with the word that breaks it."""
        words = self._drafter.columns.words(tree.heads, self._relations(tree))
        return {(broken.rule, broken.word) for broken in violations(words) if broken.rule in self._decoder.rules}

    def _draft(self, tree: LabelledTree, rank: int) -> Sentence:
        """Write one of the trees as a sentence, with its rank in its sent_id and its probability in a comment."""
        choice = self._decoder.judge(self._choice.votes, np.array(tree.heads), self._relations(tree))
        sentence = self._drafter.draft(choice)
        sentence.comments = [line for line in sentence.comments if rank == 1 or not line.startswith(_ONLY_ONCE)]
        sentence.set_comment("sent_id", f"{sentence.sent_id}.{rank}")
        sentence.set_comment("tree_probability", f"{self._trees.probability(tree):.4g}")
        return sentence


def check_tree_count(count: int) -> None:
    """Refuse a number of trees that cannot be listed."""
    if not 1 <= count <= MAX_TREES:
        raise InputError(f"cannot list {count} trees for a sentence. Ask for 1 to {MAX_TREES:,}.")
