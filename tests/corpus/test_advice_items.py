"""Advice in MISC: how it is read, and that it goes wherever its words go."""

import pytest
from helpers import GRAPH, as_text, sample, written

import fewtrees
from fewtrees.corpus.advice import (
    Advice,
    advice_of,
    adviser_of,
    examples_shown,
    forget_advice,
    give_advice,
    has_advice,
    model_arcs_of,
    saw_tree,
)
from fewtrees.corpus.drafts import confirmed_by_word
from fewtrees.corpus.persons_work import PersonsWork
from fewtrees.corpus.sentence import Sentence, Word, copied
from fewtrees.language.applying import applied
from fewtrees.language.file import parse_language
from fewtrees.review.catalogue import Card
from fewtrees.review.editing.edits import Edit, apply_edit, redrafted
from fewtrees.review.editing.replaying import work_of

STORY = "mira/woman nalka/saw ta/the kesh/fish"
ARCS = [Advice(2, "nsubj"), Advice(0, "root"), Advice(4, "det"), Advice(2, "obj")]
BY_FORM = {"mira": "nalka:nsubj", "nalka": "0:root", "ta": "kesh:det", "kesh": "nalka:obj"}


@pytest.fixture(scope="module")
def parser():
    return fewtrees.load(GRAPH)


def toolbox(path, *sentences):
    records = ["\\id day1\n"]
    for number, sentence in enumerate(sentences, 1):
        rows = zip(*(word.split("/") for word in sentence.split()), strict=True)
        forms, glosses = (" ".join(cell.ljust(12) for cell in row) for row in rows)
        records.append(f"\\ref {number}\n\\tx {forms}\n\\ge {glosses}\n")
    return written(path, "\n".join(records))


@pytest.fixture
def source(tmp_path):
    return toolbox(tmp_path / "day1.txt", STORY)


@pytest.fixture
def advised(source):
    [sentence] = fewtrees.convert(source, progress=False)
    give_advice(sentence, ARCS, "big model", 20, False)
    return sentence


def by_form(sentence):
    forms = ["0", *(word.form for word in sentence.words)]
    pairs = zip(sentence.words, advice_of(sentence), strict=True)
    return {word.form: f"{forms[advice.head]}:{advice.relation}" for word, advice in pairs if advice}


def facts(sentence):
    return adviser_of(sentence), examples_shown(sentence), saw_tree(sentence)


def edited(sentences, action, word=1, **details):
    return apply_edit(Edit(action, 0, word, **details), sentences, sentences, None)


@pytest.mark.parametrize(
    ("value", "expected"),
    [("2:obj", (2, "obj")), ("2:nmod:poss", (2, "nmod:poss")), ("2", (2, None)), ("0:root", (0, "root"))]
    + [("2:_", (2, None))]
    + [(junk, None) for junk in ("1:obj", "3:obj", "-1", "", "obj", "2:", "2.1:obj", "²", "9" * 5000, "2:a b")],
    ids=lambda value: str(value)[:12],
)
def test_a_value_is_read_or_ignored(value, expected):
    sentence = Sentence([Word(1, "a", misc=[f"Advice={value}"]), Word(2, "b")])
    assert advice_of(sentence) == [expected, None]
    assert has_advice(sentence)
    assert facts(sentence) == (None, 0, False)


def test_advice_is_given_and_forgotten_without_a_trace(source):
    [sentence] = fewtrees.convert(source, progress=False)
    before = copied(sentence)
    give_advice(sentence, ARCS, "big\nmodel", 20, True)
    assert (by_form(sentence), facts(sentence)) == (BY_FORM, ("big model", 20, True))
    assert confirmed_by_word(sentence) == confirmed_by_word(before)
    assert work_of(sentence) == work_of(before)
    assert (Card(sentence).name, Card(sentence).draft_key) == (Card(before).name, Card(before).draft_key)
    forget_advice(sentence)
    assert sentence == before


def test_an_advised_draft_is_no_persons_work(parser, tmp_path):
    [draft] = parser.parse("mira nalka ta kesh")
    give_advice(draft, ARCS, "big model", 20, True)
    assert not PersonsWork([draft], tmp_path / "a.conllu")


@pytest.mark.parametrize("keep", ["", "checked", "upos,lemma"])
def test_advice_survives_parsing_and_accepting(cli, advised, tmp_path, keep):
    path = written(tmp_path / "a.conllu", as_text([advised]))
    assert cli("parse", GRAPH, path, "--keep", keep, "-o", path).status == 0
    assert cli("accept", path, "--strip").status == 0
    [sentence] = fewtrees.read(path)
    assert (by_form(sentence), facts(sentence)) == (BY_FORM, ("big model", 20, False))


def test_advice_outlasts_the_models_own_arc(parser, advised):
    draft = redrafted(advised, parser)
    draft.words[0].misc.insert(0, "ModelArc=3:stale")
    assert model_arcs_of(draft)[0] == (3, "stale")
    for result in (redrafted(draft, parser), *edited([draft], "accept"), *edited([draft], "add-before", forms=["x"])):
        assert "stale" not in as_text([result])
        assert by_form(result) == BY_FORM


@pytest.mark.parametrize(
    ("action", "word", "details", "expected"),
    [
        ("add-before", 1, {"forms": ["oh"]}, BY_FORM),
        ("set", 1, {"values": {"misc": "Note=x"}}, BY_FORM),
        ("comments", 1, {"comments": ["sent_id = b"]}, BY_FORM),
        ("delete-word", 4, {}, {"mira": "nalka:nsubj", "nalka": "0:root"}),
        ("join-token", 3, {}, {"mira": "nalka:nsubj", "nalka": "0:root", "ta kesh": "nalka:obj"}),
        ("join-token", 2, {}, {"mira": "nalka ta:nsubj", "kesh": "nalka ta:obj"}),
        (
            "split-token",
            2,
            {"forms": ["n", "alka"], "answers": {"Gloss": "PST | saw"}},
            {"mira": "alka:nsubj", "alka": "0:root", "ta": "kesh:det", "kesh": "alka:obj"},
        ),
    ],
)
def test_advice_follows_edits_to_words(advised, action, word, details, expected):
    [result] = edited([advised], action, word, **details)
    assert (by_form(result), facts(result)) == (expected, ("big model", 20, False))


def test_advice_follows_split_and_joined_sentences(advised):
    first, second = edited([advised], "split-sentence", 3)
    assert by_form(first) == {"mira": "nalka:nsubj", "nalka": "0:root"}
    assert (by_form(second), facts(second)) == ({"ta": "kesh:det"}, ("big model", 20, False))
    give_advice(second, [Advice(2, "det"), Advice(0, "root")], "other", 5, True)
    [joined] = edited([first, second], "join-sentence")
    assert by_form(joined) == {"mira": "nalka:nsubj", "nalka": "0:root", "ta": "kesh:det"}
    assert facts(joined) == ("big model and other", 5, True)


def test_a_host_keeps_its_advice_when_clitics_are_split_and_joined(advised):
    advised.words[1].misc[:] = ["Gloss=PST=saw", "MSeg=n=alka", "Advice=0:root"]
    split = applied(advised, parse_language("[clitics]\nsplit = true"))
    assert by_form(split) == {"mira": "alka:nsubj", "alka": "0:root", "ta": "kesh:det", "kesh": "alka:obj"}
    split.words[1].misc.append("Advice=3:aux")
    assert by_form(applied(split, parse_language("[clitics]\nsplit = false"))) == BY_FORM


@pytest.mark.parametrize(
    ("export", "expected"),
    [
        ([STORY], [BY_FORM]),
        ([f"ee/yes {STORY}"], [BY_FORM]),
        (
            ["mira/woman nalka/saw", "ta/the kesh/fish"],
            [{"mira": "nalka:nsubj", "nalka": "0:root"}, {"ta": "kesh:det"}],
        ),
    ],
)
def test_advice_follows_an_update(advised, source, tmp_path, export, expected):
    path = written(tmp_path / "a.conllu", as_text([advised]))
    assert not fewtrees.update(path, toolbox(source, *export), progress=False).clashing
    assert list(map(by_form, fewtrees.read(path))) == expected
    assert set(map(facts, fewtrees.read(path))) == {("big model", 20, False)}


def test_advice_survives_a_rewrite():
    tree = sample()[0]
    give_advice(tree, [Advice(word.head, word.deprel) for word in tree.words], "big model", 0, False)
    [result] = fewtrees.rewrite([tree], 'rule r { pattern { X [upos=PUNCT] } commands { X.lemma = "p" } }').sentences
    assert result != tree
    assert advice_of(result) == advice_of(tree)


@pytest.mark.filterwarnings("ignore::fewtrees.InputWarning")
def test_a_release_has_no_advice(cli, tmp_path):
    trees = sample()[:30]
    for tree in trees:
        give_advice(tree, [Advice(word.head, word.deprel) for word in tree.words], "big model", 20, True)
        tree.words[0].misc.append("ModelArc=2:dep")
    path = written(tmp_path / "a.conllu", as_text(trees))
    assert cli("split", path, "--name", "en_x", "-o", tmp_path / "release").status == 0
    released = "".join(file.read_text() for file in (tmp_path / "release").glob("*.conllu"))
    assert released.count("# sent_id") == 30
    assert "advice" not in released.lower() and "ModelArc" not in released


@pytest.mark.parametrize("command", [["parse", GRAPH], ["convert"]])
@pytest.mark.parametrize("has_receipt", [True, False])
def test_a_command_that_is_run_again_does_not_lose_advice(cli, source, tmp_path, command, has_receipt):
    path = tmp_path / "a.conllu"
    assert cli(*command, source, "-o", path if has_receipt else tmp_path / "b.conllu").status == 0
    [sentence] = fewtrees.read(path if has_receipt else tmp_path / "b.conllu")
    give_advice(sentence, ARCS, "big model", 0, False)
    content = written(path, as_text([sentence])).read_bytes()
    result = cli(*command, source, "-o", path)
    assert result.status == 1 and "holds advice for 1 sentence" in result.err
    assert path.read_bytes() == content
    assert cli(*command, source, "-o", path, "--overwrite").status == 0


def test_advice_is_void_once_another_editor_adds_a_word():
    sentence = Sentence([Word(1, "She"), Word(2, "left")])
    give_advice(sentence, [Advice(2, "nsubj"), Advice(0, "root")], "a script", 0, False)
    sentence.words.append(Word(3, "early"))
    assert not has_advice(sentence)
    assert advice_of(sentence) == [None] * 3
