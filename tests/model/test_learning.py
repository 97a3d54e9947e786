"""Learning with no training: what a starter takes from its corpus, from examples, and from stated word order."""

from dataclasses import replace
from random import Random

import pytest
from helpers import GRAPH, analyses, as_text, assert_valid, sample, written

import fewtrees
from fewtrees.model import learning
from fewtrees.starter import STARTER
from fewtrees.training.data.reordering import Reordering

TAGS = ["upos"]


@pytest.fixture(scope="module")
def starter():
    return fewtrees.load(STARTER)


@pytest.fixture(scope="module")
def invented():
    """The English sample as a language with objects before their verbs, and with postpositions."""
    crossing = {("obj", False): 1, ("obl", False): 1, ("case", True): 1, ("amod", True): 1}
    reordering = Reordering(crossing, {"obj": 1, "obl": 2, "case": 5, "amod": 1}, frozenset())
    trees = {tree.text.lower(): reordering.apply(replace(tree, comments=[]), Random(0)) for tree in sample()}
    return [replace(tree, words=[replace(w, misc=[], feats=None) for w in tree.words]) for tree in trees.values()]


def las(gold, parsed):
    return fewtrees.evaluate(gold, list(parsed))["LAS"].f1


def relabelled(sentences, **names):
    return [replace(s, words=[replace(w, deprel=names.get(w.deprel, w.deprel)) for w in s.words]) for s in sentences]


def test_the_corpus_teaches_the_word_order(starter, invented):
    assert (
        las(invented, starter.parse(invented, keep=TAGS)) > las(invented, starter.parser.parse(invented, TAGS)) + 0.02
    )


@pytest.mark.parametrize(("side", "head"), [("before", 4), ("after", 2)])
def test_the_network_reads_stated_word_order(starter, side, head):
    tags = ["PRON", "NOUN", "ADP", "NOUN", "VERB"]
    sentence = fewtrees.Sentence([fewtrees.Word(number, "ba", upos=tag) for number, tag in enumerate(tags, 1)])
    [parsed] = learning.with_order(starter.parser, {"case": side}).parse([sentence], TAGS)
    assert parsed.words[2].head == head


def test_the_same_sentences_get_the_same_trees_in_any_order(starter, invented):
    forwards, backwards = (starter.parse(order, keep=TAGS) for order in (invented[:60], invented[59::-1]))
    assert analyses(forwards) == analyses(backwards[::-1])


def test_workers_give_the_trees_of_one_process(cli, tmp_path, invented, monkeypatch):
    monkeypatch.setattr("fewtrees.model.parallel.STRETCH_WORDS", 100)
    corpus = written(tmp_path / "corpus.conllu", as_text(invented[10:50]))
    examples = written(tmp_path / "examples.conllu", as_text(relabelled(invented[:10], det="det:own")))
    command = "parse", STARTER, corpus, "--keep", "upos", "--examples", examples
    for name, flags in (("one", ()), ("two", ("--workers", 2))):
        assert cli(*command, *flags, "-o", tmp_path / f"{name}.conllu").status == 0
    one, two = (list(fewtrees.read(tmp_path / f"{name}.conllu")) for name in ("one", "two"))
    assert analyses(one) == analyses(two)
    assert [s.confidence for s in one] == pytest.approx([s.confidence for s in two], abs=0.011)


def test_examples_teach_their_habits_and_subtypes(tmp_path, invented):
    trees = relabelled(invented, amod="nmod", det="det:own")
    examples = written(tmp_path / "examples.conllu", as_text(trees[:20]))
    parsed = fewtrees.load(STARTER, examples=examples).parse(trees[20:], keep=TAGS)
    pairs = [
        (g.deprel, p.deprel)
        for a, b in zip(trees[20:], parsed, strict=True)
        for g, p in zip(a.words, b.words, strict=True)
    ]
    for relation in ("nmod", "det:own"):
        assert pairs.count((relation, relation)) > 0.6 * sum(gold == relation for gold, _ in pairs)
    assert_valid(parsed, tmp_path)


def test_a_drafts_guesses_are_no_examples(starter, tmp_path, invented):
    drafts = written(tmp_path / "drafts.conllu", as_text(starter.parse(invented[:10], keep=TAGS)))
    with pytest.warns(fewtrees.InputWarning, match="no confirmed arc"):
        assert fewtrees.load(STARTER, examples=drafts).parser.ensemble.knowledge.examples.arcs() == 0


def test_a_sentence_that_is_left_out_gets_the_tree_that_the_others_give_it(starter, invented):
    trees = relabelled(invented[:8], det="det:own")
    left_out = learning.leaving_out(learning.with_examples(starter.parser, trees), trees)
    for number in (0, 5):
        others = learning.with_examples(starter.parser, trees[:number] + trees[number + 1 :])
        [expected], [found] = (parser.parse([trees[number]], TAGS, confidence=False) for parser in (others, left_out))
        assert analyses([found]) == analyses([expected])


def test_a_trained_model_stores_its_counts_and_goes_on_learning(tmp_path, invented):
    tagged = [replace(s, words=[replace(w, head=None, deprel=None) for w in s.words]) for s in invented[100:]]
    treebank = written(tmp_path / "trees.conllu", as_text(invented[:6] + tagged))
    settings = {"regime.chains": 1, "regime.samples": 1, "segmenter.iterations": 1}
    model = fewtrees.train(treebank, tmp_path / "model", settings=settings, epochs=2, progress=False)
    arcs = sum(len(tree.words) for tree in invented[:6])
    assert model.parser.ensemble.knowledge.examples.arcs() == arcs
    assert analyses(model.parse(invented[50:51])) == analyses(model.parse(invented[50:90])[:1])

    later = written(tmp_path / "later.conllu", as_text(invented[:6] + relabelled(invented[6:40], det="det:own")))
    learned = fewtrees.load(tmp_path / "model", examples=later)
    assert learned.parser.ensemble.knowledge.examples.arcs() == sum(len(tree.words) for tree in invented[:40])
    assert las(invented[40:100], learned.parse(invented[40:100])) > las(invented[40:100], model.parse(invented[40:100]))
    assert "det:own" in {word.deprel for sentence in learned.parse(invented[40:60]) for word in sentence.words}


def test_a_model_that_reads_no_counts_refuses_examples(cli, tmp_path):
    examples = written(tmp_path / "examples.conllu", as_text(sample()[:2]))
    result = cli("parse", GRAPH, examples, "--examples", examples)
    assert result.status == 1 and "was not made to read examples" in result.err


def test_a_starter_is_trained_in_episodes_by_the_ordinary_trainer(tmp_path):
    trees = [replace(tree, comments=[f"# language = {number % 2}"]) for number, tree in enumerate(sample()[:60])]
    treebank = written(tmp_path / "donors.conllu", as_text(trees))
    settings = {"episodes.words": 600, "schedule.batch_words": 150, "network.inputs.given.min_count": 1}
    model = fewtrees.train(treebank, tmp_path / "model", recipe="starter", settings=settings, epochs=8, progress=False)
    assert model.parser.learns_at_once and not model.parser.ensemble.knowledge.examples.tallies
    assert las(trees, model.parse(trees, keep=TAGS)) > 0.2
