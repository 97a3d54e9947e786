"""No command, and no call of `write`, replaces what a person made."""

import shutil

import pytest
from helpers import GRAPH, STORED, TINY, conllu, written

import fewtrees
from fewtrees.cli.demo import GLOSSED_SAMPLE
from fewtrees.model.parser import Parser

GOLD = conllu("Dogs/NOUN/2/nsubj bark/VERB/0/root", "Cats/NOUN/2/nsubj sleep/VERB/0/root")
REMEDY = "--overwrite"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(tmp_path / "story.txt", "Zebras graze. Quokkas smile.\n")
    written(tmp_path / "a.conllu", conllu("Birds/NOUN/2/nsubj sing/VERB/0/root"))
    written(tmp_path / "b.conllu", conllu("Birds/NOUN/0/root sing/VERB/1/acl"))
    shutil.copy(GLOSSED_SAMPLE, "glossed.txt")
    return tmp_path


@pytest.fixture
def no_parsing(monkeypatch):
    monkeypatch.setattr(Parser, "parse", lambda *_, **__: pytest.fail("The refusal must come before the work."))


COMMANDS = {
    "parse": ("parse", GRAPH, "glossed.txt", "-o"),
    "drawing": ("parse", GRAPH, "story.txt", "--output-format", "svg", "-o"),
    "table": ("convert", "a.conllu", "--output-format", "tsv", "-o"),
    "json": ("convert", "a.conllu", "--output-format", "json", "-o"),
    "convert": ("convert", "glossed.txt", "-o"),
    "suggest": ("suggest", GRAPH, "story.txt", "--words", 2, "-o"),
    "word list": ("suggest", GRAPH, "story.txt", "--words", 2, "--word-list", "-o"),
    "compare": ("compare", "a.conllu", "b.conllu", "-o"),
    "report": ("evaluate", "a.conllu", "b.conllu", "--report"),
}
PEOPLES_FILES = {
    "gold.conllu": GOLD,
    "story.flextext": "<document><interlinear-text/></document>",
    "words.lift": "<lift/>",
    "manifest.json": '{"format": 2}',
    "words.tsv": "\ufeffform\tupos\nzebras\tNOUN\n",
    "photo": b"\xff\xd8\xff\x00",
}


@pytest.mark.usefixtures("no_parsing")
@pytest.mark.parametrize("command", COMMANDS)
def test_a_persons_file_is_refused_before_any_parsing(cli, folder, command):
    for name, content in PEOPLES_FILES.items():
        before = written(folder / name, content).read_bytes()
        result = cli(*COMMANDS[command], name)
        assert result.status == 1
        assert f"Error: {name}: " in result.err
        assert REMEDY in result.err
        assert (folder / name).read_bytes() == before


@pytest.mark.parametrize("command", COMMANDS)
def test_an_output_is_replaced_until_someone_changes_it(cli, folder, command):
    before = set(folder.iterdir())
    assert cli(*COMMANDS[command], "out").status == 0
    assert cli(*COMMANDS[command], "out").status == 0
    assert set(folder.iterdir()) - before == {folder / "out"}

    fresh = (folder / "out").read_bytes()
    written(folder / "out", b"# note = ask a speaker\n" + fresh)
    assert "has been changed since" in cli(*COMMANDS[command], "out").err
    assert cli(*COMMANDS[command], "out", "--overwrite").status == 0
    assert (folder / "out").read_bytes() == fresh


def test_an_untouched_draft_gives_way_to_another_text(cli):
    assert cli("parse", GRAPH, "glossed.txt", "-o", "out.conllu").status == 0
    assert cli("parse", GRAPH, "story.txt", "-o", "out.conllu").status == 0


def test_an_untouched_copy_of_a_treebank_may_be_the_last_one(cli):
    assert cli("convert", "a.conllu", "-o", "copy.conllu").status == 0
    assert REMEDY in cli("parse", GRAPH, "story.txt", "-o", "copy.conllu").err


def test_a_draft_is_made_again_where_its_receipt_is_missing(cli, folder, monkeypatch):
    monkeypatch.setenv("FEWTREES_CACHE", str(folder / "story.txt" / "cannot be a folder"))
    assert cli("parse", GRAPH, "glossed.txt", "-o", "out.conllu").status == 0
    assert cli("parse", GRAPH, "glossed.txt", "-o", "out.conllu").status == 0
    assert REMEDY in cli("parse", GRAPH, "story.txt", "-o", "out.conllu").err


def test_a_treebank_is_parsed_in_place_only_if_its_trees_are_kept(cli, folder, request):
    gold = written(folder / "gold.conllu", GOLD)
    assert cli("parse", GRAPH, gold, "--keep", "checked", "-o", gold).status == 0
    assert [[word.head for word in sentence.words] for sentence in fewtrees.read(gold)] == [[2, 0], [2, 0]]

    request.getfixturevalue("no_parsing")
    for keep in ("", "upos", "arc"):
        assert "in 2 sentences from line 1 on" in cli("parse", GRAPH, gold, "--keep", keep, "-o", gold).err
    assert REMEDY in cli("convert", gold, "--output-format", "tsv", "-o", gold).err
    assert REMEDY in cli("parse", GRAPH, "story.txt", "-o", "story.txt").err


def test_a_program_reads_changes_and_writes_a_treebank(folder):
    gold = written(folder / "gold.conllu", GOLD)
    for form in ("Hounds", "Wolves"):
        sentences = list(fewtrees.read("gold.conllu"))
        sentences[0].words[0].form = form
        sentences[0].words[0].upos = "PROPN"
        sentences[1].words.append(fewtrees.Word(len(sentences[1].words) + 1, "."))
        fewtrees.write(sentences, gold)
    assert list(fewtrees.read(gold)) == sentences


def test_a_program_must_ask_before_it_loses_trees(folder):
    gold, model = written(folder / "gold.conllu", GOLD), fewtrees.load(GRAPH)
    for sentences in (model.parse_files(gold), model.parse("Dogs bark"), list(fewtrees.read(gold))[:1], []):
        with pytest.raises(fewtrees.InputError, match="overwrite=True"):
            fewtrees.write(sentences, gold)
        assert gold.read_text() == GOLD
    fewtrees.write([], gold, overwrite=True)
    assert gold.read_text() == ""


def test_a_program_runs_again_over_its_own_output():
    for name in ("PROPN", "PRON"):
        sentences = list(fewtrees.read("a.conllu"))
        sentences[0].words[0].upos = name
        fewtrees.write(sentences, "retagged.conllu")
    assert next(fewtrees.read("retagged.conllu")).words[0].upos == "PRON"


def test_keeping_what_is_checked_leaves_a_finished_tree_finished(cli, folder):
    partial = conllu("Birds/NOUN/_/_ sing/VERB/0/root").replace("s1", "s3")
    gold = written(folder / "gold.conllu", GOLD + partial)
    assert cli("parse", GRAPH, gold, "--keep", "checked", "-o", gold).status == 0
    assert [sentence.words[0].lemma is None for sentence in fewtrees.read(gold)] == [True, True, False]
    assert "Left out 1 draft " in cli("split", gold, "-o", "release", "--name", "en_own").out


def test_training_starts_afresh_only_when_asked_to(cli, folder):
    train = "train", "a.conllu", "-o", "model", "--recipe", TINY, "--epochs", 1, "--set", "regime.chains=1"
    shutil.copytree(STORED / "plain-unfinished", "model")
    assert "holds an unfinished training" in cli(*train).err
    assert "holds an unfinished training" in cli("distill", GRAPH, "story.txt", "-o", "model").err
    assert cli(*train, "--overwrite").status == 0
    assert cli(*train).status == 0
    written(folder / "model" / "MODEL_CARD.md", "With thanks to the speakers.")
    assert "MODEL_CARD.md: has been changed" in cli(*train).err


def test_a_correction_made_in_an_editor_is_seen_in_the_file_alone(cli, folder):
    assert cli("parse", GRAPH, "story.txt", "-o", "first.conllu").status == 0
    # A copy has no receipt, like a file that came from another computer.
    rows = [line.split("\t") for line in (folder / "first.conllu").read_text().split("\n")]
    next(row for row in rows if row[0] == "1")[3] = "SYM"
    draft = written(folder / "copy.conllu", "\n".join(map("\t".join, rows)))
    for source in ("story.txt", draft):
        assert "in the sentence at line 1" in cli("parse", GRAPH, source, "-o", draft).err
    assert cli("parse", GRAPH, draft, "--keep", "checked", "-o", draft).status == 0
    assert next(fewtrees.read(draft)).words[0].upos == "SYM"


@pytest.mark.parametrize("item", ["Note=ask", "MSeg=a-b"])
def test_what_was_typed_into_misc_is_seen_in_the_file_alone(cli, folder, item):
    draft = cli("parse", GRAPH, "glossed.txt").out.replace("Gloss=", f"{item}|Gloss=", 1)
    assert REMEDY in cli("parse", GRAPH, "glossed.txt", "-o", written(folder / "copy.conllu", draft)).err


def test_only_rewrite_makes_a_rewritten_copy_again(cli):
    for relation in ("obj", "iobj"):
        rule = f"pattern {{ e: V -[nsubj]-> N }} commands {{ e.label = {relation} }}"
        assert cli("rewrite", "a.conllu", rule, "-o", "copy.conllu").status == 0
    assert REMEDY in cli("parse", GRAPH, "a.conllu", "-o", "copy.conllu").err


def test_a_draft_without_records_may_hold_corrections(cli, folder):
    draft = written(folder / "old.conllu", "# draft = upos arc\n" + conllu("Dogs/NOUN/2/nsubj bark/VERB/0/root"))
    assert "drafts of an earlier version" in cli("parse", GRAPH, "story.txt", "-o", draft).err
    assert cli("parse", GRAPH, draft, "--keep", "checked", "-o", draft).status == 0


def test_a_treebank_in_an_older_encoding_is_made_utf8_in_place(cli, folder):
    text = conllu("Café/NOUN/0/root")
    path = written(folder / "old.conllu", text.encode("cp1252"))
    fewtrees.write(fewtrees.read(path, encoding="cp1252"), path)
    assert path.read_text("utf-8") == text
    assert cli("convert", written(path, text.encode("cp1252")), "--encoding", "cp1252", "-o", path).status == 0
    assert "\tCafé\t" in path.read_text("utf-8")


def test_trees_that_came_from_no_file_are_not_replaced_by_drafts(cli):
    for _ in range(2):
        assert cli("convert", "-", "-o", "piped.conllu", stdin=GOLD.encode()).status == 0
    assert REMEDY in cli("parse", GRAPH, "-o", "piped.conllu", stdin=b"Zebras graze.").err
    fewtrees.write([fewtrees.Sentence([fewtrees.Word(1, "Go", upos="VERB", head=0, deprel="root")])], "built.conllu")
    with pytest.raises(fewtrees.InputError, match="a person's work"):
        fewtrees.write(fewtrees.load(GRAPH).parse("Zebras graze."), "built.conllu")


def test_a_translation_that_was_added_to_a_draft_is_a_persons_work(cli, folder):
    draft = written(folder / "copy.conllu", "# text_fr = Les zèbres broutent.\n" + cli("parse", GRAPH, "story.txt").out)
    assert REMEDY in cli("parse", GRAPH, "story.txt", "-o", draft).err


def test_an_experiment_leaves_a_persons_tables_alone(cli, folder):
    tables = written(folder / "tables.md", "My own results.")
    assert REMEDY in cli("experiment", STORED / "grid.toml", "-o", folder, "--workers", 0).err
    assert tables.read_text() == "My own results."
    assert cli("experiment", STORED / "grid.toml", "-o", folder, "--workers", 0, "--overwrite").status == 0
    assert cli("experiment", STORED / "grid.toml", "-o", folder, "--workers", 0).status == 0
