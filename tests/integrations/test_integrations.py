"""spaCy and notebooks."""

import pickle
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
import spacy
import torch
from helpers import GRAPH
from spacy.matcher import DependencyMatcher
from spacy.tokens import Doc
from spacy.training import Example

import fewtrees
from fewtrees.utils.threads import use_threads


@pytest.fixture(scope="module")
def nlp():
    pipeline = spacy.blank("en")
    pipeline.add_pipe("fewtrees", config={"model": str(GRAPH)})
    return pipeline


def test_a_doc_gets_the_trees_that_parse_gives(nlp):
    text = "The dog ate my bread. Did the old man see the river?"
    doc, sentences = nlp(text), fewtrees.load(GRAPH).parse(text, input_format="text")
    for span, sentence in zip(doc.sents, sentences, strict=True):
        for token, word in zip(span, sentence.words, strict=True):
            assert (token.text, token.lemma_, token.pos_, token.tag_) == (word.form, word.lemma, word.upos, word.xpos)
            assert (token.head.i - span.start + 1, token.dep_) == (
                (word.head, word.deprel) if word.head else (word.id, "ROOT")
            )
            assert str(token.morph) == word.feats and token._.arc_prob == pytest.approx(word.arc_prob, abs=0.05)
    matcher = DependencyMatcher(nlp.vocab)
    subject = {"LEFT_ID": "verb", "REL_OP": ">", "RIGHT_ID": "who", "RIGHT_ATTRS": {"DEP": "nsubj"}}
    matcher.add("clause", [[{"RIGHT_ID": "verb", "RIGHT_ATTRS": {"DEP": "ROOT"}}, subject]])
    assert [doc[i].text for i in matcher(doc)[0][1]] == ["ate", "dog"] and "nsubj" in spacy.displacy.render(doc)


def test_white_space_empty_texts_and_batches(nlp):
    texts = ["", " \n ", "\n\nWe  ate.\n\nThey left.\n", "Hello"]
    docs = list(nlp.pipe(texts, batch_size=3))
    assert [doc.to_json() for doc in docs] == [nlp(text).to_json() for text in texts]
    assert [sentence.text.split() for sentence in docs[2].sents] == [["We", "ate."], ["They", "left."]]
    assert all(token.dep_ == "dep" and token._.arc_prob is None for token in docs[2] if token.is_space)


def test_given_sentence_boundaries_hold_and_the_pipeline_can_be_saved(nlp, tmp_path):
    doc = Doc(nlp.vocab, ["We", "ate", "they", "left", ".", "Go"], sent_starts=[True, False, True, False, False, False])
    assert [len(sentence) for sentence in nlp(doc).sents] == [2, 4]
    nlp.to_disk(tmp_path)
    for copy in (spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp.get_pipe("fewtrees")))):
        assert copy(nlp.make_doc("We ate."))[0].dep_ == "nsubj"


def test_a_saved_pipeline_needs_neither_the_models_folder_nor_the_working_one(tmp_path, monkeypatch):
    shutil.copytree(GRAPH, tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    pipeline = spacy.blank("xx")
    pipeline.add_pipe("fewtrees", config={"model": "model"})
    pipeline.to_disk(tmp_path / "released")
    shutil.rmtree(tmp_path / "released" / "fewtrees")
    assert spacy.load(tmp_path / "released")("We ate.")[0].dep_ == "nsubj"

    monkeypatch.chdir(tmp_path.parent)
    pipeline.to_disk(tmp_path / "saved")
    shutil.rmtree(tmp_path / "model")
    spacy.load(tmp_path / "saved").to_disk(tmp_path / "saved")
    assert spacy.load(tmp_path / "saved")("We ate.")[0].dep_ == "nsubj"


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_several_processes_give_the_same_docs_after_torch_has_started_its_threads(nlp, request):
    texts = [f"The old man saw {number} dogs by the river. " * 10 for number in range(4)]
    request.addfinalizer(lambda: use_threads(1))
    use_threads(2)
    torch.ones(1000, 1000).exp()
    spread = list(nlp.pipe(texts, n_process=2, batch_size=2))
    use_threads(1)
    assert [doc.to_json() for doc in spread] == [doc.to_json() for doc in nlp.pipe(texts, batch_size=2)]
    assert 0 < spread[0][0]._.arc_prob <= 1


def test_spacy_can_score_it(nlp):
    gold = nlp("The dog ate my bread.")
    gold[0].dep_, gold[1].lemma_ = "other", "other"
    scores = nlp.evaluate([Example(nlp.make_doc(gold.text), gold)])
    assert [scores[name] for name in ("dep_uas", "pos_acc", "tag_acc", "morph_acc", "sents_f")] == [1] * 5
    assert (scores["dep_las"], scores["lemma_acc"]) == pytest.approx((4 / 5, 5 / 6))


def test_the_entry_point_loads_none_of_the_parser():
    code = "import sys, fewtrees.integrations.spacy_factory; print('fewtrees.model' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_a_sentence_draws_itself():
    [sentence] = fewtrees.load(GRAPH).parse("We <b> ate", input_format="horizontal")
    drawn = ElementTree.fromstring(sentence._repr_html_())
    assert [text.text for text in drawn.iter("text") if text.get("class") == "form"] == ["We", "<b>", "ate"]
