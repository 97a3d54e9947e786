"""`suggest` and `audit`."""

import json

import numpy as np
from helpers import GRAPH, STORED, TINY, as_text, assert_valid, sample, written

import fewtrees
from fewtrees.corpus.drafts import highlighted

POOL = """\
Colourless green ideas sleep furiously near the old river.
Colourless green ideas sleep furiously near the old bridge.
Whoever blorps the wug shall zib whatever they want, however late.
Because of rain, snow and hail, nobody who knew came back.
"""


def suggested(cli, folder, pool, *options):
    result = cli("suggest", GRAPH, pool, "-o", folder / "out.conllu", *options)
    assert result.status == 0, result.err
    return list(fewtrees.read(folder / "out.conllu"))


def test_suggest_marks_that_many_doubtful_words_in_new_and_unlike_sentences(cli, tmp_path):
    own = sample()[:20]
    for number, sentence in enumerate(own, 1):
        sentence.set_comment("sent_id", str(number))
    pool = written(tmp_path / "pool.txt", POOL + "\n".join(sentence.text for sentence in own))
    options = "--input-format", "lines", "--exclude", written(tmp_path / "own.conllu", as_text(own))
    drafts = suggested(cli, tmp_path, pool, "--words", 9, *options)
    marked = [s.words[i - 1].arc_prob for s in drafts for i in highlighted(s)]
    others = [word.arc_prob for s in drafts for word in s.words if word.id not in highlighted(s)]
    assert len(marked) == 9 and np.mean(marked) < np.mean(others) - 0.2
    assert all(s.comment("highlight tokens") == s.comment("highlight deprels") and s.comment("draft") for s in drafts)
    assert_valid(own + drafts, tmp_path)
    everything = suggested(cli, tmp_path, pool, "--words", 1000, *options)
    assert sorted(s.words[0].form for s in everything) == ["Because", "Colourless", "Whoever"]


def test_suggest_passes_over_what_a_person_confirmed_and_can_take_whole_sentences(cli, tmp_path):
    drafts = fewtrees.load(GRAPH).parse(POOL, input_format="lines")[2:]
    for word in drafts[0].words[1:]:
        word.misc.append("Checked=arc")
    pool = written(tmp_path / "pool.conllu", as_text(drafts + sample()[:5]))
    chosen = suggested(cli, tmp_path, pool, "--words", 1000, "--whole-sentences")
    assert sorted(len(highlighted(s)) for s in chosen) == [1, len(drafts[1].words)]
    assert len(suggested(cli, tmp_path, pool, "--words", 1, "--whole-sentences")) == 1


def spoiled():
    """The sample, with a few determiners made objects, and which those are."""
    sentences = sample()
    places = [(s, w) for s in sentences for w in s.words if w.deprel == "det"][::30]
    for _, word in places:
        word.deprel = "obj"
    return sentences, {(sentence.sent_id, word.id) for sentence, word in places}


def test_audit_puts_planted_errors_first_and_proposes_the_cure(cli, tmp_path):
    sentences, planted = spoiled()
    path = written(tmp_path / "spoiled.conllu", as_text(sentences))
    suspects = json.loads(cli("audit", path, "--model", GRAPH, "--json").out)
    found = [s for s in suspects[: 5 * len(planted)] if (s["sent_id"], s["word"]) in planted]
    assert len(found) == len(planted) > 3
    assert {(s["annotated"]["relation"], s["proposed"]["relation"]) for s in found} == {("obj", "det")}
    assert [s["probability"] for s in suspects] == sorted(s["probability"] for s in suspects)
    assert len(cli("audit", path, "--model", GRAPH).out.splitlines()) == len(suspects) + 1


def test_the_starter_lists_few_arcs_and_accepts_subtypes_and_conventions(cli, tmp_path):
    sentences = sample()[:60]
    words = [word for sentence in sentences for word in sentence.words]
    for word in words:
        # A convention that no parser shares, and a subtype that none knows.
        word.deprel = {"amod": "compound", "det": "det:art"}.get(word.deprel, word.deprel)
    slips = [word for word in words if word.deprel == "nsubj"][::15]
    for word in slips:
        word.deprel = "det:art"
    path = written(tmp_path / "a.conllu", as_text(sentences))
    suspects = json.loads(cli("audit", path, "--model", "starter", "--json").out)
    assert len(suspects) < len(words) / 10
    cures = [s["proposed"]["relation"] for s in suspects if s["annotated"]["relation"] == "det:art"]
    assert cures == ["nsubj"] * len(slips) and len(slips) > 2
    assert sum(s["annotated"]["relation"] == "compound" for s in suspects) <= 2


def test_a_model_does_not_judge_the_trees_that_it_learned(cli):
    path = STORED / "own.conllu"
    result, trees = cli("audit", path, "--model", STORED / "plain"), len(list(fewtrees.read(path)))
    assert f"learned {trees} of these {trees}" in result.err
    assert result.out == cli("audit", path, "--model", "starter").out


def test_cross_validation_doubts_even_what_it_trains_on(cli, tmp_path):
    sentences = sample()[:24]
    odd = next(word for word in sentences[7].words if word.head)
    odd.deprel = "once"
    path = written(tmp_path / "twice.conllu", as_text([*sentences, sentences[7]]))
    options = "--recipe", TINY, "--set", "regime.chains=1", "--epochs", 3, "--threads", 1
    result = cli("audit", path, "--json", *options)
    # Only a judge that saw neither copy has never heard of the label.
    doubts = [s["probability"] for s in json.loads(result.out) if s["annotated"]["relation"] == "once"]
    assert len(doubts) == 2 and max(doubts) < 0.001
    assert "at least 4" in cli("audit", written(path, as_text(sentences[:2])), "--cross-validate").err
