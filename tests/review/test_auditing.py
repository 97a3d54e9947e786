"""The Audit button's judges, and what else the review's server must pass on or refuse."""

from unittest.mock import patch

import pytest
from fastapi.testclient import TestClient
from helpers import GRAPH, STORED, as_text, sample, written
from reviewing import review_app, with_cell

import fewtrees
from fewtrees.annotation import audit
from fewtrees.annotation.judges import Assignment
from fewtrees.errors import InputError, warn, warnings_into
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


def test_the_retrained_model_judges_no_tree_even_after_it_was_respelled(bank):
    retrained(bank, STORED / "plain")
    with_cell(bank, 1, 1, "form", "Respelled")
    judges = []

    def record(trees, assignments):
        judges.extend(parser for parser, judged in assignments for _ in judged)
        return []

    client = started(bank, None)
    with patch.object(audit, "audit", record):
        assert send(client, "audit")["model"] == "the retrained model"
    assert [judge.is_starter for judge in judges] == [True] * 16


def test_the_curve_scores_what_a_draft_from_the_confirmed_tags_would():
    starter, trees = fewtrees.load("starter"), sample()[:20]
    tags = ["lemma", "upos", "xpos", "feats"]
    right, gold, _ = Assignment(starter.adapted(trees, tags)[0], trees).las_tally().sum(0)
    drafts = starter.parse(trees, keep=tags)
    assert right / gold == pytest.approx(fewtrees.evaluate(trees, drafts)["LAS"].f1)


def test_an_arc_that_breaks_a_rule_which_the_others_keep_is_doubted_the_more():
    trees = sample()[:20]
    next(word for word in trees[0].words if word.deprel == "det").deprel = "nummod"

    def probability():
        suspects = audit.audit_with(None, trees)
        return next(suspect.probability for suspect in suspects if suspect.annotated.relation == "nummod")

    with_rules = probability()
    with patch.object(audit, "violations", lambda words: []):
        assert 10 * with_rules < probability()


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
