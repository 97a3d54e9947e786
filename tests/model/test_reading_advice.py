"""How models read advice, how far they trust it, and what training takes from it."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
from helpers import GRAPH, TINY, analyses, as_text, assert_valid, sample, written

import fewtrees
from fewtrees.annotation.judges import Assignment
from fewtrees.corpus.advice import Advice, advice_of, give_advice, model_arcs_of
from fewtrees.corpus.sentence import copied
from fewtrees.ud.inventory import RELATIONS

TAGS = ["upos"]
QUICK = {"regime.chains": 1, "segmenter.iterations": 1}


@pytest.fixture(scope="module")
def starter():
    return fewtrees.load("starter")


@pytest.fixture(scope="module")
def trees():
    """Trees without their forms, so that the starter has much to get wrong."""
    distinct = {tree.text.lower(): tree for tree in sample()}.values()
    return [
        fewtrees.Sentence([replace(w, form=f"w{n}", lemma=None, feats=None, misc=[]) for w in tree.words])
        for n, tree in enumerate(list(distinct)[:60])
    ]


def right(word, _):
    return Advice(word.head, word.deprel)


def at_random(word, tree):
    random = Random(f"{word.form} {word.id}")
    head = random.choice([head for head in range(len(tree.words) + 1) if head != word.id])
    return Advice(head, random.choice(sorted(RELATIONS - {"root"})) if head else "root")


def odd_subjects(word, _):
    return Advice(word.head, "dislocated" if word.deprel == "nsubj" else word.deprel)


def advised(trees, arc_for, saw_tree=False):
    copies = list(map(copied, trees))
    for tree in copies:
        give_advice(tree, [arc_for(word, tree) for word in tree.words], "a script", 0, saw_tree)
    return copies


def as_drafts(trees):
    return [
        replace(
            s, words=[replace(w, head=None, deprel=None) for w in s.words], comments=[*s.comments, "# draft = feats"]
        )
        for s in trees
    ]


def las(gold, parsed):
    return fewtrees.evaluate(gold, list(parsed))["LAS"].f1


def count(relation, sentences):
    return sum(word.deprel == relation for sentence in sentences for word in sentence.words)


def test_good_advice_is_taken_and_the_models_own_arcs_are_named(starter, trees):
    alone = starter.parse(trees, keep=TAGS)
    drafts = starter.parse(advised(trees, right), keep=TAGS)
    assert las(trees, drafts) > 0.97 > 0.9 > las(trees, alone)
    named = [
        (word.head, word.deprel, arc)
        for draft, plain in zip(drafts, alone, strict=True)
        for word, arc in zip(plain.words, model_arcs_of(draft), strict=True)
        if arc
    ]
    assert len(named) > 20
    assert np.mean([(head, relation) == arc for head, relation, arc in named]) > 0.8
    assert list(map(advice_of, drafts)) == list(map(advice_of, advised(trees, right)))


def test_a_disputed_arc_has_less_confidence(starter, trees):
    drafts = starter.parse(advised(trees, right), keep=TAGS)
    pairs = [(bool(arc), word.arc_prob) for s in drafts for word, arc in zip(s.words, model_arcs_of(s), strict=True)]
    disputed, agreed = ([prob for is_disputed, prob in pairs if is_disputed == wanted] for wanted in (True, False))
    assert np.mean(disputed) < np.mean(agreed) - 0.1


def test_a_released_model_reads_advice_too(trees):
    model = fewtrees.load(GRAPH)
    taught = model.parser.with_trust(advised(trees[:30], right))
    assert las(trees[30:], taught.parse(advised(trees[30:], right))) > las(trees[30:], model.parse(trees[30:])) + 0.2


def test_random_advice_changes_nothing(starter, trees):
    drafts = starter.parse(advised(trees, at_random), keep=TAGS)
    assert analyses(drafts) == analyses(starter.parse(trees, keep=TAGS))


def test_the_models_own_trees_add_no_confidence(starter, trees):
    alone = starter.parse(trees, keep=TAGS)
    again = starter.parse(advised(alone, right), keep=TAGS)
    assert np.mean([s.confidence for s in again]) < np.mean([s.confidence for s in alone]) + 0.01


def test_any_advice_gives_a_valid_tree_that_keeps_what_is_confirmed(starter, trees, tmp_path):
    trusting = starter.parser.with_trust(advised(trees * 20, right))
    drafts = advised(as_drafts(sample()[:30]), at_random)
    for draft, tree in zip(drafts, sample(), strict=False):
        draft.words[0].head, draft.words[0].deprel = tree.words[0].head, tree.words[0].deprel
    parsed = list(trusting.parse(drafts, ["checked"]))
    assert las(sample()[:30], parsed) < 0.5
    assert [(s.words[0].head, s.words[0].deprel) for s in parsed] == [
        (s.words[0].head, s.words[0].deprel) for s in drafts
    ]
    assert_valid(parsed, tmp_path)


def test_trusted_advice_may_cross(starter):
    rows = [("DET", 2, "det"), ("NOUN", 3, "nsubj"), ("VERB", 0, "root"), ("ADV", 3, "advmod"), ("VERB", 2, "acl")]
    words = [fewtrees.Word(n, "ba", upos=tag, head=head, deprel=name) for n, (tag, head, name) in enumerate(rows, 1)]
    [draft] = starter.parse(advised([fewtrees.Sentence(words)], right), keep=TAGS)
    assert [word.head for word in draft.words] == [2, 3, 0, 3, 2]


def test_confirmed_trees_teach_which_relations_to_distrust(starter, trees):
    confirmed, others = advised(trees[:30], odd_subjects), advised(trees[30:], odd_subjects)
    subjects = count("nsubj", others)

    def found(parser):
        return count("nsubj", parser.parse(others, TAGS))

    assert found(starter.parser) < 0.3 * subjects
    assert found(starter.parser.with_trust(confirmed)) > 0.7 * subjects
    # They teach when they are parsed along with the others, but only if their arcs are kept.
    kept = starter.parser.parse(confirmed + as_drafts(others), ["checked"])
    assert count("nsubj", list(kept)[30:]) > 0.7 * subjects
    assert count("nsubj", list(starter.parser.parse(confirmed + others, TAGS))[30:]) < 0.3 * subjects


def test_guesses_and_advice_on_a_known_tree_say_nothing_about_trust(starter, trees):
    drafts = starter.parse(advised(trees, right), keep=TAGS)
    assert not starter.parser.with_trust(drafts + advised(trees, right, saw_tree=True)).trust.judged
    assert starter.parser.with_trust(advised(trees, right)).trust.judged


def test_examples_teach_trust(trees, tmp_path):
    examples = written(tmp_path / "examples.conllu", as_text(advised(trees[:30], odd_subjects)))
    trust = fewtrees.load("starter", examples=examples).parser.trust
    [sentence] = advised(trees[:1], right)
    assert trust.accuracy(sentence, "relation", "dislocated") < 0.3 < 0.9 < trust.accuracy(sentence, "relation", "obj")


def test_scores_on_confirmed_trees_ignore_advice(starter, trees):
    with_advice, without = (Assignment(starter.parser, gold).las_tally() for gold in (advised(trees, right), trees))
    assert (with_advice == without).all()


def test_advice_alone_trains_a_model_for_other_sentences(starter, trees, tmp_path):
    treebank = written(tmp_path / "advised.conllu", as_text(as_drafts(advised(trees[:40], odd_subjects))))
    model = fewtrees.train(treebank, tmp_path / "model", settings=QUICK, epochs=12, threads=1, progress=False)
    assert count("dislocated", model.parse(trees[40:], keep=TAGS)) > count("nsubj", trees[40:]) / 2
    assert model.manifest.held_out is None
    assert "unconfirmed advice on 40 sentences, from a script" in (tmp_path / "model/MODEL_CARD.md").read_text()
    assert model.parser.trust.has_learned(trees[0]) and not model.parser.trust.has_learned(trees[40])


def test_only_confirmed_trees_are_held_out(trees, tmp_path):
    sentences = trees[:20] + as_drafts(advised(trees[15:], right))
    treebank = written(tmp_path / "mixed.conllu", as_text(sentences))
    model = fewtrees.train(treebank, tmp_path / "model", recipe=TINY, epochs=2, threads=1, progress=False)
    assert 0 < model.manifest.held_out.sentences <= 5
    assert [model.parser.trust.has_learned(tree) for tree in trees[:20]] == [False] * 20
    assert sum(map(model.parser.trust.has_learned, trees[20:])) > 30


def test_senseless_advice_is_not_learned(cli, trees, tmp_path):
    treebank = written(tmp_path / "advised.conllu", as_text(advised(as_drafts(trees), at_random)))
    result = cli("train", treebank, "-o", tmp_path / "model")
    assert result.status == 1 and "the advice is too poor" in result.err


def test_a_guessed_tag_gives_way_to_the_advised_relation(starter, trees):
    drafts = starter.parser.with_trust(advised(trees[:30], right)).parse(advised(trees[30:], right))
    assert las(trees[30:], drafts) > 0.93
