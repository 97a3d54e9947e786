"""Training on ordinary, odd and broken treebanks."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import SAMPLE, TINY, as_text, assert_valid, conllu, sample, written
from msgspec.structs import astuple

import fewtrees
from fewtrees import InputError, InputWarning
from fewtrees.corpus.validity import tree_fault
from fewtrees.model.calibration import fit_curve
from fewtrees.model.decoding.confidence import BetaCalibration
from fewtrees.model.storage.manifest import read_manifest
from fewtrees.model.storage.model_files import ModelFiles
from fewtrees.training.build_chain import build_chain
from fewtrees.training.chain_state import SavedChain, save_chain
from fewtrees.training.checkpoint import Checkpoint
from fewtrees.training.data.augmentation import Augmentation, Augmenter
from fewtrees.training.data.treebanks import load_data
from fewtrees.training.options import RunOptions
from fewtrees.training.planning import plan_job
from fewtrees.training.recipes.recipe import load_recipe

posix_only = pytest.mark.skipif(os.name == "nt", reason="it needs POSIX signals and limits")


def train(treebank, folder, epochs=3, **options):
    if isinstance(treebank, list):
        treebank = written(folder.with_suffix(".conllu"), as_text(treebank))
    return fewtrees.train(treebank, folder, recipe=TINY, epochs=epochs, progress=False, **options)


def read_data(*paths, **options):
    return load_data(paths, None, RunOptions(**options))


def stored(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def wait_for_a_checkpoint(folder, process):
    while not list(folder.glob("checkpoint/chain-*")):
        assert process.poll() is None
        time.sleep(0.01)


def test_held_out_scores_are_honest_and_come_with_an_interval(model):
    scores = model.info["held_out"]
    low, high = scores["las_interval"]
    assert scores["sentences"] == 40 and low < scores["given_words"]["LAS"] < high
    # The model has since learned these sentences, so a leak would show as a score as high as this one.
    assert 0.5 < scores["given_words"]["LAS"] < fewtrees.evaluate(SAMPLE, model.parse(sample()))["LAS"].f1 - 0.1


def test_held_out_sentences_join_only_the_last_phase():
    sentences = [fewtrees.Sentence([fewtrees.Word(1, f"w{i}", head=0)]) for i in range(30)]
    job = plan_job(sentences, [], load_recipe(TINY))
    known, random = job.items["word"], np.random.default_rng(0)
    plan = build_chain(job, 0, "cpu").plan
    epochs = [
        [part for task_batch in plan.data[phase.data](0, random) for part in task_batch.parts] for phase in plan.phases
    ]
    seen = [{known[int(number) - 1] for batch in batches for number in batch.features["word"]} for batches in epochs]
    rest = {f"w{i}" for i in range(30) if i not in job.held_out}
    assert len(rest) == 24 and seen == [rest, rest, set(known)]


@posix_only
def test_a_seed_gives_one_model_on_any_number_of_cores_and_after_a_kill(tmp_path, request):
    treebank = written(tmp_path / "a.conllu", as_text(sample()[:20]))
    folder = tmp_path / "model"
    train(treebank, folder, epochs=12, seed=2)
    train(treebank, tmp_path / "whole", epochs=12, threads=1, seed=1)
    request.getfixturevalue("chain_processes")
    old = stored(folder)
    assert old != stored(tmp_path / "whole")

    command = [sys.executable, "-m", "fewtrees", "train", treebank, "-o", folder, "--recipe", TINY]
    with subprocess.Popen([*command, "--epochs", "12", "--seed", "1"], start_new_session=True) as process:
        wait_for_a_checkpoint(folder, process)
        os.killpg(process.pid, signal.SIGKILL)
    assert stored(folder) == old

    unfinished = stored(folder / "checkpoint")
    with pytest.raises(InputError, match="holds an unfinished training"):
        train(treebank, folder, epochs=12, seed=1)
    assert stored(folder / "checkpoint") == unfinished
    with pytest.raises(InputError, match="differs from this training in its seed"):
        train(treebank, folder, epochs=12, seed=3, resume=True)
    train(treebank, folder, epochs=12, seed=1, resume=True)
    assert stored(folder) == stored(tmp_path / "whole") and not (folder / "checkpoint").exists()


def test_a_chain_restored_in_any_phase_ends_where_an_unbroken_one_does(tmp_path):
    job = plan_job(sample()[:20], [], load_recipe(TINY), 10)
    whole = build_chain(job, 0, "cpu")
    for step in whole.run():
        if step.ends_epoch:
            save_chain(whole, tmp_path / f"epoch-{whole.epoch}")
    for stop in (1, 6, 7, 9):
        resumed = build_chain(job, 0, "cpu")
        SavedChain(tmp_path / f"epoch-{stop}").restore(resumed)
        assert sum(step.ends_epoch for step in resumed.run()) == 10 - stop
        torch.testing.assert_close(resumed.draws, whole.draws, rtol=0, atol=0)


def test_one_sentence_trains_and_says_not_to_trust_it(cli, tmp_path):
    treebank = written(tmp_path / "a.conllu", conllu("Yes/INTJ/0/root"))
    result = cli("train", treebank, "-o", tmp_path / "model", "--recipe", TINY, "--epochs", 1)
    assert result.status == 0 and "no scores" in result.err
    assert_valid(fewtrees.load(tmp_path / "model").parse("Something else, entirely."), tmp_path)


def test_missing_columns_missing_heads_and_foreign_labels(tmp_path):
    sentences = [fewtrees.Sentence(sentence.words) for sentence in sample()[:80]]
    for number, word in enumerate(word for sentence in sentences for word in sentence.words):
        word.lemma, word.xpos, word.feats, word.misc = None, None, None, []
        word.upos, word.deprel = f"<{word.upos}>", "PRED" if word.head == 0 else f"{word.deprel}@x y"
        if number % 3 == 0:
            word.head = word.deprel = None
        if number % 5 == 0:
            word.upos = None
    parsed = train(sentences, tmp_path / "model", epochs=40, settings={"regime.chains": 1}).parse(sample()[:80])
    words = [word for sentence in parsed for word in sentence.words]
    assert parsed[0].comment("draft") == "upos arc"
    assert all(w.upos.startswith("<") and (w.lemma, w.xpos, w.feats) == (None,) * 3 for w in words)
    assert all(w.deprel == "PRED" if w.head == 0 else w.deprel.endswith("@x y") for w in words)
    gold = [word for sentence in sample()[:80] for word in sentence.words]
    assert np.mean([ours.head == truth.head for ours, truth in zip(words[::3], gold[::3], strict=True)]) > 0.65


def test_a_folder_is_read_by_its_names_and_crossing_arcs_choose_the_decoder(cli, model, tmp_path):
    (folder := tmp_path / "UD_Toy").mkdir()
    for name in ("toy-ud-train.conllu", "toy-ud-dev.conllu", "extra.conll"):
        written(folder / name, conllu(*(f"a/X/3/_ b/Y/0/_ c/Z/2/_ {name}{i}/W/1/_" for i in range(12))))
    written(folder / "toy-ud-test.conllu", "never read")
    written(folder / "Test_2.conllu", "never read")
    result = cli("train", folder, "-o", tmp_path / "model", "--recipe", TINY, "--epochs", 15)
    assert (
        "extra.conll (train)" in result.err and "dev.conllu (dev)" in result.err and "test.conllu alone" in result.err
    )
    toy = fewtrees.load(tmp_path / "model")
    assert (toy.info["decoder"], model.info["decoder"]) == ("chu-liu-edmonds", "eisner")
    assert not toy.info["held_out"]["rejoined"] and "rough guide" in result.err
    assert [(w.head, w.deprel) for w in toy.parse("a b c d")[0].words] == [(3, None), (0, None), (2, None), (1, None)]


def test_every_invalid_sentence_is_listed_before_training_starts(tmp_path):
    text = conllu("a/X/2/dep b/X/1/dep", "a/X/0/root", "a/X/5/dep", "a/X/0/root b/X/0/root") + "# sent_id = s5\n1\ta\n"
    path = written(tmp_path / "a.conllu", text)
    with pytest.raises(InputError, match="--skip-invalid") as error:
        train(path, tmp_path / "model")
    places = ["line 2: sentence s1", "line 9: sentence s3", "line 13: sentence s4", "line 16: sentence s5"]
    assert all(place in str(error.value) for place in places) and not (tmp_path / "model").exists()
    with pytest.warns(InputWarning, match="4 sentences are invalid, and skipped"):
        assert [sentence.sent_id for sentence in read_data(path, skip_invalid=True).train] == ["s2"]


def test_xpos_with_thousands_of_values_is_skipped(tmp_path):
    sentences = sample()
    for number, word in enumerate(word for sentence in sentences for word in sentence.words):
        word.xpos = str(number)
    with pytest.warns(InputWarning, match="XPOS holds 1,935 different values"):
        data = read_data(written(tmp_path / "a.conllu", as_text(sentences)))
    assert "xpos" not in plan_job(data.train, [], load_recipe(TINY)).items


def test_sentences_without_their_words_are_left_out_and_a_file_of_them_is_refused(tmp_path):
    blank = "_/X/0/root _/X/1/dep"
    with pytest.warns(InputWarning, match="1 sentences have _ for every FORM"):
        assert len(read_data(written(tmp_path / "a.conllu", conllu(blank, "a/X/0/root _/SYM/1/dep"))).train) == 1
    with pytest.raises(InputError, match="every FORM is _"):
        read_data(written(tmp_path / "a.conllu", conllu(blank, blank)))


def test_a_repeated_feature_is_not_learned_and_a_repeated_id_is_reported(tmp_path):
    text = "".join(conllu("a/X/0/root").replace("X\t_\t_", f"X\t_\t{feats}") for feats in ("A=x|A=y", "A=x,y", "sg|sg"))
    with pytest.warns(InputWarning) as said:
        trees = read_data(written(tmp_path / "a.conllu", text)).train
    assert [tree.words[0].feats for tree in trees] == [None, "A=x,y", "sg|sg"]
    assert "line 1: sentence s1: word 1 has a feature twice (A=x|A=y)" in str(said[0].message)
    assert "line 4: sentence s1: an earlier sentence has this sent_id, and 1 more" in str(said[1].message)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "Just prose.\n", "no trees to learn from yet.*parse starter"),
        ("a.flextext", "<document><interlinear-text/></document>", "no trees to learn from yet"),
        ("a.docx", b"PK\3\4\0", "word processor"),
        ("a.txt", conllu("a/X/0/root").replace("\t", " "), "separated by spaces"),
    ],
)
def test_a_file_that_is_no_treebank_gets_its_own_advice(name, content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_data(written(tmp_path / name, content))


def test_a_list_of_faults_is_bounded(tmp_path):
    with pytest.raises(InputError, match=r"(?s)^1,000 sentences are invalid.*and 800 more") as error:
        read_data(written(tmp_path / "a.conllu", "Just prose.\n\n" * 1000))
    assert str(error.value).count("\n") < 210


def test_a_draft_is_not_gold_until_it_is_accepted(model, cli, tmp_path):
    [draft] = model.parse("We ate bread.")
    path = written(tmp_path / "a.conllu", as_text([draft]))
    with pytest.warns(InputWarning), pytest.raises(InputError, match="no confirmed head"):
        read_data(path)
    assert read_data(path, trust_drafts=True).train == [draft]

    draft.words[0].misc.append("Checked=arc,upos")
    with pytest.warns(InputWarning, match="18 values in 1 draft .*fewtrees accept"):
        first, second, *_ = read_data(written(path, as_text([draft]))).train[0].words
    assert (first.head, first.upos, first.lemma, first.feats, second.head) == (2, "PRON", None, None, None)

    assert cli("accept", path).status == 0
    [accepted] = read_data(path).train
    assert [word.head for word in accepted.words] == [2, 0, 2, 2] and accepted.confidence
    assert "Checked" not in as_text([accepted])
    cli("accept", path, "--strip")
    assert "Prob" not in path.read_text() and "confidence" not in path.read_text()


@posix_only
def test_a_full_disk_and_ctrl_c_leave_the_old_model_and_a_way_on(model_folder, tmp_path):
    import resource

    folder = shutil.copytree(model_folder, tmp_path / "model")
    old, treebank = stored(folder), written(tmp_path / "a.conllu", as_text(sample()[:20]))
    command = [sys.executable, "-m", "fewtrees", "train", treebank, "-o", folder, "--recipe", TINY, "--epochs", "300"]
    command += ["--set", "regime.chains=1"]

    def room_for_the_job_alone():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    full = subprocess.run(command, preexec_fn=room_for_the_job_alone, capture_output=True, text=True, check=False)
    assert full.returncode == 1 and re.search(r"Error: .*chain-.*cannot be written.*free space.\n$", full.stderr)

    # Background jobs inherit an ignored SIGINT.
    options = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen([*command, "--resume"], stderr=subprocess.PIPE, text=True, **options) as process:
        wait_for_a_checkpoint(folder, process)
        os.killpg(process.pid, signal.SIGINT)
        assert process.stderr.read().strip().endswith("--resume to go on from the last checkpoint.")
    assert process.returncode == 130 and stored(folder) == old
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


def test_a_chain_that_diverges_says_so(tmp_path, chain_processes):
    settings = {"regime.sampler": {"kind": "sgld", "rate": 1e9}, "regime.chains": 1}
    with pytest.raises(InputError, match="diverged"):
        train(sample()[:20], tmp_path / "model", settings=settings, epochs=10)


def test_two_trainings_cannot_share_a_folder(tmp_path):
    with Checkpoint(tmp_path / "model" / "checkpoint").claimed(), pytest.raises(InputError, match="another training"):
        train(SAMPLE, tmp_path / "model")


def test_augmented_sentences_are_new_trees_of_attested_arcs():
    def arcs(sentences):
        return {(w.upos, w.deprel, w.head and s.words[w.head - 1].upos) for s in sentences for w in s.words}

    sentences = sample()
    varied = Augmenter(sentences, Augmentation(0.9, 0.3, 0.3, 0.1)).epoch(np.random.default_rng(0))
    assert sentences == sample() and arcs(varied) <= arcs(sentences)
    assert sum(len(new.words) > len(old.words) for new, old in zip(varied, sentences, strict=True)) > 20
    for sentence in varied:
        assert [word.id for word in sentence.words] == list(range(1, len(sentence.words) + 1))
        assert tree_fault([word.head for word in sentence.words]) is None
    unchanged = Augmenter(sentences, Augmentation()).epoch(np.random.default_rng(0))
    assert [replace(old, multiwords=[]) for old in sentences] == unchanged


def test_a_curve_follows_plentiful_evidence_and_the_default_when_there_is_little():
    random, truth, usual = np.random.default_rng(0), BetaCalibration(1.2, 0.4, -0.5), BetaCalibration(1.0, 0.7, 0.0)
    shares = random.beta(1, 0.5, 80_000)
    observations = list(zip(shares, random.random(len(shares)) < truth(shares), strict=True))
    fitted, barely = fit_curve(observations, usual), fit_curve(observations[:5], usual)
    assert astuple(fitted) == pytest.approx(astuple(truth), abs=0.07)
    assert astuple(barely) == pytest.approx(astuple(usual), abs=0.1)
    assert fit_curve([], usual) == usual


def test_a_repeated_sentence_is_never_held_out_or_scored_as_dev(tmp_path):
    job = plan_job(sample()[:30] * 2 + sample()[30:50], [], load_recipe(TINY))
    assert len(job.held_out) == 4 and min(job.held_out) >= 60
    paths = [written(tmp_path / f"a-{role}.conllu", as_text(sample()[:n])) for role, n in (("train", 5), ("dev", 8))]
    with pytest.warns(InputWarning, match="5 dev sentences are in the training data"):
        data = read_data(tmp_path, paths[0])
    assert (data.train, data.dev) == (sample()[:5], sample()[5:8])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has file names that are not Unicode")
def test_forms_that_text_cannot_carry_do_not_cost_the_model(tmp_path):
    odd = sample()[20:22]
    odd[0].words[1].form += "\x85x"
    dev = written(tmp_path / os.fsdecode(b"caf\xe9.conllu"), as_text(odd))
    assert train(sample()[:20], tmp_path / "model", dev=dev).info["held_out"]["sentences"] == 2


@pytest.mark.parametrize("comment", ["draft", "draft = yes", "Draft = UPOS, ARC", "draft=upos head deprel"])
def test_a_misspelt_draft_comment_never_makes_gold_and_blank_drafts_are_dropped(comment, tmp_path):
    text = conllu("a/X/0/root") + f"# {comment}\n" + conllu("b/X/0/root")
    with pytest.warns(InputWarning, match="in 1 draft"):
        assert len(read_data(written(tmp_path / "a.conllu", text)).train) == 1


def test_a_correction_may_clash_with_the_guesses_around_it(tmp_path):
    text = "# draft = upos arc\n" + conllu("a/X/0/root b/X/0/root").replace("_\n", "Checked=arc\n", 1)
    with pytest.warns(InputWarning):
        [sentence] = read_data(written(tmp_path / "a.conllu", text)).train
    assert [(word.head, word.feats) for word in sentence.words] == [(0, None), (None, None)]


def test_each_chain_votes_with_the_mean_of_its_own_samples(tmp_path):
    treebank = written(tmp_path / "a.conllu", as_text(sample()[:20]))
    settings = {"regime.chains": 2, "regime.samples": 2}
    fewtrees.train(treebank, tmp_path / "model", recipe=TINY, settings=settings, epochs=5, progress=False)
    parser = ModelFiles.read(tmp_path / "model", read_manifest(tmp_path / "model"), "cpu").parser
    first, second, third, fourth = (sample["parser.root"].astype(float) for sample in parser.samples)
    # Samples of one chain lie close together.
    assert max(abs(first - third).max(), abs(second - fourth).max()) < abs(first - second).max()
    means = [voter["parser.root"] for voter in parser.voters()]
    assert means == [pytest.approx((first + third) / 2, abs=1e-3), pytest.approx((second + fourth) / 2, abs=1e-3)]
    loaded = [fewtrees.load(tmp_path / "model", samples=count) for count in (None, 4)]
    assert [len(model.parser.ensemble.networks) for model in loaded] == [2, 4]
