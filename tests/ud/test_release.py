"""From drafts to a release: check, accept and split, and that a draft never passes for gold."""

import json
import random
import subprocess
import sys
from types import SimpleNamespace

import pytest
from helpers import as_text, conllu, real_data, sample, written
from udtools import Validator

import fewtrees
from fewtrees import Sentence, Word
from fewtrees.corpus.identifiers import identified
from fewtrees.corpus.sentence import count_words
from fewtrees.ud import sides

SOUND = (
    "# sent_id = s1\n# text = Café dogs bark.\n"
    "1\tCafé\tcafé\tNOUN\t_\tNumber=Sing\t2\tcompound\t_\t_\n"
    "2\tdogs\tdog\tNOUN\t_\tCase=Nom|Number=Plur\t3\tnsubj\t_\t_\n"
    "3\tbark\tbark\tVERB\t_\t_\t0\troot\t_\tSpaceAfter=No\n"
    "4\t.\t.\tPUNCT\t_\t_\t3\tpunct\t_\t_\n\n"
)


def official_rules(path):
    state = Validator(lang="ud", level=3, output=None, max_store=0).validate_files([str(path)])
    return {error.testid for error in state.error_tracker if error.get_type().name == "ERROR"}


@pytest.mark.parametrize(
    ("old", "new", "rule", "line"),
    [
        ("\n", "\r\n", "non-unix-newline", 1),
        ("_\n\n", "_\n", "missing-empty-line", 6),
        ("_\n\n", "_\n\n\n", "extra-empty-line", 8),
        ("é", "e\u0301", "unicode-normalization", 2),
        ("\tdog\t", "\t\t", "empty-column", 4),
        ("\tdog\t", "\tdog \t", "trailing-whitespace", 4),
        ("VERB\t_", "VERB\tv t", "invalid-whitespace", 5),
        ("# sent_id = s1\n", "", "missing-sent-id", 1),
        ("# sent_id", "# newpar\n# newpar\n# sent_id", "multiple-newpar", 1),
        ("= Café dogs", "= Café cats", "text-form-mismatch", 4),
        ("bark.\n", "bark. Loudly\n", "text-extra-chars", 1),
        ("SpaceAfter=No", "_", "missing-spaceafter", 5),
        ("SpaceAfter=No", "SpaceAfter=No|Gloss=a|Gloss=b", "repeated-misc", 5),
        ("VERB", "verb", "unknown-upos", 5),
        ("nsubj", "subj", "unknown-udeprel", 4),
        ("Case=Nom|Number=Plur", "Number=Plur|Case=Nom", "unsorted-features", 4),
        ("Case=Nom", "Case=Nom,Acc", "unsorted-feature-values", 4),
        ("Case=Nom", "Case=nom", "invalid-feature", 4),
        ("3\tnsubj", "1\tnsubj", "non-tree", 3),
        ("3\tnsubj", "9\tnsubj", "unknown-head", 4),
        ("0\troot", "0\tdep", "0-is-not-root", 5),
        ("3\tnsubj", "3\troot", "root-is-not-0", 4),
        ("2\tcompound", "3\tnsubj", "too-many-subjects", 4),
        ("2\tcompound", "2\tflat", "right-to-left-flat", 3),
        ("root\t_", "root\t0:root", "unconnected-egraph", 1),
        ("_\n\n", "_\n\n" + SOUND, "non-unique-sent-id", 8),
    ],
)
def test_check_names_a_fault_as_the_official_validator_does(tmp_path, old, new, rule, line):
    path = written(tmp_path / "faulty.conllu", SOUND.replace(old, new))
    findings = fewtrees.check(path).findings
    assert {finding.rule for finding in findings} == {rule} and findings[0].line == line
    assert official_rules(path) & {rule, "empty-sentence"}


@pytest.mark.parametrize("folder", real_data("format-tests/*valid*"))
def test_check_passes_just_those_of_the_validators_own_files_that_are_valid(folder):
    for path in folder.glob("*.conllu"):
        assert (not fewtrees.check(path).findings) == (folder.name == "valid"), path.name


def test_check_reports_the_place_and_the_remedy_and_reads_on_past_a_broken_sentence(cli, tmp_path):
    broken, twice = SOUND.replace("2\tdogs", "7\tdogs"), SOUND.replace("s1", "s2").replace("2\tcompound", "3\tnsubj")
    result = cli("check", path := written(tmp_path / "own.conllu", broken + twice))
    assert result.status == 1 and f"{path}, line 4: sentence s1: unreadable-sentence\n  the ID is '7'" in result.out
    assert f"{path}, line 11: sentence s2, word 2: too-many-subjects\n  'dogs' is a second subject" in result.out
    [_, finding] = json.loads(cli("check", path, "--json").out)["findings"]
    assert (finding["sent_id"], finding["word"]) == ("s2", 2) and "nsubj:outer" in finding["remedy"]
    assert cli("check", written(path, SOUND))[:2] == (0, "No errors in 1 sentence (4 words).\n")
    assert "is not CoNLL-U" in cli("check", written(path, "Just prose.\n")).err


@pytest.fixture
def draft(tmp_path):
    """Seven unchecked values: the lemmas and arcs of four words, less one arc."""
    text = SOUND.replace("bark.\n", "bark.\n# draft = lemma arc\n# confidence = 0.50\n")
    return written(tmp_path / "draft.conllu", text.replace("nsubj\t_\t_", "nsubj\t_\tChecked=arc|ArcProb=1.00"))


def test_a_draft_never_passes_for_gold(cli, draft, tmp_path):
    assert "Still unconfirmed: 7 values in 1 draft." in cli("check", draft).out
    refused = cli("evaluate", draft, draft)
    assert refused.status == 1 and "--score-all" in refused.err and not refused.out
    result = cli("evaluate", draft, draft, "--score-all", "--report", report := tmp_path / "report.html")
    assert all("unconfirmed guesses stand in 4 of the gold words" in t for t in (result.out, report.read_text()))
    assert fewtrees.evaluate(list(fewtrees.read(draft)), draft, score_all=True).unconfirmed == 4
    untouched = written(tmp_path / "untouched.conllu", SOUND.replace("bark.\n", "bark.\n# draft\n"))
    assert "no value that both confirmed" in cli("compare", untouched, untouched).err
    assert "confirmed tree" in cli("split", draft, "-o", tmp_path, "--name", "en_own").err
    assert "confirmed 7 values" in cli("accept", "--strip", draft).err and draft.read_text() == SOUND
    assert cli("evaluate", draft, draft).err == "" and "Warning" not in cli("accept", draft).err


def test_the_report_names_both_systems_and_its_options(cli, tmp_path):
    gold, first, second = (written(tmp_path / name, SOUND) for name in ("gold.conllu", "new.conllu", "<old>.conllu"))
    cli("evaluate", gold, first, "--against", second, "--no-punct", "--report", report := tmp_path / "report.html")
    assert all(part in report.read_text() for part in ("gold.conllu", "new.conllu", "&lt;old&gt;.conllu", "--no-punct"))


def documents(*sizes, first=0):
    """Of so many sentences each, and ten words a sentence."""
    for number, size in enumerate(sizes, first):
        for place in range(size):
            words = [Word(n, f"w{number}x{place}", upos="X", head=n - 1, deprel="dep") for n in range(1, 11)]
            words[0].deprel = "root"
            yield Sentence(words, [f"# newdoc id = d{number}"] * (not place) + [f"# sent_id = d{number}-{place}"])


@pytest.fixture
def split(tmp_path, monkeypatch):
    """Splits into one folder, with UD's sizes at a hundredth, and gives each sentence's side."""
    monkeypatch.setattr(sides, "_LEAST_WORDS", 100)

    def run(sentences):
        fewtrees.write(identified(sentences), tmp_path / "all.conllu", overwrite=True)
        release = fewtrees.split(tmp_path / "all.conllu", output=tmp_path / "release", name="xx_own")
        return {side: list(fewtrees.read(own.path)) for side, own in release.sides.items()}

    return run


@pytest.mark.filterwarnings("ignore:UD takes")
@pytest.mark.parametrize(
    ("sizes", "words"),
    [
        ([1] * 19, {"test": 190}),
        ([1] * 25, {"train": 150, "test": 100}),
        ([2] * 15, {"train": 100, "dev": 100, "test": 100}),
        ([5] * 30, {"train": 1200, "dev": 150, "test": 150}),
        ([9, 15], {"train": 150, "test": 90}),
        ([30, 6, 5, 11], {"train": 300, "dev": 110, "test": 110}),
        ([40], {"test": 400}),
    ],
)
def test_split_follows_uds_sizes_with_whole_documents(split, sizes, words):
    release = split(documents(*sizes))
    assert {side: count_words(own) for side, own in release.items()} == words
    assert sum(len({s.sent_id.partition("-")[0] for s in own}) for own in release.values()) == len(sizes)


def test_no_sentence_changes_sides_as_the_treebank_grows_and_is_reordered_and_renamed(split):
    def side_of(sentences):
        return {sentence.text: side for side, own in split(sentences).items() for sentence in own}

    chance, sizes, known = random.Random(0), [3] * 7, {}
    for turn in range(6):
        order = chance.sample(range(len(sizes)), len(sizes))
        sentences = [sentence for number in order for sentence in documents(sizes[number], first=number)]
        for sentence in sentences[:: 2 + turn]:
            sentence.set_comment("sent_id", f"{sentence.sent_id}-{turn}")
        now = side_of(sentences)
        assert now.items() >= known.items()
        assert len({(text.partition("x")[0], side) for text, side in now.items()}) == len(sizes)
        known, sizes = now, [size + chance.randint(0, 1) for size in sizes] + [4] * 3
    assert set(known.values()) == {"train", "dev", "test"}


@pytest.mark.filterwarnings("ignore:UD takes")
@pytest.mark.parametrize("size", [1, 2])
def test_a_treebank_that_passes_uds_first_size_is_split_anew_and_then_keeps_its_sides(split, size):
    releases = [split(documents(*[size] * (sentences // size))) for sentences in (18, 22, 30, 30)]
    assert [{side: count_words(trees) for side, trees in release.items()} for release in releases] == [
        {"test": 180},
        {"train": 120, "test": 100},
        {"train": 120, "dev": 80, "test": 100},
        {"train": 120, "dev": 80, "test": 100},
    ]
    assert releases[3]["test"] == releases[1]["test"] == releases[0]["test"][:10]
    assert releases[3]["train"] == releases[1]["train"]


def test_a_release_with_too_little_for_training_is_mended(cli, split, tmp_path):
    sentences = list(identified(documents(*[1] * 30)))
    (tmp_path / "release").mkdir()
    fewtrees.write(sentences[:19], tmp_path / "release" / "xx_own-ud-test.conllu")
    fewtrees.write(sentences[19:21], tmp_path / "release" / "xx_own-ud-train.conllu")
    fewtrees.write(sentences, tmp_path / "all.conllu")
    assert (
        "Moved 9 sentences" in cli("split", tmp_path / "all.conllu", "-o", tmp_path / "release", "--name", "xx_own").out
    )
    release = split(sentences)
    assert [len(trees) for trees in release.values()] == [10, 10, 10]
    assert {"d19-0", "d20-0"} <= {sentence.sent_id for sentence in release["train"]}


def test_split_loses_no_released_sentence_and_no_correction_unless_told_to(cli, tmp_path):
    treebank, released = tmp_path / "own.conllu", tmp_path / "out" / "en_own-ud-test.conllu"
    trees = sample()[:25]

    def run(text, *flags):
        return cli("split", written(treebank, text), "-o", released.parent, "--name", "en_own", *flags)

    whole = as_text(trees)
    assert run(whole).status == 0
    another = conllu("Zzz/INTJ/0/root").replace("s1", trees[0].sent_id)
    for text in (as_text(trees[1:]), "# draft = arc\n" + whole, another + as_text(trees[1:])):
        assert f"sentence {trees[0].sent_id} would be lost" in run(text).err
    assert released.read_text() == whole

    corrected = whole.replace("\tnsubj\t", "\tcsubj\t", 1)
    written(released, corrected)
    assert "has been changed since it was released" in run(whole).err
    assert run(corrected).status == 0 and run(whole).status == 0
    assert run(as_text(trees[1:]), "--overwrite").status == 0 and released.read_text() == as_text(trees[1:])


@pytest.mark.filterwarnings("ignore:UD takes")
@pytest.mark.parametrize(
    ("comment", "public"),
    [
        ("sound_url = file:///C:/Users/Ann Lee/tale.wav", "sound_url = tale.wav"),
        ("video_url = ../../ann/tale.mp4", "video_url = tale.mp4"),
        (r"note = listen to C:\Users\Ann Lee\tale.wav again", "note = listen to tale.wav again"),
        ("source = /Users/ann/tale.eaf", "source = tale.eaf"),
        ("sound_url = https://example.org/home/tale.wav", "sound_url = https://example.org/home/tale.wav"),
        ("note = he/she says /a/ or /e/", "note = he/she says /a/ or /e/"),
    ],
)
def test_a_release_names_no_folder_of_the_annotators_computer(split, comment, public):
    [sentence] = documents(1)
    sentence.comments.append(f"# {comment}")
    assert f"# {public}" in split([sentence])["test"][0].comments


def test_accept_asks_in_a_terminal_and_keeps_every_way_back(cli, draft, monkeypatch):
    before = draft.read_bytes()
    monkeypatch.setattr(
        sys.modules["fewtrees.cli.accept"], "sys", SimpleNamespace(stdin=SimpleNamespace(isatty=lambda: True))
    )
    refused = cli("accept", draft, stdin=b"\n")
    assert refused.status == 1 and "holds 7 guesses" in refused.err
    assert (list(draft.parent.iterdir()), draft.read_bytes()) == ([draft], before)
    assert "rename draft.conllu.before-accept-1.bak" in cli("accept", draft, stdin=b"y\n").err
    assert "# draft" not in draft.read_text()
    assert cli("accept", written(draft, b"# later\n" + before), "--yes").status == 0
    assert [path.read_bytes() for path in sorted(draft.parent.glob("*.bak"))] == [before, b"# later\n" + before]


def test_split_leaves_out_what_is_not_finished_and_keeps_a_persons_readme(cli, draft, tmp_path):
    opening, unfinished = "# newdoc id = tale\n" + draft.read_text(), conllu("a/X/_/_").replace("s1", "s2")
    stated = as_text(sample()[1:26]).replace("\troot\t_\t_\n", "\troot\t_\tArcProb=0.90\n").replace("\n", "\r\n")
    arguments = "split", written(draft, opening + unfinished + stated), "-o", tmp_path / "out", "--name", "en_Own"
    assert "Left out 1 draft and 1 unfinished sentence." in cli(*arguments).out
    released, readme = tmp_path / "out" / "en_own-ud-test.conllu", tmp_path / "out" / "README.md"
    assert released.read_text() == "# newdoc id = tale\n" + as_text(sample()[1:26]) and not official_rules(released)
    first = readme.read_text()
    assert "| test | 25 | " in first and f" | {count_words(sample()[1:26])} |" in first
    assert "Lemmas: TODO (manual native, " in first and "XPOS: " in first and ": manual native" not in first
    written(readme, first.replace("License: TODO", "License: CC0"))
    written(draft, as_text(sample()[:30]))
    assert cli(*arguments).status == 0 and "| test | 30 | " in readme.read_text() and "CC0" in readme.read_text()
    written(draft, as_text(sample()[40:70]))
    assert "would be lost" in cli(*arguments).err and "is an input" in cli("split", released, *arguments[2:]).err
    assert "wo_wtb" in cli(*arguments[:-1], "../English").err and len(list(fewtrees.read(released))) == 30


def test_check_split_and_compare_need_no_torch(tmp_path):
    script = (
        "import sys; from fewtrees.cli import app\n"
        "for line in sys.argv[1:]: app(line.split(), standalone_mode=False)\n"
        "assert 'torch' not in sys.modules"
    )
    written(tmp_path / "a.conllu", SOUND)
    lines = "check a.conllu", "split a.conllu -o out --name en_own", "compare a.conllu a.conllu"
    result = subprocess.run([sys.executable, "-c", script, *lines], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0 and "Kappa" in result.stdout, result.stderr
