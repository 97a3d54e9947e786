"""Counts of trees and of unparsed text, against counting by hand."""

from collections import Counter
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from helpers import sample

from fewtrees import Sentence, Word
from fewtrees.corpus.sentence import count_words
from fewtrees.corpus.validity import tree_fault
from fewtrees.features.batch import moved_word, with_origins
from fewtrees.features.counts.corpus import Corpus, CorpusSample
from fewtrees.features.counts.examples import RELATION_NUMBERS, TAG_NUMBERS, ExampleCounts
from fewtrees.features.counts.keys import KEYS, neighbour_keys, word_keys, word_origins
from fewtrees.features.counts.knowledge import Knowledge
from fewtrees.features.counts.relations import KeyedWords, RelationCounts
from fewtrees.features.counts.tally import Lookup
from fewtrees.features.hints import confirmed_hints
from fewtrees.training.data.reordering import Reordering, word_order

TREES = list({tree.text.lower(): tree for tree in sample()}.values())[:60]


def keys_of(sentences):
    return word_keys(sentences, [confirmed_hints(word) for sentence in sentences for word in sentence.words])


def table(counts, sentences):
    lookup = Lookup.of(keys_of(sentences), word_origins(sentences), counts.left_out)
    return counts.table(lookup)[lookup.rows]


def test_the_counts_under_a_form_are_those_made_by_hand():
    words = [word for tree in TREES for word in tree.words]
    rows = table(ExampleCounts().changed(TREES), TREES)[:, KEYS.index("form")]
    tags = Counter((word.form.lower(), word.upos) for word in words)
    arcs = Counter((word.form.lower(), word.deprel.partition(":")[0], word.id > word.head) for word in words)
    for word, row in zip(words, rows, strict=True):
        assert [row[number] for number in TAG_NUMBERS.values()] == [tags[word.form.lower(), t] for t in TAG_NUMBERS]
        expected = [arcs[word.form.lower(), name, follows] for name in RELATION_NUMBERS for follows in (False, True)]
        assert row[len(TAG_NUMBERS) :][: len(expected)].tolist() == expected


def test_leaving_a_sentence_out_is_the_same_as_never_counting_it():
    counts = ExampleCounts().changed(TREES).leaving_out(TREES)
    for number in range(0, len(TREES), 7):
        others = ExampleCounts().changed(TREES[:number] + TREES[number + 1 :])
        assert np.array_equal(table(counts, [TREES[number]]), table(others, [TREES[number]]))


def test_a_sentence_reads_the_same_counts_alone_and_among_others_of_which_some_are_left_out():
    examples = ExampleCounts().changed(TREES[:3]).leaving_out(TREES[:2])
    corpus = replace(Corpus.of(TREES[1:20]), drafts=ExampleCounts.leave_one_out(TREES[2:10])).counted(examples)
    knowledge = Knowledge(examples, corpus)
    assert knowledge.needs_drafts

    def counted(trees):
        return knowledge.counted(trees, [confirmed_hints(word) for tree in trees for word in tree.words])

    for tree, among_others in zip(TREES[:25], counted(TREES[:25]), strict=True):
        [alone] = counted([tree])
        assert list(alone.counts) == ["neighbours", "examples", "profile"]
        assert all(np.array_equal(rows, among_others.counts[source]) for source, rows in alone.counts.items())


def test_a_word_that_training_moves_still_cannot_read_its_own_arc():
    moved = Sentence([moved_word(with_origins(TREES[0]).words[1], 1, 0)])
    assert np.array_equal(
        table(ExampleCounts.leave_one_out(TREES), [moved]), table(ExampleCounts().changed(TREES[1:]), [moved])
    )


def test_changes_give_the_counts_of_the_final_trees():
    partial = Sentence([replace(word, head=None, deprel=None) if word.id % 2 else word for word in TREES[0].words])
    edited = ExampleCounts().changed([partial, *TREES[1:30]]).changed([TREES[0], *TREES[30:]], [partial])
    assert np.array_equal(table(edited, TREES), table(ExampleCounts().changed(TREES), TREES))
    assert edited.arcs() == count_words(TREES)


def test_the_sample_of_a_corpus_is_bounded_and_the_same_in_any_order():
    shuffled = Random(0).sample(TREES * 2, 2 * len(TREES))
    chosen = CorpusSample(TREES, 100).sentences()
    assert chosen == CorpusSample(shuffled, 100).sentences()
    assert count_words(chosen[:-1]) < 100 <= count_words(chosen)


def test_the_sample_takes_the_same_copy_of_a_sentence_in_any_order():
    copies = [replace(TREES[0], comments=[f"# text_en = {translation}"]) for translation in ("One.", "Another.")]
    assert CorpusSample(copies).sentences() == CorpusSample(copies[::-1]).sentences()


def test_a_corpus_shows_its_word_order_and_no_sentence_is_its_own_neighbour():
    mirrored = [Sentence(tree.words[::-1]) for tree in TREES]
    counts, reverse = (Corpus.of(text).counted(ExampleCounts()) for text in (TREES, mirrored))
    assert abs(counts.order[:-3]).max() > 0.8
    np.testing.assert_allclose(counts.order[:-3], -reverse.order[:-3], atol=1e-6)
    without = replace(Corpus.of(TREES[1:]).counted(ExampleCounts()), words=counts.words)
    first = keys_of(TREES[:1]), word_origins(TREES[:1])
    assert np.array_equal(counts.neighbours_of(*first), without.neighbours_of(*first))
    assert np.isin(neighbour_keys(TREES[0].words), first[0]).all()


def test_stored_knowledge_gives_the_same_numbers():
    examples = ExampleCounts().changed(TREES[:20]).changed(TREES[20:40])
    knowledge = Knowledge(examples, Corpus.of(TREES[:40]).counted(examples), {"obj": "after"}, frozenset([2**63 + 1]))
    stored = Knowledge.decode(knowledge.encode())
    hints = list(map(confirmed_hints, TREES[50].words))
    [before], [after] = (either.counted([TREES[50]], hints) for either in (knowledge, stored))
    assert all(np.array_equal(rows, after.counts[source]) for source, rows in before.counts.items())
    assert (stored.order, stored.trained_on) == (knowledge.order, knowledge.trained_on)


def test_relations_are_counted_by_word_and_by_arc_and_can_be_left_out():
    def phrase(form, tag, relation):
        return Sentence([Word(1, form, upos=tag, head=2, deprel=relation), Word(2, "dog", upos="NOUN", head=0)])

    trees = [phrase("my", "PRON", "nmod:poss"), phrase("town", "NOUN", "nmod"), phrase("farm", "NOUN", "nmod")]
    counts, family, words = RelationCounts().changed(trees), ["nmod", "nmod:poss", "unseen"], KeyedWords.of(trees)
    assert counts.new_subtypes(["nmod", "root"]) == ["nmod:poss"]
    assert counts.of_words(words, family)[0, :2].tolist() == [[2, 1, 0], [0, 1, 0]]
    # From "town" to the noun after it, and to the noun before it.
    arcs = np.array([2, 2]), np.array([3, 1])
    assert counts.of_arcs(words, *arcs, family)[..., 0].tolist() == [[2, 0, 1], [0, 0, 0]]
    assert counts.leaving_out(trees).of_arcs(words, *arcs, family)[0, :, 0].tolist() == [1, 0, 0]


@pytest.mark.parametrize("seed", range(5))
def test_an_invented_language_keeps_each_arc_and_takes_the_other_order(seed):
    random = Random(seed)
    reordering = replace(Reordering.draw(word_order(TREES), [{"obj": 1.0, "case": 0.0}], random), dropped=frozenset())
    reordering = replace(reordering, crossing={**reordering.crossing, ("obj", False): 1.0, ("obj", True): 0.0})
    invented = [reordering.apply(tree, random) for tree in TREES]

    def arcs(tree):
        return sorted(
            (word.form, word.deprel, tree.words[word.head - 1].form if word.head else "") for word in tree.words
        )

    assert list(map(arcs, invented)) == list(map(arcs, TREES))
    assert not any(tree_fault([word.head for word in tree.words]) for tree in invented)
    assert word_order(invented)["obj"] == 1
