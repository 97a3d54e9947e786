"""A starter adapts to its own input and to nothing else, in the server, in spaCy, and in `suggest` and `audit`."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
from fastapi.testclient import TestClient
from helpers import as_text, conllu, sample, written
from reviewing import STORY

import fewtrees
from fewtrees.serve.admission import Limits
from fewtrees.serve.service import service_app

STARTER = "starter"
pytestmark = pytest.mark.filterwarnings("ignore:.*bare forms")


@pytest.fixture(scope="module")
def starter():
    return fewtrees.load(STARTER)


def test_the_server_answers_each_request_as_parse_would_its_text_alone(starter):
    def served(trees):
        answer = client.post("/parse", json={"text": as_text(trees), "input_format": "conllu", "keep": ["upos"]})
        return [word["arc_prob"] for sentence in answer.json()["sentences"] for word in sentence["words"]]

    def chances(drafts):
        return [word.arc_prob for draft in drafts for word in draft.words]

    texts = [sample()[:20], sample()[20:23], sample()[:1]]
    app = service_app({"starter": starter}, Limits(100_000, 8), True)
    with TestClient(app, base_url="http://127.0.0.1") as client, ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(served, texts))
    assert answers == [chances(starter.parse(text, keep=["upos"])) for text in texts]
    assert answers[0] != chances(starter.parser.parse(texts[0], ["upos"]))


def test_a_doc_is_its_own_corpus_whatever_else_is_in_the_batch(starter):
    nlp = spacy.blank("xx")
    nlp.add_pipe("fewtrees", config={"model": STARTER})
    texts = ["The dog ate my bread. The man saw the dog. The dog ran.", "The man ran."]
    for doc in nlp.pipe(texts):
        lines = "\n".join(" ".join(token.text for token in sentence) for sentence in doc.sents)
        drafts = starter.parse(lines, input_format="horizontal")
        assert [token._.arc_prob for token in doc] == [word.arc_prob for draft in drafts for word in draft.words]


def test_suggest_learns_from_its_examples_and_does_not_offer_them(cli, tmp_path):
    known = "the/DET/2/det:own dog/NOUN/3/nsubj slept/VERB/0/root"
    examples = written(tmp_path / "own.conllu", conllu(*[known] * 3))
    pool = written(tmp_path / "pool.txt", "the dog slept\nthe dog saw a cat")
    result = cli("suggest", STARTER, pool, "--words", 99, "--input-format", "lines", "--examples", examples)
    assert result.out.count("# text") == 1 and "\tdet:own\t" in result.out


def test_audit_takes_conventions_from_its_examples_and_does_not_judge_them(cli, tmp_path):
    trees = sample()[:40]
    for word in (word for tree in trees for word in tree.words if word.deprel == "det"):
        word.deprel = "expl"
    bank = written(tmp_path / "bank.conllu", as_text(trees[1:2]))
    examples = written(tmp_path / "examples.conllu", as_text(trees))
    alone, advised = (
        json.loads(cli("audit", bank, "--model", STARTER, "--json", *more).out)
        for more in ([], ["--examples", examples])
    )
    assert "expl" in {suspect["annotated"]["relation"] for suspect in alone}
    assert not [s for s in advised if s["annotated"]["relation"] == "expl" or s["file"] != str(bank)]


def test_examples_that_teach_nothing_or_cannot_be_read_are_named(starter, tmp_path):
    drafts = written(tmp_path / "drafts.conllu", as_text(starter.parse("We saw it.")))
    with pytest.warns(fewtrees.InputWarning, match="drafts.conllu: holds no confirmed arc"):
        assert not fewtrees.load(STARTER, examples=drafts).examples
    with pytest.raises(fewtrees.InputError, match="is a text, with no trees"):
        fewtrees.load(STARTER, examples=STORY)
    (tmp_path / "old.conllu").write_bytes(conllu("café/NOUN/0/root").encode("cp1252"))
    with pytest.raises(fewtrees.InputError, match=r"old.conllu: is not UTF-8"):
        fewtrees.load(STARTER, examples=tmp_path / "old.conllu")
