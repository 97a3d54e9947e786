"""`distill`: a small student that learns from a model's parses."""

from helpers import SAMPLE, TINY, assert_valid, sample, written

import fewtrees


def test_a_student_agrees_with_its_teacher(cli, model_folder, model, tmp_path):
    words = [[word.form for word in sentence.words] for sentence in sample()[:40]]
    raw = "\n\n".join(" ".join(["Then", first[0].lower(), *first[1:]]) for first in words)
    student, options = tmp_path / "student", ("--epochs", 16, "--set", "raw.borrowing.source_words=2000")
    result = cli("distill", model_folder, SAMPLE, written(tmp_path / "raw.txt", raw), "-o", student, *options)
    assert result.status == 0, result.err
    info = fewtrees.load(student).info
    assert (info["samples"], [source["role"] for source in info["trained_on"]]) == (1, ["train", "raw", "raw"])
    parsed = fewtrees.load(student).parse(raw)
    assert fewtrees.evaluate(model.parse(raw), parsed, score_all=True)["LAS"].f1 > 0.7
    assert_valid(parsed, tmp_path)


def test_a_teacher_finds_its_treebank_and_without_it_asks_for_text(cli, tmp_path):
    fewtrees.write(sample()[:20], treebank := tmp_path / "trees.conllu")
    fewtrees.train(treebank, tmp_path / "teacher", recipe=TINY, epochs=2, progress=False)
    command = "distill", tmp_path / "teacher", "-o", tmp_path / "student", "--epochs", 1
    assert cli(*command).status == 0
    assert fewtrees.load(tmp_path / "student").info["trained_on"][0]["sentences"] == 20
    treebank.unlink()
    result = cli(*command)
    assert result.status == 1 and "Give some raw text" in result.err
