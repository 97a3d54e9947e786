"""Programs as the user docs of 0.2.0 show them. They must keep working, whatever today's docs show.

test_docs.py runs today's examples. Change one of these only together with an upgrade step in CHANGELOG.md.
"""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import spacy
from helpers import GRAPH, TINY, as_text, fetch, sample, written
from reviewing import STORY, serving

import fewtrees

TEXT = "She saw it."
TREE = [("She", 2, "nsubj"), ("saw", 0, "root"), ("it", 2, "obj"), (".", 2, "punct")]


@pytest.fixture(autouse=True)
def readers_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(GRAPH, "my-model")
    written(Path("story.txt"), TEXT)
    written(Path("treebank.conllu"), as_text(sample()[:12]))
    written(Path("gold.conllu"), as_text(sample()[30:35]))


def tree(sentence):
    return [(word.form, word.head, word.deprel) for word in sentence.words]


def test_train_parse_and_score():
    model = fewtrees.train("treebank.conllu", "model", recipe=TINY, settings={"regime.chains": 1}, epochs=2, seed=1)
    assert [word.form for word in model.parse(TEXT)[0].words] == ["She", "saw", "it", "."]
    assert model.info == fewtrees.load("model").info

    model = fewtrees.load("my-model", fast=True, device="cpu", unconstrained=False)
    fewtrees.write(model.parse_files("story.txt"), "story.conllu")
    assert [tree(sentence) for sentence in fewtrees.read("story.conllu")] == [TREE]
    gold = list(fewtrees.read("gold.conllu"))
    scores = fewtrees.evaluate(gold, model.parse(gold), against="gold.conllu", punctuation=False)
    assert scores["LAS"].f1 == scores.metrics["LAS"].correct / scores["LAS"].gold > 0.5
    assert scores.against["LAS"].difference <= 0 < scores.calibration["ArcProb"].confidence


def test_confidences_and_whole_trees():
    model = fewtrees.load("my-model")
    [sentence] = model.parse(TEXT, input_format="text", confidence=True, ranges=True, id_prefix="story-")
    assert (sentence.sent_id, sentence.text, sentence.comment("text")) == ("story-1", TEXT, TEXT)
    assert all(0 < word.arc_prob <= word.head_prob <= 1 for word in sentence.words) and sentence.confidence > 0.5
    assert "TokenRange=0:3" in next(sentence.tokens()).misc
    assert sentence._repr_html_().count('class="arc"') == 4
    [posterior] = model.posteriors(TEXT)
    assert tree(posterior.sentence) == tree(posterior.likeliest(2)[0]) == TREE
    assert posterior.marginals.shape == (4, 5) and len(posterior.sample(3, seed=1)) == 3


def test_glossed_text_as_a_table():
    sentences = fewtrees.convert(STORY, tags={"ideo": "ADV"})
    words = fewtrees.to_dataframe(fewtrees.load("my-model").parse(sentences))
    assert list(words["form"]) == [word.form for sentence in sentences for word in sentence.words]
    assert words["gloss"].notna().any() and "<svg" in sentences._repr_html_()


@pytest.mark.filterwarnings("ignore:UD takes a treebank only")
def test_check_release_and_compare():
    theirs = sample()[:12]
    theirs[0].words[0].deprel = "punct"
    fewtrees.write(theirs, "theirs.conllu")
    [finding] = fewtrees.check("theirs.conllu").findings
    assert (finding.sent_id, finding.word, finding.rule) == (theirs[0].sent_id, 1, "rel-upos-punct") and finding.remedy

    release = fewtrees.split("treebank.conllu", output="UD_Madeup-Stories", name="qaa_stories")
    assert release.sides["test"].words == sum(len(sentence.words) for sentence in theirs) and not release.drafts

    compared = fewtrees.compare("treebank.conllu", "theirs.conllu")
    assert compared.agreement["head"].kappa == 1
    fewtrees.write(compared.merged, "merged.conllu")
    assert len(list(fewtrees.read("merged.conllu"))) == 12


def test_spacy():
    nlp = spacy.blank("xx")
    nlp.add_pipe("fewtrees", config={"model": "my-model"})
    she = nlp(TEXT)[0]
    assert (she.text, she.pos_, she.head.text, she.dep_) == ("She", "PRON", "saw", "nsubj")
    assert 0 < she._.arc_prob <= she._.head_prob


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")
def test_the_server(cli, monkeypatch):
    apps = []
    monkeypatch.setattr("fewtrees.utils.web.hosting.listen", lambda app, *_: apps.append(app))
    assert cli("serve", "my-model", "--cors", "https://editor.example").status == 0
    with serving(apps[0]) as url:
        command = f"curl --noproxy * -sS -F data=@story.txt -F tokenizer= -F tagger= -F parser= {url}/process"
        result = json.loads(subprocess.check_output(command.split()))["result"]
        assert tree(next(fewtrees.read(written(Path("answer.conllu"), result)))) == TREE

        request = {"text": TEXT, "model": "my", "input_format": "text", "keep": [], "ranges": True, "drawings": True}
        answer = json.loads(fetch(f"{url}/parse", json.dumps(request).encode(), content_type="application/json")[1])
        [sentence] = answer["sentences"]
        assert [(word["form"], word["head"], word["deprel"]) for word in sentence["words"]] == TREE
        assert answer["model"] == "my-model" and sentence["svg"].count("<svg") == 1

        assert list(json.loads(fetch(f"{url}/models")[1])["models"]) == ["my-model"]
        assert json.loads(fetch(f"{url}/health")[1])["status"] == "ok"
        assert "/process" in json.loads(fetch(f"{url}/openapi.json")[1])["paths"] and fetch(f"{url}/docs")[0] == 200
