"""Recognising files, folders, tables, and parsing what was converted."""

import csv
import gzip
import io
import re
import zipfile
from functools import partial

import helpers
import pandas
import pytest
from corpus.test_interlinear import LIFT, STORY, glossed, toolbox
from helpers import GRAPH, SAMPLE, SAMPLE_TEXT, analyses, assert_valid, conllu, real_data, written

import fewtrees
from fewtrees.corpus.drafts import forget_unchecked
from fewtrees.corpus.sentence import misc_value
from fewtrees.model.drafting import given_part


def word_file():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("word/document.xml", "<w:document/>")
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("a.docx", word_file(), "save it as plain text"),
        ("a.txt", word_file(), "a Word file"),
        ("a.ods", word_file(), "save it as CSV"),
        ("a.txt", "{\\rtf1\\ansi Hello}", "save it as plain text"),
        ("a.txt.gz", gzip.compress(b"%PDF-1.7 Hello"), "a PDF"),
        ("a.txt", '<?xml version="1.0"?>\n<TEI><p>Hello</p></TEI>', "XML (<TEI>), but not from FLEx or ELAN"),
        ("a.txt", '<?xml version="1.0"?><w:document><w:t>Hello</w:t></w:document>', "but not from FLEx"),
        ("a.txt", "<!DOCTYPE html><html><p>Hello", "a web page"),
        ("a.lift", LIFT, "--lexicon"),
        ("a.TextGrid", 'File type = "ooTextFile"\n', "Import it into ELAN"),
        ("a.json", '{"text": "Hello"}', "JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_what_is_no_prose_is_never_parsed_as_prose(cli, tmp_path, name, content, advice):
    for flags in ([], ["--input-format", "text"]):
        result = cli("parse", GRAPH, written(tmp_path / name, content), *flags)
        assert (result.status, result.out) == (1, "") and advice in result.err and name in result.err


def test_prose_that_looks_a_little_like_markup_is_prose(cli):
    for text in ("<laughs> We ate.", "\\o/ We won.\nThey lost.", "{He} ate."):
        assert f"# text = {text.split()[0]}" in cli("convert", "-", stdin=text.encode()).out


def test_content_decides_on_standard_input_too(cli):
    assert cli("convert", "-", stdin=STORY.read_bytes()).out == cli("convert", STORY).out
    assert cli("convert", "-", stdin=SAMPLE.read_bytes()).out == SAMPLE_TEXT


def test_plain_text_needs_no_model(tmp_path):
    sentences = fewtrees.convert(written(tmp_path / "my story.txt", "Xa'n tz'i' 'ek. Mira sil!\n\nTovu rud."))
    assert glossed(sentences) == ["Xa'n tz'i' 'ek .", "Mira sil !", "Tovu rud ."]
    assert [sentence.comments[:-1] for sentence in sentences] == [
        ["# newdoc id = my_story", "# newpar id = my_story-1-p", "# sent_id = my_story-1"],
        ["# sent_id = my_story-2"],
        ["# newpar id = my_story-3-p", "# sent_id = my_story-3"],
    ]


@pytest.mark.parametrize("name", ["a.txt", "a.sfm"])
def test_a_word_past_the_limit_is_refused(tmp_path, name):
    lines = {"a.txt": "Mira sil.\n{}", "a.sfm": "\n\\ref 1\n\\tx {}"}[name]
    assert fewtrees.convert(written(tmp_path / name, lines.format("a" * 10_000)))[-1].words[-1].form == "a" * 10_000
    with pytest.raises(fewtrees.InputError, match=r"line 2: .*more than 10,000 characters"):
        fewtrees.convert(written(tmp_path / name, lines.format("a" * 10_001)))


def test_a_folder_stands_for_its_texts(cli, model_folder, tmp_path):
    (folder := tmp_path / "texts" / "more").mkdir(parents=True)
    folder = folder.parent
    files = {"a.txt": "We ate.", "b.db": toolbox(), "c.conllu": conllu("We/_/_/_"), "more/a.txt": "They slept."}
    others = {"a.wav": b"RIFF\0", "README.txt": "Read me.", "languages.csv": "ID,Name\n", ".hidden.txt": "No."}
    for name, content in (files | others).items():
        written(folder / name, content)
    for _ in range(2):
        result = cli("parse", model_folder, folder, "-o", folder / "all.conllu")
        sentences = list(fewtrees.read(folder / "all.conllu"))
        assert [sentence.comment("newdoc id") for sentence in sentences] == ["a", "Story", None, None, "c", "a-2"]
        assert "passed over README.txt, a.wav, languages.csv." in result.err
    assert_valid(sentences, tmp_path)
    (tmp_path / "empty").mkdir()
    assert "holds no file of text" in cli("convert", tmp_path / "empty").err


def test_glossed_text_is_never_written_over(cli, tmp_path):
    path = written(tmp_path / "a.txt", toolbox())
    for given in (path, tmp_path):
        assert "would be lost" in cli("convert", given, "-o", path, "--overwrite").err
        assert path.read_text("utf-8") == toolbox()


def test_parsing_keeps_the_linguists_tags_directly_or_after_converting(cli, model_folder, tmp_path):
    converted, parsed = tmp_path / "a.conllu", tmp_path / "b.conllu"
    cli("convert", STORY, "-o", converted)
    assert cli("parse", model_folder, STORY, "-o", parsed).status == 0
    assert cli("parse", model_folder, converted).out == parsed.read_text("utf-8")
    assert_valid(drafts := list(fewtrees.read(parsed)), tmp_path)
    # All that training would take from either file is what the linguist gave, and that includes no features.
    versions = fewtrees.convert(STORY), drafts, list(fewtrees.read(converted))
    for sentences in versions:
        for sentence in sentences:
            forget_unchecked(sentence)
        assert analyses(sentences) == analyses(versions[0])
    assert [word.lemma for word in drafts[0].words] == ["ta", "mira", "nal", "bel", "kesh", None]
    assert {word.feats for sentence in drafts for word in sentence.words} == {None}


def test_no_other_file_has_its_tags_kept_unasked(tmp_path):
    tagged, tree = conllu("We/PRON/_/_"), conllu("We/PRON/0/root")
    for text in (tagged, tree, "# draft = feats\n" + tree, "# draft = arc\n" + tagged):
        assert given_part(next(fewtrees.read(written(tmp_path / "a.conllu", text)))).words[0].upos is None


def test_suggest_reads_glossed_text(cli, model_folder):
    assert "Gloss=" in cli("suggest", model_folder, STORY, "--words", 3).out


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.json", "["), ("a.HTML", "<!DOCTYPE"), ("a.tsv", "\ufeffsent_id\t"), ("a.svg", "<"), ("a.out", "# newdoc")],
)
def test_the_outputs_name_chooses_its_format(cli, tmp_path, name, start):
    cli("convert", STORY, "-o", tmp_path / name)
    assert (tmp_path / name).read_text("utf-8").startswith(start)
    cli("convert", STORY, "-o", tmp_path / name, "--output-format", "conllu")
    assert len(list(fewtrees.read(tmp_path / name))) == 12


def test_a_table_is_safe_in_a_spreadsheet_and_reads_back(cli, model, model_folder, tmp_path):
    forms, glosses = ["=1+1", '"', "@a", "'ek", "NA"], ["-PL", "+x", "a,b", "'-x", "none"]
    rows = [
        f"{n}\t{form}\t_\t_\t_\t_\t_\t_\t_\tGloss={gloss}\n"
        for n, (form, gloss) in enumerate(zip(forms, glosses, strict=True), 1)
    ]
    path = written(tmp_path / "a.conllu", "# text_en = -so\n" + "".join(rows))
    cli("parse", model_folder, path, "-o", tmp_path / "a.tsv")
    cells = [
        cell
        for row in csv.reader((tmp_path / "a.tsv").read_text("utf-8-sig").splitlines(), "excel-tab")
        for cell in row
    ]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
    # As the docs say to.
    table = pandas.read_csv(tmp_path / "a.tsv", sep="\t", keep_default_na=False)
    table = table.replace(r"^'(?='*[-=+@])", "", regex=True)
    [sentence] = model.parse_files(path)
    for found in (table, fewtrees.to_dataframe([sentence])):
        assert (list(found.form), list(found.gloss), set(found.translation)) == (forms, glosses, {"-so"})
        assert list(found.head_form.fillna("")) == [["", *forms][word.head] for word in sentence.words]
        assert list(found.arc_prob) == [word.arc_prob for word in sentence.words]


def test_a_frame_and_a_notebook_show_converted_sentences():
    sentences = fewtrees.convert(STORY)
    frame = fewtrees.to_dataframe(sentences)
    assert frame["head"].isna().all() and list(frame.document.unique()) == ["fish", "kids"]
    assert list(fewtrees.to_dataframe([]).columns) == list(frame.columns)
    assert sentences._repr_html_().count("<section") == 10 and "12 sentences" in sentences._repr_html_()
    assert sentences[:2]._repr_html_().count("<section") == 2


# Sentences and words, counted in the files by other means.
COUNTS = {"kalamang.flextext": (108, 459), "zilo.flextext": (71, 499), "aingae-103.xml": (8, 74), "komnzo.eaf": (6, 19)}
COUNTS |= {"pemon.txt": (2, 27), "tuwari.txt": (7, 33), "komi.eaf": (23, 214), "qiang-examples.csv": (1276, 3950)}
COUNTS |= {"shaman.eaf": (43, 225), "mandinka.txt": (18, 125), "veps.csv": (60, 250), "qiang.tsv": (996, 3945)}


@pytest.mark.parametrize("folder", real_data("interlinear"))
def test_real_files(folder):
    for name, counts in COUNTS.items():
        sentences = fewtrees.convert(*folder.glob(f"*/{name}"))
        words = [word for sentence in sentences for word in sentence.words if word.upos != "PUNCT"]
        assert (len(sentences), len(words)) == counts, name
        assert name == "komi.eaf" or sum(bool(misc_value(word.misc, "Gloss")) for word in words) > 0.85 * len(words)


def test_the_page_on_field_data_runs_and_shows_real_output(cli, tmp_path, monkeypatch):
    blocks = partial(helpers.blocks, "field-data.md")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "texts").mkdir()
    files = {STORY.name: STORY.read_bytes(), "texts/a.txt": "Mira sil.", "dictionary.lift": LIFT}
    for name, content in files.items():
        written(tmp_path / name, content)
    shown = re.sub("# source_base.*\n", "", cli("convert", STORY.name).out)
    for line in blocks("sh"):
        result = cli(*line.split()[1:])
        assert result.status == 0, line
        shown += result.out + result.err
    assert [block for block in blocks("text") if block not in shown] == []
    exec("".join(blocks("python")), {})
