"""Scores against the official scorer, and statistics against closed forms."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest
from helpers import SAMPLE, conllu, real_data, sample, written
from udtools import udeval

import fewtrees
from fewtrees import MultiwordToken, Sentence, Word
from fewtrees.corpus.sentence import copied
from fewtrees.metrics.calibration import measure_calibration
from fewtrees.metrics.significance import f1_interval, paired_bootstrap


def assert_agrees_with_udtools(gold, system):
    official = udeval.evaluate(udeval.load_conllu_file(str(gold)), udeval.load_conllu_file(str(system)))
    ours = fewtrees.evaluate(gold, system).metrics
    assert list(ours) == [name for name in official if name not in ("ELAS", "EULAS")]
    for name, score in ours.items():
        theirs = official[name]
        assert (score.correct, score.gold, score.system) == (theirs.correct, theirs.gold_total, theirs.system_total)
        assert (score.precision, score.recall, score.f1) == (theirs.precision, theirs.recall, theirs.f1)


# Stanford's system kept the baseline's words and sentences, so one of its files is enough.
@pytest.mark.parametrize("system", real_data("conll17/udpipe-baseline/*") + real_data("conll17/stanford/tr.conllu"))
def test_shared_task_outputs_score_as_officially(system):
    [gold] = system.parents[2].glob(f"ud-2.0/*/{system.stem}-ud-test.conllu")
    assert_agrees_with_udtools(gold, system)


def random_analysis(text, chance):
    sentences = []
    while text:
        sentence, words = Sentence([]), []
        while text and (not words or chance.random() < 0.8):
            size = chance.randint(1, 2)
            form, text = text[:size], text[size:]
            if chance.random() < 0.3:
                sentence.multiwords.append(MultiwordToken(len(words) + 1, len(words) + 2, form))
                words += chance.choices(["a", "B", "b", "ab"], k=2)
            else:
                words.append(form)
        for number, form in enumerate(words):
            lemma, upos, feats = chance.choice([None, "x"]), chance.choice("XXY"), chance.choice(["Case=A", "Own=B"])
            head, relation = chance.randint(max(1, number - 1), number) if number else 0, chance.choice(["obj", "det"])
            sentence.words.append(
                Word(number + 1, form, lemma, upos, None, feats, head, relation + ":x" * (number % 2))
            )
        sentences.append(sentence)
    return sentences


@pytest.mark.parametrize("seed", range(10))
def test_random_segmentations_score_as_officially(seed, tmp_path):
    chance = random.Random(seed)
    text = "".join(chance.choices("ab", k=1500))
    for name in ("gold", "system"):
        fewtrees.write(random_analysis(text, chance), tmp_path / name)
    assert_agrees_with_udtools(tmp_path / "gold", tmp_path / "system")


def test_relations_punctuation_and_missing_gold_heads(tmp_path):
    gold = written(tmp_path / "gold", conllu("I/PRON/2/nsubj ran/VERB/0/root far/ADV/_/_ ./PUNCT/2/punct"))
    system = written(tmp_path / "system", conllu("I/PRON/2/obj ran/VERB/0/root far/ADV/2/obj ./SYM/3/dep"))
    result = fewtrees.evaluate(gold, system)
    assert (result["UAS"], result["LAS"]) == (fewtrees.Score(2, 3, 3), fewtrees.Score(1, 3, 3))
    assert (result.relations["nsubj"], result.relations["obj"]) == (fewtrees.Score(0, 1, 0), fewtrees.Score(0, 0, 1))
    assert fewtrees.evaluate(gold, system, punctuation=False)["UAS"] == fewtrees.Score(2, 2, 2)


def test_arc_probability_is_judged_on_the_whole_relation(tmp_path):
    gold = written(tmp_path / "gold", conllu("a/X/0/root b/X/1/obl:tmod"))
    text = conllu("a/X/0/root b/X/1/obl").replace("_\n", "ArcProb=0.90|HeadProb=1.00\n")
    result = fewtrees.evaluate(gold, written(tmp_path / "system", text))
    assert (result["LAS"].f1, result.calibration["ArcProb"].accuracy, result.calibration["HeadProb"].error) == (
        1,
        0.5,
        0,
    )


def test_different_texts_are_refused_where_they_part(tmp_path):
    gold, system = written(tmp_path / "gold", conllu("a/X/0/root", "bc/X/0/root")), tmp_path / "system"
    with pytest.raises(fewtrees.InputError, match=r"system, line 4: sentence s2: .*'d' where .*'c'"):
        fewtrees.evaluate(gold, written(system, conllu("a/X/0/root", "bd/X/0/root")))
    with pytest.raises(fewtrees.InputError, match="nothing more"):
        fewtrees.evaluate(gold, written(system, ""))


def test_calibration_error_and_auroc_have_their_closed_forms():
    chance = np.random.default_rng(0)
    claimed = chance.random(200_000)
    honest = measure_calibration(claimed, chance.random(len(claimed)) < claimed)
    assert (honest.error, honest.auroc) == pytest.approx((0, 5 / 6), abs=0.006)
    # The integral of p - p² from 0 to 1.
    assert measure_calibration(claimed, chance.random(len(claimed)) < claimed**2).error == pytest.approx(
        1 / 6, abs=0.005
    )
    assert measure_calibration([0.5] * 4, [True, False] * 2).auroc == 0.5


def tally(right, words=20):
    return np.column_stack([right, np.full((len(right), 2), words)])


@pytest.mark.parametrize("sentences", [4, 60])
def test_the_interval_covers_the_truth_about_as_often_as_it_says(sentences):
    chance = np.random.default_rng(0)
    intervals = [f1_interval(tally(chance.binomial(20, chance.beta(7, 3, sentences)))) for _ in range(120)]
    assert 0.88 <= np.mean([low <= 0.7 <= high for low, high in intervals]) < 1


def test_the_paired_bootstrap_matches_the_normal_approximation():
    chance = np.random.default_rng(1)
    first = chance.integers(2, 18, 400)
    gains = np.repeat([1, -1, 0], [110, 83, 207])
    result = paired_bootstrap(tally(first + gains), tally(first))
    error = gains.std() / np.sqrt(400) / 20
    assert result.difference / error == pytest.approx(1.96, abs=0.02)
    assert result.p_value == pytest.approx(0.05, abs=0.02)
    assert result.interval == pytest.approx((0, 2 * result.difference), abs=0.2 * error)
    assert paired_bootstrap(tally(first), tally(first)).p_value == 1


def test_the_command_prints_text_json_and_a_page(cli, tmp_path):
    worse = sample()
    for sentence in worse[::2]:
        sentence.words[0].deprel = "<b>"
    fewtrees.write(worse, tmp_path / "worse")
    result = json.loads(cli("evaluate", SAMPLE, SAMPLE, "--against", tmp_path / "worse", "--json").out)
    assert result["metrics"]["LAS"]["f1"] == 1
    assert result["against"]["LAS"]["difference"] == pytest.approx(100 / result["metrics"]["LAS"]["gold"])
    assert result["against"]["LAS"]["p_value"] < 0.001 < result["against"]["UAS"]["p_value"]
    text = cli("evaluate", SAMPLE, tmp_path / "worse", "--report", tmp_path / "report.html").out
    assert ["LAS", "94.83", "94.83", "94.83", "1935"] in [line.split() for line in text.splitlines()]
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<td>&lt;b&gt;</td>" in page and "<td>94.83</td>" in page


def test_gold_drafts_are_left_out_as_if_their_sentences_were_not_there():
    gold, system, other = (list(map(copied, sample()[:8])) for _ in range(3))
    for sentence in system[::2]:
        sentence.words[0].deprel, sentence.words[0].upos = "dep", "X"
    for index in (0, 3):
        gold[index].set_comment("draft", "arc")
    with pytest.warns(fewtrees.InputWarning, match="leave out 2 of the sentences"):
        scores = fewtrees.evaluate(gold, system, against=other)
    clean = [[sentence for index, sentence in enumerate(text) if index not in (0, 3)] for text in (gold, system, other)]
    expected = fewtrees.evaluate(clean[0], clean[1], against=clean[2])
    assert replace(scores, unconfirmed=0, left_out=0) == expected
    assert fewtrees.evaluate(gold, system, score_all=True)["Sentences"].gold == 8
