"""The Audit button's judges, and what else the review's server must pass on or refuse."""

from unittest.mock import patch

import pytest
from fastapi.testclient import TestClient
from helpers import GRAPH, STORED, as_text, sample, written
from reviewing import review_app, with_cell

import fewtrees
from fewtrees.annotation.judges import Assignment
from fewtrees.errors import InputError, warn, warnings_into
from fewtrees.review import auditing
from fewtrees.review.retraining import Retrainer
from fewtrees.training.data.sources import Sources
from fewtrees.training.data.treebanks import load_data
from fewtrees.training.options import RunOptions
from fewtrees.training.trainer import Trainer


def started(file, model=GRAPH):
    return TestClient(review_app(file, model), base_url="http://127.0.0.1")


def send(client, name="show", **details):
    return client.post("/command", json={"name": name, "tab": "A", **details}).json()


def retrained(bank, like):
    retrainer = Retrainer(bank.with_name("bank.conllu.review"), like, Sources(), RunOptions(epochs=1))
    retrainer.start([bank], lambda _: None)
    retrainer._thread.join()
    return retrainer


@pytest.fixture
def bank(tmp_path):
    return written(tmp_path / "bank.conllu", as_text(sample()[:16]))


def test_mended_and_respelled_trees_keep_a_judge_that_never_saw_them_after_a_restart(bank):
    with_cell(bank, 0, 1, "deprel", "slip")
    with_cell(bank, 1, 1, "deprel", "blunder")
    assert [point.method for point in retrained(bank, STORED / "plain").curve] == ["with-tags"]
    with_cell(bank, 0, 1, "deprel", "dep")
    with_cell(bank, 1, 1, "form", "Respelled")
    written(bank, bank.read_text("utf-8") + as_text(sample()[16:17]))
    judges = []

    def audit(trees, assignments):
        by_id = {tree.sent_id: parser for parser, judged in assignments for tree in judged}
        judges.extend(by_id[tree.sent_id] for tree in trees)
        return []

    with patch.object(auditing, "audit", audit):
        notice = send(started(bank, None), "audit")["notice"]
    # A model knows a label only if it learned the tree that had it.
    assert "slip" not in judges[0].decoder.relations and "slip" in judges[1].decoder.relations
    assert "blunder" not in judges[1].decoder.relations and "blunder" in judges[0].decoder.relations
    assert [judge.is_starter for judge in judges] == [False] * 16 + [True]
    assert "The starter judged 1 of the 17 trees" in notice


def test_the_curve_scores_what_a_draft_from_the_confirmed_tags_would():
    starter, trees = fewtrees.load("starter"), sample()[:20]
    right, gold, _ = Assignment(starter.parser, trees).las_tally().sum(0)
    drafts = starter.parse(trees, keep=["lemma", "upos", "xpos", "feats"])
    assert right / gold == pytest.approx(fewtrees.evaluate(trees, drafts)["LAS"].f1)


def test_the_suspects_survive_a_restart(bank):
    with_cell(bank, 0, 1, "deprel", "punct")
    suspects = send(started(bank), "audit")["suspects"]
    assert (suspects[0]["index"], suspects[0]["word"]) == (0, 1)
    assert send(started(bank))["suspects"] == suspects


def test_warnings_reach_the_page_from_a_command_and_from_the_training(bank):
    def train(*_):
        warn("the training has a doubt.")
        raise InputError("it stops here.")

    with_cell(bank, 0, 1, "feats", "Number=Sing|Number=Plur")
    client = started(bank)
    with patch.object(Trainer, "train", train):
        assert "has a feature twice" in send(client, "retrain")["notice"]
        while (training := client.get("/training").json())["progress"] is not None:
            pass
    assert training["warnings"] == ["the training has a doubt."]


def test_a_huge_request_is_refused(bank):
    answer = started(bank).post("/command", json={"name": "show", "tab": "A" * 1_000_000})
    assert answer.status_code == 413 and "1,000,000 bytes" in answer.text


def test_retraining_says_nothing_of_drafts(bank):
    drafts = fewtrees.load(GRAPH).parse(sample()[50:52])
    written(bank, bank.read_text(encoding="utf-8") + as_text(drafts))
    with patch.object(Trainer, "train", side_effect=InputError("it stops here.")), warnings_into(said := []):
        retrained(bank, None)
    assert not said
    with pytest.warns(fewtrees.InputWarning, match="unchecked guesses"):
        load_data([bank], None, RunOptions())
