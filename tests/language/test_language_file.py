"""Reading, editing and writing a language file, and what glosses mean by it."""

import pickle

import pytest
from glossed_story import export, stated

import fewtrees
from fewtrees.language.file import parse_language, read_language, with_entry
from fewtrees.language.statements import Language, Usage

FILE = """\
name = "Madeup"
code = "qaa"
[order]   # Verb last
obj = "before"
[tags]
"сущ" = "NOUN"
[features]
NSG = "Number=Plur"   # Two or more
"PST.REM" = "Tense=Pqp"
OBL = ""
[glosses]
iam = { upos = "AUX", deprel = "aux" }
[clitics]
split = ["OBJ"]
"""


def statements(language):
    return {name: value for name, value in language.__getstate__().items() if name not in ("text", "source")}


@pytest.mark.parametrize(
    ("gloss", "upos", "feats"),
    [
        ("dog-PL-ERG", None, "Case=Erg|Number=Plur"),
        ("DEM2.ISG.OBL-ERG", "PRON", "Case=Erg|PronType=Dem"),
        ("go-pst.3sg", None, "Number=Sing|Person=3|Tense=Past"),
        ("in the past", None, ""),
        ("2nd", None, ""),
        ("house-IN.ESS", None, "Case=Ine"),
        ("house-GEN-ABL", None, ""),
        ("head-1SG.POSS-PL", "NOUN", "Number=Plur|Number[psor]=Sing|Person[psor]=1"),
        ("1SG.POSS", None, "Number=Sing|Person=1|Poss=Yes"),
        ("head-1SG", "NOUN", ""),
        ("1SG.ERG", None, "Case=Erg|Number=Sing|Person=1"),
        ("see-1SG.A", "VERB", "Number=Sing|Person=1"),
        ("see-1SG>3PL", "VERB", "Number[obj]=Plur|Number[subj]=Sing|Person[obj]=3|Person[subj]=1"),
        ("3PL.ABS-1SG.ERG-see", "VERB", "Number[abs]=Plur|Number[erg]=Sing|Person[abs]=3|Person[erg]=1"),
        ("1SG-see-3PL", "VERB", ""),
        ("1PL.EX", None, "Clusivity=Ex|Number=Plur|Person=1"),
        ("DEF=arm and hand-PL=LOC", None, "Number=Plur"),
        ("=LOC", None, "Case=Loc"),
        ("go-AOR", None, ""),
    ],
)
def test_labels_give_features_only_where_the_gloss_says_which(gloss, upos, feats):
    assert Language().glossary.features(gloss, upos) == feats


def test_a_stated_label_means_the_same_to_the_features_and_to_the_network():
    glossary = parse_language(FILE.replace("OBL =", 'IMP = "Aspect=Imp"\nERG = ""\nOBL =')).glossary
    assert glossary.features("go-PST.REM-IMP-3NSG") == "Aspect=Imp|Number=Plur|Person=3|Tense=Pqp"
    assert glossary.standardised("go-PST.REM-IMP-3NSG") == "go-PLUP-IPFV-3.PL"
    assert glossary.features("dog.obl-ERG2") == ""
    assert glossary.standardised("dog.obl-ERG2=TOP") == "dog=TOP"
    assert glossary.standardised("iam") == "IAM"


@pytest.mark.parametrize(
    "content",
    [
        FILE.replace("\n", "\r\n").encode("utf-8-sig"),
        FILE.encode("utf-16"),
        FILE.replace('= "', "= “").replace('"\n', "”\n"),
        FILE.replace('"сущ"', "сущ").replace('"PST.REM"', "PST.REM"),
        FILE.replace("before", "Before").replace("AUX", "aux").replace("Number=", "Number = "),
    ],
)
def test_a_file_as_people_type_and_save_it_says_the_same(tmp_path, content):
    assert statements(read_language(stated(tmp_path, content))) == statements(parse_language(FILE))


@pytest.mark.parametrize(
    ("old", "new", "line", "said"),
    [
        ('"before"', "before", 4, "with the quotation marks"),
        ('"before"', '"left"', 4, '"before" or "after"'),
        ("obj =", "object =", 4, "Did you mean 'obj'"),
        ("[tags]", "[tag]", 5, "Did you mean 'tags'"),
        ('"NOUN"', '"NOM"', 6, "not one of UD's tags"),
        ("Number=Plur", "plural", 8, "Number=Plur"),
        ('OBL = ""', 'NSG = ""', 10, "twice"),
        ("deprel", "relation", 12, "upos or deprel"),
        ('{ upos = "AUX", deprel = "aux" }', '"AUX"', 12, "in braces"),
        ('["OBJ"]', '"all"', 14, "split = true"),
        ('"qaa"', '"Madeup"', 2, "ISO 639"),
        ('name = "Madeup"', "format = 2", 1, "Upgrade"),
    ],
)
def test_a_mistake_gets_its_line_and_a_remedy(old, new, line, said):
    with pytest.raises(fewtrees.InputError) as error:
        parse_language(FILE.replace(old, new), "l.toml")
    assert str(error.value).startswith(f"l.toml, line {line}: ") and said in str(error.value)


def test_changing_an_entry_keeps_the_comments():
    language = with_entry(parse_language(FILE), "features", "NSG", "Number=Dual")
    assert language.text == FILE.replace("Number=Plur", "Number=Dual")
    language = with_entry(with_entry(language, "glosses", "=OBJ", {"deprel": "obj", "upos": ""}), "order", "obj", None)
    assert language.glosses["=OBJ"] == Usage(deprel="obj") and not language.order and "# Verb last" in language.text
    language = with_entry(with_entry(Language(), "tags", "n", "NOUN"), None, "code", "qaa")
    assert (language.code, language.tags) == ("qaa", {"n": "NOUN"})
    language.glossary.features("PL")
    assert statements(pickle.loads(pickle.dumps(language))) == statements(language)


def test_an_entry_that_matches_nothing_is_named(tmp_path, cli):
    text = '[tags]\nideo = "ADV"\n[features]\nNSGG = "Number=Plur"\nOBL = ""\n[clitics]\nsplit = [\n"OBJ", "ERG"]\n'
    result = cli("convert", export(tmp_path), "--language", stated(tmp_path, text))
    warned = [line.partition(", line ")[2] for line in result[2].splitlines() if line.startswith("Warning")]
    assert warned == [
        "2: 'ideo' in [tags] matches nothing in this text.",
        "4: 'NSGG' in [features] matches nothing in this text. Did you mean 'NSG'?",
        "7: 'ERG' in [clitics] matches nothing in this text.",
    ]
    assert "comp SCONJ (1)" in result[2]


def test_the_written_file_shows_each_guess_changes_nothing_and_keeps_corrections(tmp_path, cli):
    source, path = export(tmp_path), tmp_path / "language.toml"
    assert cli("language", source, "-o", path)[0] == 0
    lines = [" ".join(line.split()) for line in path.read_text("utf-8").splitlines()]
    assert """comp = "SCONJ" # 1: razi 'agree'""" in lines
    assert any(line.startswith('ERG = "Case=Erg" # 3: ') for line in lines)
    assert fewtrees.convert(source, language=path) == fewtrees.convert(source)

    corrected = path.read_text("utf-8").replace('comp = "SCONJ"', '# Not a conjunction\ncomp = "ADJ"')
    path.write_text(corrected, "utf-8")
    found = fewtrees.describe_language(export(tmp_path, ("drink-IMP", "drink-FUT")), output=path)
    added = [line for line in path.read_text("utf-8").splitlines() if line not in corrected.splitlines()]
    assert len(added) == 1 and added[0].startswith('FUT = "Tense=Fut"')
    assert [(item.value, item.is_stated) for item in found.tags if item.key == "comp"] == [("ADJ", True)]
    assert [(item.key, item.words) for item in found.clitics] == [("OBJ", 2), ("FOC", 1)]
