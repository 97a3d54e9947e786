"""The review learns from each correction with no training: its drafts, its search, its curve and its Audit."""

import shutil
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import msgspec
import pytest
from helpers import GRAPH, STORED, as_text, conllu, sample, written
from reviewing import Tab, with_cell

import fewtrees
from fewtrees.corpus.treebank import read_treebanks
from fewtrees.errors import InputError
from fewtrees.model.storage.manifest import read_manifest
from fewtrees.review import redrafting, retraining
from fewtrees.review.retraining import Retrainer
from fewtrees.training.data.sources import Sources
from fewtrees.training.options import RunOptions
from fewtrees.training.recipes.recipe import load_recipe
from fewtrees.training.trainer import Trainer

STARTER = Path("starter")
# No model has this label, so a draft can only have it from a correction.
OWN_LABEL = "det:own"
TREES = [f"the/DET/2/det {noun}/NOUN/3/nsubj slept/VERB/0/root" for noun in ("dog", "cat", "cow", "hen", "fox")]


class Page(Tab):
    def __init__(self, path, model=STARTER, **options):
        super().__init__(path, model, **options)

    def first_relation(self, index):
        return self.send("open", show=index)["sentence"]["words"][0]["deprel"]

    def correct(self, index):
        return self.edit(index, head=2, values={"deprel": OWN_LABEL})

    def found(self, query):
        self.client.get("/search", params={"query": query}).raise_for_status()
        return [s.sent_id for s in self.review.editor.file.sentences if s.words[0].deprel == OWN_LABEL]


def unparsed(trees):
    return [replace(tree, words=[replace(word, head=None, deprel=None) for word in tree.words]) for tree in trees]


@pytest.fixture
def bank(tmp_path):
    path = written(tmp_path / "bank.conllu", conllu(*TREES))
    return written(path, as_text(unparsed(fewtrees.read(path))))


def test_a_correction_reaches_the_next_draft_and_leaves_it_when_undone(bank):
    page = Page(bank)
    assert page.first_relation(1) == "det"
    assert not page.correct(0)["sentence"]["stale"]
    assert page.first_relation(1) == OWN_LABEL
    page.send("undo")
    assert page.first_relation(1) == "det"


def test_corrections_from_another_editor_and_from_a_further_treebank_count(bank, tmp_path):
    further = written(tmp_path / "further.conllu", conllu(TREES[0]))
    page = Page(bank, also=[further])
    page.send("open", show=0)
    with_cell(further, 0, 1, "deprel", "det:far")
    assert page.first_relation(1) == "det:far"
    for index in (0, 1):
        with_cell(bank, index, 1, "deprel", OWN_LABEL)
    assert page.first_relation(2) == OWN_LABEL


def test_drafts_that_parse_wrote_learn_too_unless_they_may_be_better(bank):
    drafts = fewtrees.load(STARTER).parse(fewtrees.read(bank), keep=["upos"])
    drafts[2].set_comment("confidence", None)
    before = written(bank, as_text(drafts)).read_bytes()
    page = Page(bank)
    page.send("open", show=1)
    assert bank.read_bytes() == before
    page.correct(0)
    assert [page.first_relation(index) for index in (1, 2)] == [OWN_LABEL, "det"]
    editor = page.review.editor
    doubtful = fewtrees.load(GRAPH).parse([editor.sentence(3)])[0]
    doubtful.set_comment("confidence", "0.10")
    assert not editor.may_replace(editor.catalogue.cards[3], doubtful, "another")


def test_a_search_brings_drafts_up_to_date_but_not_the_one_on_screen_and_costs_no_undo(bank):
    page = Page(bank)
    page.send("open", show=3)
    before = bank.read_bytes().split(b"\n\n")[3]
    page.edit(3, action="split-sentence", word=3)
    page.correct(0)
    page.send("show", show=1)
    assert page.found("rel:det")[:3] == ["s1", "s3", "s4"] and not page.after_upkeep()["old_drafts"]
    for _ in range(2):
        page.send("undo")
    assert bank.read_bytes().split(b"\n\n")[3] == before


def test_many_drafts_are_made_in_the_background_and_saved_only_by_a_search(bank, monkeypatch):
    monkeypatch.setattr(redrafting, "_WAITED_WORDS", 3)
    page = Page(bank)
    page.correct(0)
    before = bank.read_bytes()
    assert page.found("rel:det") == ["s1"]
    training = page.after_upkeep()
    assert (training["old_drafts"], training["redrafting"]) == (4, False) and bank.read_bytes() == before
    # A change that is made meanwhile is not overwritten by the draft that waits.
    with_cell(bank, 4, 2, "form", "vixen")
    assert page.found("rel:det") == ["s1", "s2", "s3", "s4"] and page.after_upkeep()["old_drafts"]
    assert len(page.found("rel:det")) == 5 and not page.after_upkeep()["old_drafts"]
    assert read_treebanks([bank], None)[4].words[1].form == "vixen"


def test_the_curve_scores_each_tree_as_if_only_the_others_had_been_given(tmp_path):
    trees = sample()[:6]
    # A copy with another label must not give its twin's arcs away.
    twin = replace(
        trees[0], words=[replace(word, deprel=word.deprel.replace("nsubj", "dep")) for word in trees[0].words]
    )
    twin.comments = ["# sent_id = twin"]
    trees.append(twin)
    page = Page(written(tmp_path / "bank.conllu", as_text(trees)))
    [point] = page.after_upkeep()["curve"]
    drafts = []
    for number, tree in enumerate(trees):
        others = written(tmp_path / f"{number}.conllu", as_text([t for t in trees if t.text != tree.text]))
        drafts.append(fewtrees.load(STARTER, examples=others).parse(trees, keep=["upos", "feats"])[number])
    assert (point["trees"], point["method"]) == (7, "left-out")
    assert point["las"] == pytest.approx(fewtrees.evaluate(trees, drafts)["LAS"].f1, abs=1e-4)
    assert Page(tmp_path / "bank.conllu").after_upkeep()["curve"] == [point]


def test_the_curve_leaves_out_drafts_accepted_untouched_and_trees_that_were_trained_on(tmp_path):
    bank = written(tmp_path / "bank.conllu", as_text(sample()[:4] + unparsed(sample()[4:5])))
    page = Page(bank)
    page.edit(4, action="accept")
    assert [point["trees"] for point in page.after_upkeep()["curve"]] == [4]

    def train(retrainer, treebanks, when_done):
        when_done(shutil.copytree(GRAPH, retrainer.model))

    with patch.object(Retrainer, "start", train):
        page.send("retrain")
    with_cell(bank, 0, 1, "form", "Respelled")
    written(bank, bank.read_text("utf-8") + as_text(sample()[5:10]))
    assert [point["trees"] for point in Page(bank, None).after_upkeep()["curve"]] == [4, 5]


def test_retrain_counts_the_unparsed_drafts_and_its_model_goes_on_learning(tmp_path):
    drafts = fewtrees.load(STARTER).parse("The hen slept.\nThe fox slept.", input_format="lines")
    page = Page(written(tmp_path / "bank.conllu", conllu(*TREES[:3]) + as_text(drafts)), epochs=1, threads=1)
    page.send("retrain")
    page.review.retrainer._thread.join()
    assert page.review.is_retrained and page.review.editor.model.parser.ensemble.knowledge.corpus.words == 9 + 8
    assert not page.review.editor.learner.read_examples()
    page.edit(3, head=2, values={"deprel": OWN_LABEL, "upos": "DET"})
    assert page.send("show", show=4)["sentence"]["stale"] and not page.send("open", show=4)["sentence"]["stale"]
    assert [example.words[0].deprel for example in page.review.editor.learner.read_examples()] == [OWN_LABEL]


@pytest.mark.parametrize(("name", "is_todays"), [("default", True), ("small.toml", False)])
def test_an_earlier_versions_default_recipe_gives_way_to_todays(tmp_path, name, is_todays):
    bank = written(tmp_path / "bank.conllu", conllu(*TREES))
    manifest = msgspec.structs.replace(read_manifest(STORED / "plain"), recipe_name=name)
    retrainer = Retrainer(tmp_path, STORED / "plain", Sources(), RunOptions())
    with (
        patch.object(retraining, "read_manifest", lambda _: manifest),
        patch.object(Trainer, "train", autospec=True, side_effect=InputError("it stops here.")) as train,
    ):
        retrainer.start([bank], print)
        retrainer._thread.join()
    assert (train.call_args.args[0].recipe == load_recipe("default")) == is_todays


def test_the_likeliest_labels_are_those_of_this_word_and_follow_corrections(bank):
    page = Page(bank)

    def likeliest(word, column):
        return page.client.get("/likeliest", params={"key": "s2", "word": word, "column": column}).json()

    page.edit(1, head=2, values={"deprel": "obj"})
    assert [likeliest(word, "deprel")[0] for word in (1, 2)] == ["det", "nsubj"]
    for index in (0, 2, 3):
        page.edit(index, head=2, values={"deprel": OWN_LABEL, "upos": "DET"})
    assert likeliest(1, "deprel")[0] == OWN_LABEL and likeliest(1, "upos")[0] == "DET" != likeliest(3, "upos")[0]
