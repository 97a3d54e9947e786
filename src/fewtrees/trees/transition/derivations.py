"""Finding each sentence's likeliest derivation, many sentences at once, and reading votes from it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewtrees.trees.transition.system import (
    FEATURE_COUNT,
    LEFT_ARC,
    MOVES,
    NEXT,
    RIGHT_ARC,
    SECOND,
    SHIFT,
    TOP,
    KnownArcs,
    State,
)
from fewtrees.trees.votes import Votes
from fewtrees.utils.arrays import Floats, Ints

# After this many moves a word, swapping stops: a poor model could otherwise take quadratic time.
_PATIENCE = 8

# [M] sentence numbers and [M, FEATURE_COUNT] features to [M, actions] scores.
Scorer = Callable[[Ints, Ints], Floats]


@dataclass(frozen=True)
class Actions:
    """The choices that a transition parser's classifier scores.

    An action is a move with a value: there is a SHIFT for each tag, one SWAP, and two arcs for each label.
    """

    tags: int
    labels: int
    may_swap: bool

    @cached_property
    def moves(self) -> Ints:
        """The move that each action makes."""
        return np.repeat(MOVES, (self.tags, 1, self.labels, self.labels))

    @cached_property
    def values(self) -> Ints:
        """The tag or the label that each action gives."""
        return np.arange(len(self.moves)) - np.searchsorted(self.moves, self.moves)


@dataclass(frozen=True, slots=True)
class Derivation:
    """A tree of n words, and the [T, FEATURE_COUNT] features and [T, actions] probabilities on the way to it."""

    actions: Actions
    heads: Ints
    labels: Ints
    features: Ints
    probabilities: Floats

    def tags(self) -> Floats:
        """Return each word's [n, tags] distribution over tags, from the last step at which it headed the buffer."""
        table = np.zeros((len(self.heads) + 1, self.actions.tags))
        table[self.features[:, NEXT]] = self.probabilities[:, self.actions.moves == SHIFT] + 1e-300
        shares: Floats = table[1:] / table[1:].sum(1, keepdims=True)
        return shares

    def votes(self) -> Votes:
        """Turn the probabilities of the steps into votes on labelled arcs.

        Each state offers each of its top two words an arc, which the word takes with the action's probability if it
        took no earlier one. The weight that a word has left after its real arc stands for paths that were not
        followed, and is spread over all heads.
        """
        n = len(self.heads)
        paired = self.features[:, SECOND] > 0
        pairs = self.features[paired][:, [SECOND, TOP]]
        words, heads = pairs.ravel() - 1, pairs[:, ::-1].ravel()
        offers = self.probabilities[paired][:, np.isin(self.actions.moves, (LEFT_ARC, RIGHT_ARC))]
        offers = offers.reshape(len(words), self.actions.labels)
        waiting, left = _survival(words, offers.sum(1), n)
        root = int(np.argmin(self.heads))
        weights = np.vstack([offers * waiting[:, None], left[root] * np.eye(1, self.actions.labels)]) + 1e-30
        left[root] = 0
        arcs, rows = np.unique(np.append(words * (n + 1) + heads, root * (n + 1)), return_inverse=True)
        relations = np.zeros((len(arcs), self.actions.labels))
        np.add.at(relations, rows, weights)
        table = (1 - np.eye(n, n + 1, 1)) * left[:, None] / n
        table.flat[arcs] += relations.sum(1)
        return Votes(table, arcs, relations)


def search(scorer: Scorer, actions: Actions, given: Ints, lengths: Ints, beam: int) -> list[Derivation]:
    """Return the likeliest derivation of each of B sentences, by beam search. A beam of 1 is greedy.

    The search keeps to the [B, N] given heads, which are -1 where unknown, wherever it can.
    """
    count = len(lengths)
    # Each sentence has `beam` rows of hypotheses, of which only the first is alive at the start.
    owners = np.repeat(np.arange(count), beam)
    states = [State.start(n) for n in lengths[owners].tolist()]
    known = [KnownArcs.of(heads[:n]) for heads, n in zip(given, lengths.tolist(), strict=True)]
    totals = np.where(np.arange(len(owners)) % beam, -np.inf, 0.0)
    history: list[tuple[Ints, Floats, Ints]] = []
    while going := _going(states, totals):
        may_swap = (actions.may_swap & (len(history) < _PATIENCE * lengths[owners])).tolist()
        features = np.zeros((len(states), FEATURE_COUNT), np.int64)
        features[going] = [states[row].features() for row in going]
        biases = np.array([states[row].move_biases(may_swap[row], known[row // beam]) for row in going])
        # A finished derivation stays in the beam by an action that costs and does nothing.
        log_probabilities = np.full((len(states), len(actions.moves)), -np.inf)
        log_probabilities[:, 0] = 0
        scores = scorer(owners[going], features[going]) + biases[:, actions.moves]
        scores -= scores.max(1, keepdims=True)
        log_probabilities[going] = scores - np.log(np.exp(scores).sum(1, keepdims=True))
        candidates = (totals[:, None] + log_probabilities).reshape(count, -1)
        best = candidates.argmax(1)[:, None] if beam == 1 else np.argsort(-candidates, kind="stable")[:, :beam]
        totals = np.take_along_axis(candidates, best, 1).ravel()
        parents, chosen = np.divmod(best.ravel(), len(actions.moves))
        parents += owners * beam
        if beam > 1:
            states = [states[parent].copy() for parent in parents.tolist()]
        moves, values = actions.moves[chosen].tolist(), actions.values[chosen].tolist()
        for row in _going(states, totals):
            states[row].apply(moves[row], values[row])
        history.append((features, log_probabilities, parents))
    return _trace(history, states[::beam], actions, beam)


def _going(states: list[State], totals: Floats) -> list[int]:
    """Return the rows of the hypotheses that are possible, and not yet finished."""
    return [row for row in np.flatnonzero(np.isfinite(totals)).tolist() if not states[row].is_final]


def _trace(
    history: list[tuple[Ints, Floats, Ints]], states: list[State], actions: Actions, beam: int
) -> list[Derivation]:
    """Follow each sentence's best hypothesis back through the beam's history, and return its derivation."""
    rows = np.arange(len(states)) * beam
    steps = []
    for features, log_probabilities, parents in reversed(history):
        rows = parents[rows]
        steps.append((features[rows], np.exp(log_probabilities[rows])))
    features, probabilities = (np.stack(part[::-1], 1) for part in zip(*steps, strict=True))
    # The steps after a sentence was finished have no features.
    are_real = features.max(2) > 0
    derivations = []
    for state, seen, offered, real in zip(states, features, probabilities, are_real, strict=True):
        heads = np.array(state.heads[1:])
        labels = (np.array(state.labels[1:]) - 1).clip(0)
        derivations.append(Derivation(actions, heads, labels, seen[real], offered[real]))
    return derivations


def _survival(words: Ints, chances: Floats, n: int) -> tuple[Floats, Floats]:
    """Return the probability that a word has no head yet: for the word of each offer, and for every word at the end."""
    waiting = []
    left = [1.0] * n
    for word, chance in zip(words.tolist(), chances.tolist(), strict=True):
        waiting.append(left[word])
        left[word] *= max(1 - chance, 0.0)
    return np.array(waiting), np.array(left)
