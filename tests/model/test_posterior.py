"""Lists and samples of whole trees, against enumeration."""

import tracemalloc
from collections import Counter
from itertools import product

import numpy as np
import pytest
from helpers import GRAPH, STORED, all_trees, analyses, assert_valid, sample, written

import fewtrees
from fewtrees.trees.posterior import LabelledTree, LabelShares, TreePosterior


def shares_of(labels):
    return LabelShares(np.arange(labels[..., 0].size).reshape(labels.shape[:2]), labels.reshape(-1, labels.shape[2]))


def enumerated(seed, n=4, given=(-1, -1, -1, -1)):
    """A posterior, and every labelled tree's probability by brute force."""
    random = np.random.default_rng(seed)
    tables, labels = 2 * random.normal(size=(3, n, n + 1)), random.dirichlet([0.3, 0.3], (n, n + 1))
    trees = [
        heads for heads in all_trees(n) if all(known in (-1, head) for known, head in zip(given, heads, strict=True))
    ]
    weights = np.exp([[table[range(n), heads].sum() for heads in trees] for table in tables])
    shares = (weights / weights.sum(1, keepdims=True)).mean(0)
    exact = {
        LabelledTree(heads, labelling): share * labels[range(n), heads, labelling].prod()
        for heads, share in zip(trees, shares, strict=True)
        for labelling in product(range(2), repeat=n)
    }
    return TreePosterior(tables, shares_of(labels), np.array(given)), exact


@pytest.mark.parametrize("seed", range(8))
def test_the_listed_trees_have_exact_probabilities_and_nearly_all_the_mass_of_the_best(seed):
    posterior, exact = enumerated(seed, given=(-1, 4 if seed % 2 else -1, -1, -1))
    found, best = posterior.likeliest(5), sorted(exact.values(), reverse=True)[:5]
    probabilities = list(map(posterior.probability, found))
    assert probabilities == pytest.approx([exact[tree] for tree in found]) and len(set(found)) == 5
    assert probabilities == sorted(probabilities, reverse=True) and sum(probabilities) > 0.9 * sum(best)


def test_samples_follow_the_distribution():
    posterior, exact = enumerated(0, 3, (-1, -1, -1))
    random = np.random.default_rng(0)
    counts = Counter(posterior.sample(random) for _ in range(3000))
    assert set(counts) <= set(exact) and max(abs(counts[tree] / 3000 - share) for tree, share in exact.items()) < 0.025


@pytest.mark.parametrize("family", ["graph", "transition"])
def test_parse_lists_distinct_valid_trees(cli, family, tmp_path):
    result = cli("parse", STORED / family, "--trees", 4, stdin=b"We saw the man with a map.\n\nHello")
    trees = list(fewtrees.read(written(tmp_path / "trees.conllu", result.out)))
    assert [tree.sent_id for tree in trees] == ["1.1", "1.2", "1.3", "1.4", "2.1"]
    assert len({tuple(analysis) for analysis in analyses(trees)}) == 5
    probabilities = [float(tree.comment("tree_probability")) for tree in trees]
    assert (
        probabilities[:4] == sorted(probabilities[:4], reverse=True) and sum(probabilities[:4]) <= probabilities[4] == 1
    )
    assert_valid(trees, tmp_path)


def test_sampled_heads_agree_with_the_marginals_and_with_kept_arcs():
    model = fewtrees.load(GRAPH)
    [given] = model.parse("Blorp the zibs wug.")
    for word in given.words:
        word.head, word.deprel = (4, "new") if word.id == 1 else (None, None)
    [posterior] = model.posteriors([given], keep=["arc"])
    samples = posterior.sample(400)
    shares = np.mean([np.eye(6)[[word.head for word in sample.words]] for sample in samples], axis=0)
    np.testing.assert_allclose(shares, posterior.marginals, atol=0.08)
    assert {(s.words[0].head, s.words[0].deprel) for s in samples + posterior.likeliest(5)} == {(4, "new")}
    assert analyses([posterior.sentence]) == analyses(model.parse([given], keep=["arc"]))


def test_only_the_first_of_a_sentences_trees_has_its_parallel_id():
    [given] = (model := fewtrees.load(GRAPH)).parse("We saw the man.")
    given.set_comment("parallel_id", "cairo/1")
    assert [tree.comment("parallel_id") for tree in model.parse([given], trees=3)] == ["cairo/1", None, None]


def test_listing_the_trees_of_a_long_sentence_holds_no_table_of_every_labelled_arc():
    [posterior] = fewtrees.load(GRAPH).posteriors(" ".join(["we saw the man"] * 40), input_format="horizontal")
    tracemalloc.start()
    assert len(posterior.likeliest(1)) == 1
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    relations = len({word.deprel for sentence in sample() for word in sentence.words})
    assert peak < 160 * 160 * relations * 8
