"""The language file reaches each command that drafts, judges or trains."""

import json
from unittest.mock import patch
from urllib.parse import urlencode

import pytest
from glossed_story import export, stated
from helpers import GRAPH, STORED, TINY, as_text, fetch, sample, written
from reviewing import serving

import fewtrees
from fewtrees.corpus import drafts
from fewtrees.language.file import path_beside
from fewtrees.review.retraining import Retrainer
from fewtrees.training.data.sources import Sources
from fewtrees.training.options import RunOptions
from fewtrees.utils.web import hosting

pytestmark = pytest.mark.filterwarnings("ignore::fewtrees.InputWarning")
STATEMENTS = '[clitics]\nsplit = true\n[glosses]\niam = { deprel = "discourse" }\n'


def test_suggest_reads_and_drafts_by_it(cli, tmp_path):
    def first_draft(*options):
        result = cli("suggest", "starter", export(tmp_path), "--words", 100, *options)
        chosen = fewtrees.read(written(tmp_path / "chosen.conllu", result.out))
        return next({word.form: word.deprel for word in s.words} for s in chosen if s.text.startswith("mira"))

    plain, told = first_draft(), first_draft("--language", stated(tmp_path, STATEMENTS))
    assert "ta" not in plain and plain["se"] != "discourse"
    assert "ta" in told and told["se"] == "discourse"


def test_parse_and_suggest_find_it_beside_the_treebank(cli, tmp_path):
    treebank = tmp_path / "treebank.conllu"
    written(path_beside(treebank), STATEMENTS)
    assert cli("parse", "starter", export(tmp_path), "-o", treebank).status == 0
    for command in (
        ["parse", "starter", treebank, "--keep", "checked"],
        ["suggest", "starter", treebank, "--words", 99],
    ):
        drafted = fewtrees.read(written(tmp_path / "drafts.conllu", cli(*command).out))
        assert {word.deprel for sentence in drafted for word in sentence.words if word.form == "se"} == {"discourse"}


def test_audit_judges_by_it_whether_it_is_given_or_lies_beside_the_treebank(cli, tmp_path):
    trees = fewtrees.load("starter").parse(fewtrees.convert(export(tmp_path)))
    for tree in trees:
        drafts.accept(tree)
    trees[0].words[2].deprel = "vocative"
    treebank = written(tmp_path / "treebank.conllu", as_text(trees))

    def proposal(*options):
        suspects = json.loads(cli("audit", treebank, "--json", *options).out)
        return next(suspect["proposed"]["relation"] for suspect in suspects if suspect["form"] == "se")

    assert proposal() != "discourse"
    assert proposal("--language", stated(tmp_path, STATEMENTS)) == "discourse"
    written(path_beside(treebank), STATEMENTS)
    assert proposal() == "discourse"


def test_a_student_learns_from_text_that_is_read_by_it_and_remembers_it(cli, tmp_path):
    path = stated(tmp_path, STATEMENTS)
    options = "--epochs", 1, "--language", path
    result = cli("distill", STORED / "plain", export(tmp_path), "-o", tmp_path / "student", *options)
    assert result.status == 0, result.err
    student = fewtrees.load(tmp_path / "student")
    assert student.language.text == STATEMENTS
    split = fewtrees.convert(export(tmp_path), language=path)
    assert student.info["trained_on"][-1]["words"] == sum(len(sentence.words) for sentence in split) == 13


def test_glossed_text_that_is_given_as_raw_text_is_read_by_it(tmp_path):
    treebank = written(tmp_path / "treebank.conllu", as_text(sample()[:8]))
    options = {"recipe": TINY, "settings": {"regime.chains": 1}, "epochs": 1, "progress": False}
    sources = {"raw": export(tmp_path), "language": stated(tmp_path, STATEMENTS)}
    assert fewtrees.train(treebank, tmp_path / "model", **sources, **options).info["trained_on"][-1]["words"] == 13


def test_the_server_drafts_as_parse_does_with_it(cli, tmp_path):
    path = stated(tmp_path, '[order]\nnsubj = "after"\ndet = "after"\n')
    text = "\n".join(" ".join(word.form for word in reversed(sentence.words)) for sentence in sample()[:10])
    apps = []
    with patch.object(hosting, "listen", lambda app, *_: apps.append(app)):
        assert cli("serve", GRAPH, "--language", path, "--threads", 1).status == 0
    with serving(apps[0]) as url:
        body = urlencode({"data": text, "input": "horizontal", "tagger": "", "parser": ""}).encode()
        answer = json.loads(fetch(f"{url}/process", body)[1])["result"]

    def arcs(sentences):
        return [(word.head, word.deprel) for sentence in sentences for word in sentence.words]

    served = arcs(fewtrees.read(written(tmp_path / "answer.conllu", answer)))
    assert served == arcs(fewtrees.load(GRAPH, language=path).parse(text, input_format="horizontal"))
    assert served != arcs(fewtrees.load(GRAPH).parse(text, input_format="horizontal"))


def test_retrain_takes_the_reviews_file_over_the_one_that_its_model_remembers(tmp_path):
    treebank = written(tmp_path / "treebank.conllu", as_text(sample()[:12]))
    options = {"recipe": TINY, "settings": {"regime.chains": 1}, "epochs": 1, "progress": False}
    fewtrees.train(treebank, tmp_path / "first", language=stated(tmp_path, STATEMENTS), **options)

    def retrained():
        retrainer = Retrainer(tmp_path / "review", tmp_path / "first", Sources(), RunOptions(epochs=1))
        retrainer.start([treebank], lambda folder: None)
        retrainer._thread.join()
        assert retrainer.failure is None
        return fewtrees.load(retrainer.model).language

    assert retrained().text == STATEMENTS
    written(path_beside(treebank), '[order]\nobj = "after"\n')
    assert retrained().text == path_beside(treebank).read_text("utf-8")
