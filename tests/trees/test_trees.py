"""Decoders, the partition function and marginals, against enumeration of all trees."""

from collections import Counter
from functools import cache

import numpy as np
import pytest
import torch
from helpers import all_trees, eisner, is_projective, tree_marginals

from fewtrees.training.losses.trees import head_softmax_loss, tree_crf_loss, tree_hinge_loss
from fewtrees.trees.best_trees import best_tree, best_trees
from fewtrees.trees.edmonds import chu_liu_edmonds
from fewtrees.trees.eisner import crossing_arcs
from fewtrees.trees.marginals import batch_marginals, constrain, draw_tree
from fewtrees.trees.votes import Votes, mean_votes

SIZES = range(1, 7)
TABLES = {
    "normal": lambda random, shape: random.normal(size=shape),
    "extreme": lambda random, shape: 25 * random.normal(size=shape),
    "positive with ties": lambda random, shape: random.integers(3, size=shape).astype(float),
    "constant": lambda random, shape: np.ones(shape),
    "many roots": lambda random, shape: random.normal(size=shape) + 30 * (np.arange(shape[1]) == 0),
    "no root": lambda random, shape: random.normal(size=shape) - 80 * (np.arange(shape[1]) == 0),
}


@cache
def trees(n, projective=False):
    return np.array([tree for tree in all_trees(n) if not projective or is_projective(tree)])


def tables(kind, n):
    random = np.random.default_rng(n)
    return [TABLES[kind](random, (n, n + 1)) for _ in range(40)]


def totals(scores, candidates):
    return scores[np.arange(len(scores)), candidates].sum(-1)


def enumerated(scores, candidates):
    log_partition = np.logaddexp.reduce(totals(scores, candidates))
    chances = np.exp(totals(scores, candidates) - log_partition)
    return log_partition, np.einsum("t,tdh->dh", chances, np.eye(len(scores) + 1)[candidates])


def test_enumeration_gives_the_known_counts():
    assert [len(trees(n)) for n in range(1, 6)] == [1, 2, 9, 64, 625]
    assert [len(trees(n, True)) for n in range(1, 6)] == [1, 2, 7, 30, 143]


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize(("decode", "projective"), [(eisner, True), (chu_liu_edmonds, False)])
def test_decoders_find_the_best_tree(decode, projective, kind):
    for n in SIZES:
        candidates = trees(n, projective)
        for scores in tables(kind, n):
            heads = decode(scores)
            assert (candidates == heads).all(1).any()
            assert totals(scores, heads) == pytest.approx(totals(scores, candidates).max())


@pytest.mark.parametrize("decoder", ["eisner", "chu-liu-edmonds"])
def test_the_short_cut_gives_the_decoders_own_tree(decoder):
    decode = eisner if decoder == "eisner" else chu_liu_edmonds
    for scores in (scores for kind in TABLES for n in SIZES for scores in tables(kind, n)):
        assert (best_tree(scores, decoder, np.full(len(scores), -1)) == decode(scores)).all()


@pytest.mark.parametrize("kind", TABLES)
def test_partition_function_and_marginals(kind):
    for n in SIZES:
        for scores in tables(kind, n)[:15]:
            log_partition, marginals = tree_marginals(scores)
            expected_log, expected = enumerated(scores, trees(n))
            assert log_partition == pytest.approx(expected_log, abs=1e-9)
            np.testing.assert_allclose(marginals, expected, atol=1e-9)


def mixed_batch(kind):
    """Tables of all sizes, and the same as one batch whose padding is junk."""
    sentences = [scores for n in SIZES for scores in tables(kind, n)[:10]]
    batch = 1000 * np.random.default_rng(0).normal(size=(len(sentences), 8, 9))
    for row, scores in enumerate(sentences):
        batch[row, : len(scores), : len(scores) + 1] = scores
    return sentences, batch, np.array(list(map(len, sentences)))


@pytest.mark.parametrize("kind", TABLES)
def test_a_batch_gives_each_sentence_its_marginals_whatever_the_padding(kind):
    sentences, batch, lengths = mixed_batch(kind)
    for scores, log_partition, marginals in zip(sentences, *batch_marginals(batch, lengths), strict=True):
        expected_log, expected = enumerated(scores, trees(len(scores)))
        assert log_partition == pytest.approx(expected_log, abs=1e-9)
        np.testing.assert_allclose(marginals, np.pad(expected, (0, 8 - len(scores))), atol=1e-9)


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("decoder", ["eisner", "chu-liu-edmonds"])
def test_a_batch_gives_each_sentence_its_best_tree_around_given_heads(decoder, kind):
    sentences, batch, lengths = mixed_batch(kind)
    random, given = np.random.default_rng(0), np.full((len(batch), 8), -1)
    for row, n in list(enumerate(lengths))[::2]:
        given[row, :n] = np.where(random.random(n) < 0.4, random.choice(trees(n)), -1)
    for scores, known, heads in zip(sentences, given, best_trees(batch, lengths, decoder, given), strict=True):
        n = len(scores)
        known, heads = known[:n], heads[:n]
        projective, anyhow = (
            options[((options == known) | (known < 0)).all(1)] for options in (trees(n, True), trees(n))
        )
        candidates = projective if decoder == "eisner" and len(projective) else anyhow
        assert (candidates == heads).all(1).any() and (heads == best_tree(scores, decoder, known)).all()
        assert totals(scores, heads) == pytest.approx(totals(scores, candidates).max())


@pytest.mark.parametrize("pull", [0, 90])
def test_trees_are_drawn_as_often_as_they_are_likely_even_when_the_scores_prefer_cycles(pull):
    random = np.random.default_rng(0)
    scores = 2 * random.normal(size=(5, 6))
    scores[[0, 1, 2, 3], [2, 1, 4, 3]] += pull
    log_partition, marginals = enumerated(scores, trees(5))
    counts = Counter(tuple(draw_tree(scores, marginals[:, 0], random)) for _ in range(1500))
    shares = np.array([counts[tuple(tree)] for tree in trees(5)]) / 1500
    assert shares.sum() == pytest.approx(1)
    np.testing.assert_allclose(shares, np.exp(totals(scores, trees(5)) - log_partition), atol=0.03)


def test_marginals_stay_exact_when_the_scores_prefer_two_cycles():
    scores = np.zeros((4, 5))
    scores[[0, 1, 2, 3], [2, 1, 4, 3]] = 90
    np.testing.assert_allclose(tree_marginals(scores)[1], enumerated(scores, trees(4))[1], atol=1e-9)


def test_a_long_sentence_gives_a_distribution_and_its_planted_tree():
    random, n = np.random.default_rng(0), 400
    order = random.permutation(n)
    planted = np.zeros(n, int)
    planted[order[1:]] = order[:-1] + 1
    scores = random.normal(size=(n, n + 1)) + 40 * np.eye(n + 1)[planted]
    marginals = tree_marginals(scores)[1]
    np.testing.assert_allclose([*marginals.sum(1), marginals[:, 0].sum()], 1)
    assert (chu_liu_edmonds(marginals) == planted).all()


def test_the_loss_of_a_partial_tree_sums_over_its_completions():
    random = np.random.default_rng(0)
    for _ in range(40):
        given = np.where(random.random(5) < 0.5, random.choice(trees(5)), -1)
        completions = trees(5)[((trees(5) == given) | (given < 0)).all(1)]
        padded = torch.tensor(5 * random.normal(size=(1, 7, 8)), requires_grad=True)
        scores = padded.detach().numpy()[0, :5, :6].copy()
        loss = tree_crf_loss(padded, torch.tensor([[*given, -1, -1]]), torch.tensor([5]))
        loss.backward()
        (log_all, expected), (log_given, observed) = enumerated(scores, trees(5)), enumerated(scores, completions)
        assert loss.item() == pytest.approx(log_all - log_given, abs=1e-8)
        np.testing.assert_allclose(padded.grad[0], np.pad(expected - observed, (0, 2)), atol=1e-8)
        np.testing.assert_allclose(tree_marginals(constrain(scores, given))[1], observed, atol=1e-8)


def test_crossing_arcs_are_found_in_exactly_the_non_projective_trees():
    for tree in trees(5):
        assert (crossing_arcs(tree) == 0) == is_projective(tree)
    assert crossing_arcs(np.array([3, 0, 2, 1])) == 2


def test_the_hinge_loss_is_the_worst_violation_of_any_projective_tree():
    random, losses = np.random.default_rng(0), []
    for _ in range(60):
        gold = random.choice(trees(5))
        scores = random.normal(size=(5, 6)) + random.choice([0, 6]) * np.eye(6)[gold]
        violations = (trees(5, True) != gold).sum(1) + totals(scores, trees(5, True)) - totals(scores, gold)
        table = torch.tensor(scores[None], requires_grad=True)
        losses.append(tree_hinge_loss(table, torch.tensor(gold[None]), torch.tensor([5])))
        losses[-1].backward()
        assert losses[-1].item() == pytest.approx(max(violations.max(), 0), abs=1e-9)
        rival = trees(5, True)[violations.argmax()]
        np.testing.assert_allclose(table.grad[0], (np.eye(6)[rival] - np.eye(6)[gold]) * (violations.max() > 0))
    assert min(losses) == 0 < max(losses)


def test_the_head_softmax_leaves_out_padding_and_the_word_itself():
    loss = head_softmax_loss(torch.zeros(1, 5, 6), torch.tensor([[2, 0, -1, -1, -1]]), torch.tensor([3]))
    assert loss.item() == pytest.approx(2 * np.log(3))


def test_minimum_risk_tree_agrees_most_with_the_voters():
    random = np.random.default_rng(0)
    for _ in range(30):
        ballots = [(random.choice(trees(4)), random.integers(3, size=4)) for _ in range(7)]
        counts = sum(np.einsum("dh,dr->dhr", np.eye(5)[tree], np.eye(3)[labels]) for tree, labels in ballots)
        agreement = counts.sum(2) + counts.max(2)
        votes = mean_votes([Votes.of_tree(*ballot, 3) for ballot in ballots])
        heads = best_tree(votes.arc_gains(), "chu-liu-edmonds", np.full(4, -1))
        assert totals(agreement, heads) == totals(agreement, trees(4)).max()
        for word, (head, shares) in enumerate(zip(heads, votes.relation_shares(heads), strict=True)):
            own = counts[word, head] if counts[word, head].any() else counts[word].sum(0)
            np.testing.assert_allclose(shares, own / own.sum())


def test_given_arcs_may_cross_even_with_eisner():
    votes = Votes.of_tree(np.array([2, 0, 2, 3]), np.zeros(4, int), 1)
    assert best_tree(votes.arc_gains(), "eisner", np.array([3, -1, -1, 2])).tolist() == [3, 0, 2, 2]
