"""Transition systems, oracles and search, against enumeration and real treebanks."""

from itertools import islice

import numpy as np
import pytest
from helpers import all_trees, is_projective, real_data

import fewtrees
from fewtrees.trees.eisner import crossing_arcs
from fewtrees.trees.transition.derivations import Actions, search
from fewtrees.trees.transition.oracle import oracle, projectivised, replay
from fewtrees.trees.transition.system import FEATURE_COUNT, LEFT_ARC, RIGHT_ARC, SHIFT, SWAP, State


def built_by(moves, n):
    """The system again, with nothing but the heads."""
    stack, buffer, heads = [], list(range(1, n + 1)), [0] * n
    for move in moves:
        if move == SHIFT:
            stack.append(buffer.pop(0))
        elif move == SWAP:
            assert stack[-2] < stack[-1]
            buffer.insert(0, stack.pop(-2))
        else:
            dependent = stack.pop(-2 if move == LEFT_ARC else -1)
            heads[dependent - 1] = stack[-1]
    assert len(stack) == 1 and not buffer
    return tuple(heads)


def check_oracle(heads):
    n, moves = len(heads), oracle(np.array(heads))
    assert built_by(moves.tolist(), n) == heads
    assert (SWAP in moves) != is_projective(heads)
    lifted = projectivised(np.array(heads))
    assert is_projective(lifted) and built_by(oracle(lifted).tolist(), n) == tuple(lifted)
    assert (tuple(lifted) == heads) == is_projective(heads) == (crossing_arcs(np.array(heads)) == 0)


@pytest.mark.parametrize("n", range(1, 7))
def test_the_oracle_rebuilds_every_small_tree(n):
    for heads in all_trees(n):
        check_oracle(heads)


@pytest.mark.parametrize("folder", real_data("ud-*/*"))
def test_the_oracle_rebuilds_real_trees(folder):
    sentences = [sentence for path in folder.glob("*.conllu") for sentence in islice(fewtrees.read(path), 100)]
    trees = [tuple(word.head for word in sentence.words) for sentence in sentences]
    assert trees
    for heads in trees:
        assert built_by(oracle(np.array(heads)).tolist(), len(heads)) == heads
        assert SWAP not in oracle(projectivised(np.array(heads)))


def test_the_oracle_swaps_late():
    # "A hearing is scheduled on the issue today": swapping word by word takes six swaps.
    assert list(oracle(np.array([2, 3, 0, 3, 2, 7, 5, 4]))).count(SWAP) == 2


def test_the_twenty_positions_and_their_labels():
    state = State.start(9)
    # 1 <- 2 <- 4, 3 <- 4, 4 -> 5 -> 6, and then 7 is shifted.
    moves = [SHIFT, SHIFT, LEFT_ARC, SHIFT, SHIFT, LEFT_ARC, LEFT_ARC, SHIFT, SHIFT, RIGHT_ARC, RIGHT_ARC, SHIFT]
    for step, move in enumerate(moves):
        state.apply(move, step)
    features = np.array(state.features())
    assert features[:20].tolist() == [7, 4, 0, 0, 8, 9, 0, 0, 0, 0, 0, 0, 0, 0, 2, 3, 5, 0, 1, 6]
    assert features[20:32].tolist() == [0, 0, 0, 0, 0, 0, 7, 6, 11, 0, 3, 10]
    assert features[32:38].tolist() == [12, 5, 0, 0, 0, 0]


def test_a_replay_gives_each_arc_its_label_and_each_shift_its_tag():
    moves = oracle(np.array([2, 0, 2]))
    _, biases, values = replay(moves, np.array([5, 6, 7]), np.array([1, 2, 3]), False)
    assert list(zip(moves, values, strict=True)) == [(SHIFT, 1), (SHIFT, 2), (LEFT_ARC, 5), (SHIFT, 3), (RIGHT_ARC, 7)]
    assert np.isfinite(biases).sum(1).tolist() == [1, 1, 3, 1, 2]


def random_scorer(actions, seed):
    weights = np.random.default_rng(seed).normal(size=(FEATURE_COUNT, len(actions.moves)))
    return lambda sentences, features: 2 * np.sin(features @ weights)


def every_derivation(state, scorer, actions, log_probability=0.0):
    if state.is_final:
        yield log_probability, state.heads[1:]
        return
    scores = scorer(None, state.features()) + np.array(state.move_biases(actions.may_swap))[actions.moves]
    for action in np.flatnonzero(np.isfinite(scores)):
        after = state.copy()
        after.apply(actions.moves[action], actions.values[action])
        yield from every_derivation(
            after, scorer, actions, log_probability + scores[action] - np.logaddexp.reduce(scores)
        )


@pytest.mark.parametrize("may_swap", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_a_wide_beam_finds_the_likeliest_derivation(seed, may_swap):
    actions, lengths = Actions(1, 2, may_swap), np.array([4, 1, 3])
    scorer = random_scorer(actions, seed)
    for n, found in zip(lengths, search(scorer, actions, np.full((3, 4), -1), lengths, 300), strict=True):
        assert found.heads.tolist() == max(every_derivation(State.start(n), scorer, actions))[1]


@pytest.mark.parametrize("beam", [1, 3])
def test_any_model_gives_trees_and_votes_that_sum_to_one_whatever_the_batch(beam):
    actions, lengths = Actions(3, 2, True), np.array([5, 1, 2, 5, 4])
    scorer = random_scorer(actions, 0)
    for n, found in zip(lengths, search(scorer, actions, np.full((5, 5), -1), lengths, beam), strict=True):
        [alone] = search(scorer, actions, np.full((1, n), -1), np.array([n]), beam)
        assert tuple(found.heads) in all_trees(n) and found.heads.tolist() == alone.heads.tolist()
        np.testing.assert_allclose(found.votes().heads.sum(1), 1)
        np.testing.assert_allclose(found.tags().sum(1), 1)


def test_the_votes_on_two_words_are_the_chances_of_the_two_arcs():
    actions = Actions(1, 1, False)
    [found] = search(lambda *_: np.log([[1, 1, 0.7, 0.3]]), actions, np.full((1, 2), -1), np.array([2]), 1)
    np.testing.assert_allclose(found.votes().heads, [[0.15, 0, 0.85], [0.7, 0.3, 0]])


def test_a_model_that_always_swaps_still_ends_soon():
    actions = Actions(1, 1, True)
    [found] = search(lambda *_: np.array([[1.0, 9, 0, 0]]), actions, np.full((1, 200), -1), np.array([200]), 1)
    assert len(found.features) < 11 * 200


def test_given_heads_steer_the_parser():
    actions = Actions(1, 1, False)
    for heads in filter(is_projective, all_trees(4)):
        [found] = search(lambda *_: np.array([[0.0, 0, 1, 2]]), actions, np.array([heads]), np.array([4]), 1)
        assert tuple(found.heads) == heads
