"""A draft's own record of its guesses, and the corrections that it reveals."""

import random
from dataclasses import replace

import pytest
from helpers import GRAPH, as_text, assert_valid, written
from reviewing import STORY

import fewtrees
from fewtrees import Word
from fewtrees.corpus import drafts
from fewtrees.corpus.digests import digest
from fewtrees.corpus.sentence import FIELDS, copied
from fewtrees.corpus.treebank import TreebankReader
from fewtrees.review.editing.edits import Edit, apply_edit, redrafted


@pytest.fixture(scope="module")
def model():
    return fewtrees.load(GRAPH)


@pytest.fixture
def draft(model):
    return model.parse("We saw the old man with a map of the river.")[0]


def renumber(sentence, words):
    """Give the sentence these words, as a tree editor would. A new word has the ID None."""
    new_ids = {0: 0} | {word.id: place for place, word in enumerate(words, 1) if word.id}
    for place, word in enumerate(words, 1):
        word.id, word.head = place, new_ids.get(word.head)
    sentence.words = words


def values(sentence, fields_by_word):
    pairs = zip(sentence.words, fields_by_word(sentence), strict=True)
    return {(word.form, field): getattr(word, field) for word, fields in pairs for field in fields}


def test_the_stored_digests_never_change_and_tell_common_labels_apart(model):
    assert [digest(value) for value in (None, "NOUN", "B=1|A=é")] == [digest(""), "tr4", digest("A=e\u0301|B=1")]
    for labels in model.parser.ensemble.vocabularies.items.get("upos"), model.parser.decoder.relations:
        assert len(set(map(digest, labels))) == len(labels)


@pytest.mark.parametrize("seed", range(30))
def test_just_the_corrections_are_seen_however_words_are_added_deleted_and_respelled(draft, seed):
    chance = random.Random(seed)
    for word in draft.words:
        word.form += str(word.id)
    expected = {}
    for turn in range(6):
        word, words = chance.choice([word for word in draft.words if word.misc]), list(draft.words)
        match chance.choice(["add", "delete", "label", "label", "sort"]):
            case "add":
                words.insert(chance.randint(0, len(words)), Word(None, f"new{turn}"))
            case "delete" if not any(other.head == word.id for other in words):
                words.remove(word)
                expected = {key: value for key, value in expected.items() if key[0] != word.form}
            case "label":
                field = chance.choice(["lemma", "xpos", "feats"])
                setattr(word, field, expected.setdefault((word.form, field), f"A=typed{turn}"))
            case "sort":
                word.misc.sort()
        renumber(draft, words)
    assert values(draft, drafts.confirmed_by_word) == expected
    assert not any(drafts.kept_by_word(draft))


@pytest.mark.parametrize("change", ["add", "respell", "delete"])
def test_corrections_beside_a_changed_word_reach_the_page_parsing_and_training(model, draft, tmp_path, change):
    words = list(draft.words)
    man, river = words[4], words[10]
    man.upos, man.deprel, river.head = "SYM", "dislocated", 1
    if change == "add":
        words.insert(1, Word(None, "never", upos="INTJ"))
    elif change == "respell":
        words[3].form = "olde"
    else:
        words.remove(next(word for word in words[2:] if word.form == "the" and all(w.head != word.id for w in words)))
    renumber(draft, words)
    expected = {("man", "upos"): "SYM", ("man", "deprel"): "dislocated", ("man", "head"): man.head}
    expected[("river", "head")] = 1
    [edited] = apply_edit(Edit("set", 0, 1, values={"lemma": "I"}), [draft], [draft], model)
    assert values(edited, drafts.confirmed_by_word).items() >= (expected | {("We", "lemma"): "I"}).items()
    [learned] = TreebankReader(None, False).read(written(tmp_path / "bank.conllu", as_text([draft])))
    for result in (redrafted(draft, model), model.parse([draft], keep=["checked"])[0]):
        assert values(result, drafts.confirmed_by_word) == values(learned, lambda s: map(drafts.known_fields, s.words))
        assert values(result, drafts.confirmed_by_word).items() >= expected.items()
        assert values(result, drafts.kept_by_word) == ({("never", "upos"): "INTJ"} if change == "add" else {})


def test_what_cannot_be_told_is_kept_unconfirmed_until_new_guesses_are_asked_for(model, draft):
    head = next(word for word in draft.words if word.head and any(other.head == word.id for other in draft.words))
    orphans = [word for word in draft.words if word.head == head.id]
    for orphan in orphans:
        orphan.head = head.head
    renumber(draft, [word for word in draft.words if word is not head])
    result = redrafted(redrafted(draft, model), model)
    assert [word.id for word, fields in zip(result.words, drafts.kept_by_word(result), strict=True) if fields] == [
        orphan.id for orphan in orphans
    ]
    assert all(result.words[orphan.id - 1].head == orphan.head for orphan in orphans)
    assert not any(drafts.confirmed_by_word(result))
    assert not any(drafts.kept_by_word(apply_edit(Edit("redraft", 0), [result], [result], model)[0]))


def test_heads_that_were_not_renumbered_and_copied_lines_confirm_nothing(model, draft):
    draft.words.insert(0, replace(draft.words[0], misc=draft.words[0].misc.copy()))
    for place, word in enumerate(draft.words, 1):
        word.id = place
    assert not any(drafts.confirmed_by_word(draft))
    assert not any(drafts.confirmed_by_word(redrafted(draft, model)))


def test_a_draft_without_a_record_keeps_its_values_on_the_page(model, draft):
    for word in draft.words:
        word.misc = drafts.without_marks(word.misc)
    draft.words[4].upos = "SYM"
    [edited] = apply_edit(Edit("set", 0, 1, values={"lemma": "I"}), [copied(draft)], [draft], model)
    draft.words[0].lemma = "I"
    for before, after in zip(draft.words, edited.words, strict=True):
        assert [getattr(after, field) for field in FIELDS] == [getattr(before, field) for field in FIELDS]
    assert values(edited, drafts.confirmed_by_word) == {("We", "lemma"): "I"}


def test_features_typed_into_a_conversion_are_kept(model):
    sentence = fewtrees.convert(STORY, progress=False)[0]
    sentence.words[0].feats = "Typed=Yes"
    assert model.parse([sentence], keep=["checked"])[0].words[0].feats == "Typed=Yes"


def test_a_record_is_valid_and_leaves_with_the_draft(draft, tmp_path):
    assert as_text([draft]).count("Drafted=") == len(draft.words)
    assert_valid([draft], tmp_path)
    drafts.accept(draft)
    assert "Drafted=" not in as_text([draft])
