"""Small files in made-up languages, each laid out as some real file is, with their right values."""

import json
import random
import shutil
import warnings
from pathlib import Path

import pytest
from corpus.test_interlinear import MANY, ONE, Eaf, damaged, glossed
from helpers import assert_valid, written

import fewtrees
from fewtrees import InputError
from fewtrees.corpus.formats.lift import read_lift
from fewtrees.corpus.sentence import misc_value

SAVED = Path(__file__).parents[1] / "field" / "saved"
TWO = ["nomi/dog takalek/bark-PST", "suruna/child-PL pelo/fish mirek/see-PST"]
PRINTED = ["Nomi/dog takalek/bark-PST .", "Suruna/child-PL pelo/fish mirek/see-PST ."]
MEANINGS = ["The dog barked.", "The children saw a fish."]
MIRA = ["Mira/woman nalká/see-PST"]
RIGHT = {
    "aligned-lines.txt": PRINTED,
    "latex-examples.tex": PRINTED,
    "examples-table.tsv": TWO,
    "csv-analyzed-column.csv": TWO,
    "cldf-comment": MIRA,
    "cldf-enc": MIRA,
    "cldf-enc/examples.csv": MIRA,
    "cldf-nohead": MIRA,
    "cldf-titles/Generic-metadata.json": MIRA,
    "cldf-rule2a": ["mira/3SG-see nalka/FUT"],
    "cldf-judgements": ["Juan nalka/see-PST mira/woman", "'ashvark/1-sing-REAL", "Mira"],
    "elan-coding-tier.eaf": ["nomi takalek", "suruna pelo mirek", "nomi pelo hamek"],
    "elan-decimal-times.eaf": ["nomi takalek", "suru benek"],
    "elan-second-spelling.eaf": [
        "n+3mi1 ta27ka4lE5k_e1",
        "Su37ru1na5#2 p+4lo1 mi27rE5k_e1",
        "n+3mi1 p+4lo1 ha27mE5k_e1",
    ],
    "elan-sister-glosses.eaf": [TWO[0], "suruna/child-PL benek/wake-PST"],
    "elan-text-in-ref.eaf": [*TWO, "nomi/dog pelo/fish hamek/eat-PST"],
    "elan-untimed.eaf": ["nalkali/see-PST-3SG mirata/woman-DEF"],
    "elan-word-glosses.eaf": [
        "nomi/dog takalek/barked",
        "suruna/children pelo/fish mirek/saw",
        "nomi/dog pelo/fish hamek/ate",
    ],
    "toolbox-blank-first-cell.txt": [
        "Juan nalu/see mira/woman",
        "Pedro nalka/see-PST mira/woman",
        "-- nalu/see mira/woman",
    ],
    "toolbox-pause-gloss.txt": ["nomi/dog .. takalek/bark-PST"],
    "toolbox-repeated-id.txt": TWO,
    "toolbox-touching-glosses.txt": ["suruna/child-PL pelo/fish(sp) mirek/see-PST"],
}


def read(path, **options):
    return fewtrees.convert(SAVED / path, **options)


@pytest.fixture
def convert(tmp_path):
    return lambda name, content, **options: read(written(tmp_path / name, content), **options)


def meanings(sentences):
    return [sentence.comment("translation") or sentence.comment("text_en") for sentence in sentences]


@pytest.mark.parametrize("name", RIGHT)
def test_each_word_has_its_own_gloss(name):
    assert glossed(read(name)) == RIGHT[name]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("elan-tab-export.txt", r"Name the \.eaf file"),
        ("conllu-with-spaces.txt", "separated by spaces"),
        ("open-quote.csv", "line 2: a cell opens a quotation mark"),
        ("toolbox-stray-byte.txt", "line 10: "),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(name, message):
    with pytest.raises(InputError, match=message):
        read(name)


def test_values_beside_the_glosses():
    assert read("elan-decimal-times.eaf")[0].comment("sent_timecode") == "120, 2000"
    for name in ("elan-text-in-ref.eaf", "csv-analyzed-column.csv", "examples-table.tsv", "latex-examples.tex"):
        assert misc_value(read(name)[0].words[1].misc, "MSeg") == "takal-ek"
    assert [word.upos for word in read("toolbox-shifted-tags.txt")[0].words] == ["NOUN", None, "NOUN", "VERB"]
    assert [(word.xpos, word.upos) for word in read("prefix-tag-for-stem.txt")[0].words[:2]] == [
        ("S", None),
        ("VI", "VERB"),
    ]
    named = [(sentence.comment("newdoc id"), sentence.sent_id) for sentence in read("toolbox-repeated-id.txt")]
    assert named == [("dogstory", "dogstory-1"), (None, "dogstory-2")]


def test_a_pronoun_is_the_stem_though_its_suffix_has_the_only_lexical_gloss(convert):
    assert convert("a.sfm", "\\ref 1\n\\mb ye-n\n\\ge 3SG-and\n\\ps pro-suf\n")[0].words[0].upos == "PRON"


def test_only_the_sources_own_identity_is_recorded():
    def identities(name):
        return [sentence.comment("source_id") for sentence in read(name)]

    assert identities("flex-guesses.flextext") == ["p1", None]
    assert identities("elan-decimal-times.eaf") == ["a2", "a1"]
    assert identities("toolbox-repeated-id.txt") == identities("examples-table.tsv") == ["1", "2"]
    assert identities("prefix-tag-for-stem.txt") == identities("aligned-lines.txt") == [None, None]


def test_what_flex_only_guessed_is_in_no_column():
    first, second = read("flex-guesses.flextext")
    mira, nalka, _, percent, *_ = first.words
    assert (nalka.lemma, nalka.upos, nalka.xpos) == (None, None, None)
    assert {"GuessedGloss=stone", "GuessedPos=n"} < set(nalka.misc) and not misc_value(nalka.misc, "MGloss")
    assert (mira.upos, misc_value(mira.misc, "Translit"), percent.upos) == ("NOUN", "miɾa", "SYM")
    assert not any("wav" in comment for comment in first.comments)
    assert second.words[-2].upos == "NOUN" and misc_value(second.words[-1].misc, "MSeg") == "tek=ka"


def test_lift_definitions_variants_and_compounds():
    assert [entry.gloss for entry in read_lift(SAVED / "lift-definition.lift")] == ["dog", "bark"]
    assert read_lift(SAVED / "lift-components.lift")[1:] == [
        ("nol", "nal", "VERB", "see"),
        ("nalmira", "nalmira", "", ""),
    ]


def test_tags_may_be_swapped_and_one_that_is_never_used_is_named(cli):
    result = cli("convert", SAVED / "flex-guesses.flextext", "--tags", SAVED / "tags-swapped.csv")
    assert "no word's part of speech: adj, det, ideo." in result.err
    words = [word for sentence in read("../story.flextext", tags=SAVED / "tags-swapped.csv") for word in sentence.words]
    assert {word.upos for word in words if word.xpos == "ideo"} == {"ADV"}


def test_cldf_translations_are_in_the_language_that_their_key_names_and_nothing_is_fetched(tmp_path):
    folder = shutil.copytree(SAVED / "cldf-judgements", tmp_path / "a")
    metadata = json.loads((folder / "Generic-metadata.json").read_text())
    terms = "http://cldf.clld.org/v1.0/terms.rdf#"
    columns = [{"name": name, "propertyUrl": terms + name} for name in ("id", "iso639P3code")]
    metadata["tables"].append(
        {"url": "l.csv", "dc:conformsTo": f"{terms}LanguageTable", "tableSchema": {"columns": columns}}
    )
    written(folder / "l.csv", "id,iso639P3code\n1,spa\n")
    assert read(folder / "examples.csv")[0].comment("translation") == "Juan saw."
    assert read(written(folder / "Generic-metadata.json", json.dumps(metadata)))[0].comment("text_es") == "Juan saw."
    with pytest.raises(InputError, match="nothing is fetched"):
        read(written(folder / "Generic-metadata.json", json.dumps(metadata | {"dialect": "dialect.json"})))


LATEX = {
    "gb4e": r"""\newcommand{\lab}[1]{\textsc{#1}}\begin{document} Prose. % \gll no \\ no \\
        \begin{exe}\ex\label{dog} \gll Nomi takal-ek.\footnote{See \emph{this}.}\\ dog bark-\lab{pst}\\
        \trans `The dog barked.'
        \ex[*]{\gll Takal-ek nomi.\\ bark-\lab{pst} dog\\ \glt `No.'}
        \ex[]{\gll {\ob}Suru-na{\cb}\textsubscript{NP} pelo\\ child-{\sc pl} fish\\
        \gll \textbf{mir}-ek.\\ see-{\scshape pst}\\ \glt `The children saw
        a fish.'}\end{exe} More prose.""",
    "three lines": r"""\ea\label{dog} \glll Nomi takalek.\\ nomi takal-ek\\ dog bark-PST\\ \glt ‘The dog barked.’ \z
        \ea Suruna pelo mirek.\\
        \gll suru-na pelo mir-ek\\ child-PL fish see-PST\\ \glt ‘The children saw a fish.’\z""",
    "linguex": r"""\exg. \label{dog}Nomi takal-ek.\\ dog bark-\textsc{pst}\\ `The dog barked.'

        \ex. \ag. *Takal-ek nomi.\\ bark-PST dog\\
        \bg. Suru-na pelo mir-ek.\\ child-PL fish see-PST\\ `The children saw a fish.'

        Prose.""",
    "expex": r"""\pex \a<dog> \begingl \gla Nomi takal-ek.// \glb dog bark-\Pst{}// \glft `The dog barked.'// \endgl
        \a \ljudge{*}\begingl \gla Takal-ek nomi.// \glb bark-PST dog// \endgl
        \a \begingl[glstyle=nlevel] Suru-na[child-PL] pelo[fish] mir-ek.[see-PST]
        \glft `The children saw a fish.' \endgl \xe""",
    "expex with a preamble, and wrapped": r"""\ex<dog> \begingl[glstyle=nlevel] \glpreamble Nomi takalek. \endpreamble
        nomi[dog] takal-ek[bark-PST] \glft `The dog barked.' \endgl \xe
        \ex \begingl \gla Suru-na pelo// \glb child-PL fish// \gla mir @ -ek.// \glb see -PST//
        \glft `The children saw a fish.'// \endgl \xe""",
    "covington": r"""\label{dog}\digloss{Nomi takal-ek.}{dog bark-PST}{The dog barked.}
        \trigloss[ex]{Suruna pelo mirek.}{suru-na pelo mir-ek}{child-PL fish see-PST}{The children saw a fish.}""",
    "fonts and margins": r"""\ea\label{dog}\judgewidth{??} \gll \textit{Nomi takal-ek.}\\ dog bark-\sc pst\\
        \glt \lq The dog barked.\rq \z
        \begin{comment} \ea \gll Nomi\\ dog\\ \z \end{comment} \iffalse \ea \gll Pelo\\ fish\\ \z \fi
        \ea \gll Suru-na pelo mir-ek. \hfill (Kira)\\ child-\scshape pl fish see-PST\\
        \glt \enquote{The children saw a fish.} \z""",
    "unmarked translations": r"""\exg. \label{dog}Nomi takal-ek.\\ dog bark-PST\\ The dog barked.

        \exg. Suru-na pelo mir-ek.\\ child-PL fish see-PST\\ \jambox{(Kira)} \textit{`The children saw a fish.'}""",
}


@pytest.mark.parametrize("package", LATEX)
def test_latex_packages(convert, capsys, package):
    sentences = convert("chapter.txt", LATEX[package])
    assert (glossed(sentences), meanings(sentences)) == (PRINTED, MEANINGS)
    assert [sentence.comment("source_id") for sentence in sentences] == ["dog", None]
    assert ("ungrammatical or doubtful: 1 of" in capsys.readouterr().err) == ("*" in LATEX[package])


def test_latex_letters_and_cells(convert):
    content = r"\gll \ng{}\'{a} {\textschwa}\v s \textipa{TiN} {na ka} (*ta) o\\ a {go out} {} \textsc{1sg.a} TOP \O\\"
    assert glossed(convert("a.tex", content)) == ["ŋá/a əš/go out θiŋ na ka/1SG.A o/Ø"]


@pytest.mark.parametrize(
    "start", [r"[$^{??}$]{\gll ", r"\label{a}[*]{\gll ", r"{\gll $^*$", r"{\gll ?", r"{\gll pelo \minsp{*} "]
)
def test_latex_judgements_however_they_are_set(convert, start):
    content = rf"\ea{start}takal-ek\\ fish {{}} bark-PST\\}}\z \ea\gll nomi\\ dog\\\z"
    assert glossed(convert("a.tex", content)) == ["nomi/dog"]


def test_a_question_mark_is_no_judgement_where_it_is_a_letter(convert):
    assert len(convert("a.tex", r"\ea\gll ?ana mi?ek\\ I saw\\\z \ea\gll nomi\\ dog\\\z")) == 2


def test_latex_keeps_tones_and_labels_that_are_raised_or_lowered(convert, capsys):
    words = r"ta$^{31}$ k$^h$a$_i$ [nomi$^i$]$_\text{DP}$ mir"
    glosses = r"the$_{\textsc{nom}}$ he$_i$ [dog]\textsubscript{OBJ} see.\Pst.\wit"
    assert glossed(convert("a.tex", rf"\gll {words}\\ {glosses}\\")) == ["ta³¹/the.NOM kʰa/he nomi/dog mir/see.PST.WIT"]
    assert r"read as labels: \wit." in capsys.readouterr().err


def test_affixes_in_cells_of_their_own_join_their_stem_and_alternatives_are_counted(convert, capsys):
    content = r"\ea\gll takal -ek -i\\ bark PST 3SG\\\z \ea\gll nomi / pelo\\ dog {} fish\\\z"
    assert glossed(convert("a.tex", content))[0] == "takaleki/bark-PST-3SG"
    assert "offers alternatives: 1 of" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tex", "\\documentclass{article}\nProse.", "holds no glossed example"),
        ("a.tex", "\\def\\x{\\x}\\gll \\x\\\\ b\\\\", "100 deep|never stops"),
        ("a.tex", "\\gll " + "{" * 1500 + "a" + "}" * 1500 + "\\\\ b\\\\", "100 deep"),
        ("a.flextext", "<document><interlinear-text>" + "<a>" * 1500, "100 deep"),
        ("a.xlsx", "No workbook.", "is no Excel workbook"),
    ],
    ids=range(5),
)
def test_limits_and_files_without_examples(convert, name, content, message):
    with pytest.raises(InputError, match=message):
        convert(name, content)


PASTED = {
    "numbered": """Some prose about dogs stands here.\n
        (1) a. Nomi takal-ek.\n dog bark-PST\n ‘The dog barked.’
        b. *Takal-ek nomi.\n bark-PST dog\n ‘The dog barked.’
        (2) Suru-na pelo\n child-PL fish\n\n mir-ek.\n see-PST\n ‘The children saw\n a fish.’\nThe prose goes on.""",
    "four lines": "Nomi takalek.\nnomi takal-ek\ndog bark-PST\nThe dog barked.\n"
    "Suruna pelo mirek.\nsuru-na pelo mir-ek\nchild-PL fish see-PST\nThe children saw a fish.",
    "tagged": "Nomi  takal-ek.\ndog  bark-PST\nn  v\n'The dog barked.'\n\n"
    "Suru-na  pelo  mir-ek.\nchild-PL  fish  see-PST\nn  n  v\n'The children saw a fish.'",
    "bullets": "- a. Nomi takal-ek.\ndog bark-PST\n‘The dog barked.’\n"
    "• Suru-na pelo mir-ek.\nchild-PL fish see-PST\n‘The children saw a fish.’",
    "notes in the margin": "(1) Nomi takal-ek. (Smith 2001: 13)\ndog bark-PST\n‘The dog barked.’\n"
    "(2) Suru-na pelo mir-ek. [Kira]\nchild-PL fish see-PST\n‘The children saw a fish.’",
    "named lines": "Text: Nomi takal-ek.\nGloss: dog bark-PST\nTranslation: The dog barked.\n\n"
    "Text: Suru-na pelo mir-ek.\nGloss: child-PL fish see-PST\nTranslation: The children saw a fish.",
    "named rows of cells": "1.1\tWord\tNomi\ttakalek.\t\n\tMorphemes\tnomi\ttakal\t-ek\n"
    "\tLex. Gloss\tdog\tbark\tPST\n\tFree The dog barked.\n\n"
    "1.2\tWord\tSuruna\t\tpelo\tmirek.\t\n\tMorphemes\tsuru\t-na\tpelo\tmir\t-ek\n"
    "\tLex. Gloss\tchild\tPL\tfish\tsee\tPST\n\tFree The children saw a fish.",
    "dashes": "Nomi takal–ek.\ndog bark–PST\n“The dog barked.”\n\nSuru–na pelo mir–ek.\nchild–PL fish see–PST\n"
    "“The children saw a fish.”",
}


@pytest.mark.parametrize("layout", PASTED)
def test_pasted_examples(convert, layout):
    sentences = convert("a.txt", PASTED[layout])
    assert (glossed(sentences), meanings(sentences)) == (PRINTED, MEANINGS)


def test_a_colon_in_a_translation_ends_no_name(convert):
    assert meanings(convert("a.txt", "Word\tnomi\nGloss\tdog\nFree He said: dog.\n")) == ["He said: dog."]


def test_prose_stays_prose_and_an_example_in_it_is_pointed_out(convert):
    prose = "The US-led team won.\nThe UN-led team lost.\n\tWe ate, and slept.\nNATO and the EU met.\n" * 5
    with warnings.catch_warnings(action="error"):
        assert len(convert("a.txt", prose)) == 20
    with pytest.warns(fewtrees.InputWarning, match="--input-format aligned"):
        convert("a.txt", f"{prose}Nomi takal-ek.\ndog bark-PST\n")


ROWS = [["Nomi takal-ek.", "dog bark-PST", MEANINGS[0]], ["Suru-na pelo mir-ek.", "child-PL fish see-PST", MEANINGS[1]]]
TABLES = {
    "named": [["Example", "Glossing", "English"], *ROWS],
    "a title, gaps and capitals": [
        ["My examples"],
        [],
        ["SENTENCE", "GLOSS", "TRANSLATION"],
        ROWS[0],
        ["", "", ""],
        ROWS[1],
    ],
    "unknown headings": [["Lause", "Glossi", "Käännös"], *ROWS],
    "no header, in another order": [row[::-1] for row in ROWS],
    "judged": [
        ["Judgment", "Text", "Gloss", "Meaning"],
        ["*", "Takal-ek.", "bark-PST", ""],
        *(["", *row] for row in ROWS),
    ],
    "a word in each cell": [cells for row in ROWS for cells in (row[0].split(), row[1].split(), [row[2]], [])],
    "a word in each row, under its sentence's number": [
        ["Sentence", "Word", "Gloss", "POS", "Translation"],
        ["1", "Nomi", "dog", "n", MEANINGS[0]],
        ["", "takal-ek.", "bark-PST", "v", ""],
        ["2", "Suru-na", "child-PL", "n", MEANINGS[1]],
        ["", "pelo", "fish", "n", ""],
        ["", "mir-ek.", "see-PST", "v", ""],
    ],
    "a name before each line": [
        [name, cell] for row in ROWS for name, cell in zip(["Text", "Gloss", "Translation"], row, strict=True)
    ],
    "vertical bars": [["Morphemes", "Gloss", "Translation"]]
    + [[forms.replace(" ", "|"), glosses.replace(" ", "|"), meaning] for forms, glosses, meaning in ROWS],
    "a word in each row": [
        ["Sentence ID", "Word", "Gloss", "Translation"],
        *(
            [f"s{n}", *pair, row[2]]
            for n, row in enumerate(ROWS)
            for pair in zip(row[0].split(), row[1].split(), strict=True)
        ),
    ],
}


@pytest.mark.parametrize("layout", TABLES)
def test_tables_however_they_are_saved(convert, tmp_path, layout):
    from openpyxl import Workbook

    workbook = Workbook()
    for row in TABLES[layout]:
        workbook.active.append(row)
    workbook.create_sheet("Notes").append(["Ask about the second example"])
    workbook.save(tmp_path / "a.xlsx")
    results = [read(tmp_path / "a.xlsx")]
    for name, separator, end in [("a.csv", ",", "\n"), ("b.CSV", ";", "\r\n"), ("a.txt", "\t", "\r")]:
        results.append(convert(name, end.join(map(separator.join, TABLES[layout]))))
    for sentences in results:
        assert (glossed(sentences), meanings(sentences)) == (PRINTED, MEANINGS)


def test_a_whole_example_in_one_cell(convert):
    cells = ("\n".join(row) for row in ROWS)
    sentences = convert("a.csv", "No,Example\n" + "".join(f'{n},"{cell}"\n' for n, cell in enumerate(cells)))
    assert (glossed(sentences), meanings(sentences)) == (PRINTED, MEANINGS)


def test_an_example_in_one_cell_beside_its_translation(convert):
    rows = (f'"{forms}\n{glosses}",{meaning}\n' for forms, glosses, meaning in ROWS)
    sentences = convert("a.csv", "Example,Translation\n" + "".join(rows))
    assert (glossed(sentences), meanings(sentences)) == (PRINTED, MEANINGS)


def test_cells_that_hold_lists_as_pandas_saves_them(convert):
    rows = (f"{forms.split()}\t{glosses.split()}\t{meaning}\n" for forms, glosses, meaning in ROWS)
    assert glossed(convert("a.tsv", "morphemes\tglosses\ttranslation\n" + "".join(rows))) == PRINTED


def test_elan_pauses_and_stars_that_are_copied_onto_every_tier(convert):
    eaf = Eaf()
    host = eaf.timed(eaf.tier("tx"), "eh nomi", 0, 900)
    words = eaf.parts(eaf.tier("wd", "tx", MANY), host, ["<p:>", "eh", "nomi"])
    for word, form, gloss in zip(words, ["<p:>", "****", "nomi"], ["<p:>", "****", "dog"], strict=True):
        [morph] = eaf.parts(eaf.tier("mb", "wd", MANY), word, [form])
        eaf.parts(eaf.tier("gl", "mb", ONE), morph, [gloss])
    [sentence] = convert("a.eaf", str(eaf))
    assert glossed([sentence]) == ["eh nomi/dog"]
    assert not misc_value(sentence.words[0].misc, "MSeg")


def test_na_is_an_empty_cell_among_sentences_and_a_gloss_among_words(convert):
    sentences = convert(
        "a.csv", "Text,Morphemes,Gloss,Translation\nPelo hamek,NA,NA,NA\nNomi takalek," + ",".join(ROWS[0])
    )
    assert (glossed(sentences)[0], meanings(sentences)) == ("Pelo hamek", [None, MEANINGS[0]])
    assert glossed(convert("a.csv", "ID,Word,Gloss\n1,nomi,dog\n1,na,NA\n1,pelo,fish\n")) == [
        "nomi/dog na/NA pelo/fish"
    ]


def test_a_pause_sign_after_a_mark_is_no_part_of_the_word(convert):
    assert glossed(convert("a.sfm", "\\ref 1\n\\tx no# takalek,#\n\\ge dog barked\n")) == ["no#/dog takalek/barked , #"]


def test_elan_glosses_that_refer_to_another_tier_than_their_declared_parent(convert):
    eaf = Eaf()
    host = eaf.timed(eaf.tier("tx"), "nomi takalek", 0, 900)
    [line] = eaf.parts(eaf.tier("mb", "tx", ONE), host, ["nomi takal-ek"])
    eaf.parts(eaf.tier("ge", "tx", ONE), line, ["dog bark-PST"])
    assert glossed(convert("a.eaf", str(eaf))) == TWO[:1]


def test_map_overrides_any_choice(convert):
    table = "Lause,Glossi,Käännös\n" + "\n".join(map(",".join, ROWS))
    assert glossed(convert("a.csv", table, roles={"text": "C", "gloss": ""})) == [
        "The dog barked .",
        "The children saw a fish .",
    ]
    assert glossed(read("aligned-lines.txt", roles={"text": "2", "gloss": "1"}))[0] == "dog/Nomi bark-PST/takal-ek."
    assert glossed(read("elan-second-spelling.eaf", roles={"text": "Kira-qaa-po"}))[0] == "Nümi taxcalẽque"
    assert glossed(read("elan-word-glosses.eaf", roles={"gloss": "POS"}))[0] == "nomi/N takalek/V"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        # One of two words has no gloss, and nothing says which. The words around them keep theirs.
        ("mb nomi-n pelo suru mir-ek\nge dog-PL fish see-PST", "nomin/dog-PL pelo suru mirek/see-PST"),
        # A long gloss has pushed the rest one column to the right, and the counts still agree.
        ("tx no  ta  ke  li  mu\nge NEG.PST dog see it  too", "no/NEG.PST ta/dog ke/see li/it mu/too"),
        ("t  nomi  pelo mirek\nge dog        saw", "nomi/dog pelo mirek/saw"),
        ("tx nomi\tpelo\tmirek\nge old dog\t\tsaw it", "nomi/old dog pelo mirek/saw it"),
        ("tx Juan pelo mirek\nge Juan saw", "Juan/Juan pelo mirek"),
    ],
)
def test_only_the_word_in_doubt_loses_its_gloss(convert, lines, expected):
    assert glossed(convert("a.sfm", "\\ref 1\n\\" + lines.replace("\n", "\n\\"))) == [expected]


def test_elan_tiers_that_only_share_their_times():
    from fewtrees.reading.reader import Reader

    eaf = Eaf()
    for number, row in enumerate(ROWS):
        for name, value in zip("cba", row[::-1], strict=True):
            eaf.timed(eaf.tier(name), value, 2000 * number, 2000 * number + 1500)
    eaf.timed(eaf.tier("a"), "1987.", 5000, 7000)
    sentences = list(Reader().text(str(eaf), "elan"))
    assert (glossed(sentences), meanings(sentences)) == ([*PRINTED, "1987 ."], [*MEANINGS, None])


def test_elan_speakers_with_one_unnamed_translation_and_notes(convert):
    eaf = Eaf()
    for number, (speaker, (text, _, meaning)) in enumerate(zip(["Ana", "Bo"], ROWS, strict=True)):
        eaf.timed(eaf.tier("x"), "he points to the door", 2000 * number + 300, 2000 * number + 500)
        eaf.timed(eaf.tier("y"), meaning, 2000 * number, 2000 * number + 1500)
        eaf.timed(eaf.tier(speaker), text, 2000 * number, 2000 * number + 1500)
    sentences = convert("a.eaf", str(eaf))
    assert ([sentence.comment("speaker_id") for sentence in sentences], meanings(sentences)) == (
        ["Ana", "Bo"],
        MEANINGS,
    )


@pytest.mark.parametrize(("top", "child", "order"), [("Swahili", "English", 1), ("Translation", "x", -1)])
def test_elan_speech_under_a_misleading_name(convert, top, child, order):
    eaf = Eaf()
    for number, row in enumerate(ROWS):
        upper, lower = row[::2][::order]
        host = eaf.timed(eaf.tier(top), upper, 2000 * number, 2000 * number + 1500)
        eaf.parts(eaf.tier(child, top, ONE), host, [lower])
    assert [sentence.text for sentence in convert("a.eaf", str(eaf))] == [row[0] for row in ROWS]


def test_elan_words_and_morphemes_side_by_side(convert):
    eaf = Eaf()
    host = eaf.timed(eaf.tier("tx"), "nomi takalek", 0, 900)
    eaf.parts(eaf.tier("words", "tx", MANY), host, ["nomi", "takalek"])
    morphs = eaf.parts(eaf.tier("morphs", "tx", MANY), host, ["nomi", "takal", "-ek"])
    for morph, gloss in zip(morphs, ["dog", "bark", "PST"], strict=True):
        eaf.parts(eaf.tier("x", "morphs", ONE), morph, [gloss])
    assert glossed(convert("a.eaf", str(eaf))) == TWO[:1]


@pytest.mark.parametrize("name", ["a.tex", "b.tex", "a.txt", "a.tsv"])
def test_a_damaged_example_gives_valid_sentences_or_one_message(tmp_path, name, rounds=30):
    table = (SAVED / "examples-table.tsv").read_text()
    text = {"a.tex": LATEX["gb4e"], "b.tex": LATEX["expex"], "a.txt": PASTED["numbered"], "a.tsv": table}[name]
    rng = random.Random(0)
    sentences = []
    for _ in range(rounds):
        try:
            with warnings.catch_warnings(action="ignore"):
                sentences += read(written(tmp_path / name, damaged(text, rng)), progress=False)
        except InputError as error:
            assert name in str(error)
    assert len(sentences) > rounds / 2
    for number, sentence in enumerate(sentences):
        sentence.set_comment("sent_id", f"{number}-{sentence.sent_id}")
        for word in sentence.words:
            word.upos, word.head, word.deprel = word.upos or "X", word.id - 1, "dep" if word.id > 1 else "root"
    assert_valid(sentences, tmp_path)
