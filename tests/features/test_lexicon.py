"""Lexicons and word vectors, however they were saved."""

import csv
import io

import pytest
from helpers import written

from fewtrees import InputError, InputWarning
from fewtrees.corpus.formats.spreadsheet import format_row
from fewtrees.features.lexicon import read_lexicon
from fewtrees.features.vectors import read_vectors

SAW = {"saw": [("see", "VERB", "")]}
WORD_LIST = [
    ["form", "lemma", "upos", "feats", "count", "example"],
    ["-ak", "=ak", "PART", "Case=Acc,Dat", "3", 'He said, "go; now"\nand left.'],
    ['"', '"', "PUNCT", "", "2", "+1"],
    ["'-a", "'a", "X", "A;B", "1", "@"],
]


@pytest.mark.parametrize(
    "text",
    [
        "saw\tsee\tVERB\n",
        "My dictionary\t\t\n\nsaw\tsee\tVERB\t_\t\n",
        "My dictionary\t\t\nExported\t2024-01-01\nlemma\tform\ttag\nsee\tsaw\tVERB\n",
        "\ufeffform\tlemma\ttag\tgloss\nsaw\tsee\tVERB\tlook\n",
        "Lemma\tWordform\tPOS\nsee\tsaw\tVERB\n",
        "#lemma\tform\tupos\nsee\tsaw\tVERB\n",
        "# a note, with a comma\n# Lemmas,Forms,Part of speech\nsee,saw,VERB\n",
        "\ufeffGloss\tHeadword\tWord\tXPOS\tUPOS\r\n# note\r\n\t\t\r\nlook\tsee\tSaw\tVBD\tVERB\r\n",
        "form\tlemma\ttag\rsaw\tsee\tVERB\rform\tlemma\ttag\r",
        'sep=;\n;"Word form";"Lemma (citation form)";"POS"\n;"saw";"see";"VERB"\n',
    ],
)
def test_a_lexicons_columns_are_found(text, tmp_path):
    assert read_lexicon(written(tmp_path / "a.tsv", text)) == SAW


@pytest.mark.parametrize("first", ["word\tword\tNOUN", "forms\tform\tNOUN", "'s\t's\tPOS", "#\t#\tSYM"])
def test_an_entry_is_not_taken_for_a_header_or_a_comment(first, tmp_path):
    form, lemma, tag = first.split("\t")
    assert read_lexicon(written(tmp_path / "a", f"{first}\nsaw\tsee\tVERB\n")) == {form: [(lemma, tag, "")]} | SAW


def test_it_is_said_which_column_was_read_as_what(tmp_path):
    said = []
    read_lexicon(path := written(tmp_path / "a", "Title\nLemma\tGloss\tWord\nsee\tlook\tsaw\n"), None, said.append)
    read_lexicon(written(path, "saw\tsee\n"), None, said.append)
    assert said == [
        f"Read {path} from line 3: 'Lemma' as lemma (see), 'Word' as form (saw). Not used: 'Gloss'.",
        f"Read {path} from line 1: column 1 as form (saw), column 2 as lemma (see).",
    ]


@pytest.mark.parametrize("delimiter", "\t,;")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_word_list_comes_back_from_a_spreadsheet(delimiter, quoting, tmp_path):
    opened = list(csv.reader(map(format_row, WORD_LIST), delimiter="\t"))
    assert not any(cell.startswith(tuple("=+-@")) for row in opened for cell in row)
    opened[1][-1] = WORD_LIST[1][-1]
    csv.writer(saved := io.StringIO(), delimiter=delimiter, quoting=quoting).writerows(opened)
    expected = {form: [(lemma, tag, feats)] for form, lemma, tag, feats, *_ in WORD_LIST[1:]}
    assert read_lexicon(written(tmp_path / "a.csv", saved.getvalue())) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ox\tox\nwent,go,VERB\n", "line 2: this line has 1 column"),
        ("went go VERB\n", "line 1: this line has 1 column"),
        ("ox\tox\t_\t_\tbeast\n", "line 1: this line has 5 columns"),
        ("ox\tox\n\tgo\n", "line 2: this line has no form"),
        ('went\t"go out\n', "line 1: .*never closed"),
        ("form\tlemma\n", "holds no entries"),
        ("form\tlemma\n#NAME?\tak\n", "line 2: .*formula"),
        ("Lemma\tSpelling\tPOS\nsee\tsaw\tVERB\n", "line 1: none of the columns .* is named form"),
        ("Lemma\tForme\nsee\tsaw\n", "line 1: .*only one of its names"),
        ("form\tlemma\tlemma\nsaw\tsee\tsaw\n", "line 1: 2 columns could hold the lemma"),
        ("see\tsaw\tV;PST\n", "UniMorph"),
        ("saw\tVERB\tsee\nox\tNOUN\tox\nan\tDET\ta\n", "second column holds tags"),
        ("see\tsaw\nsee\tseen\nsee\tsees\ngo\twent\ngo\tgone\n", "repeats its words as lemmas do"),
    ],
)
def test_a_broken_or_ambiguous_lexicon_is_refused(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_lexicon(written(tmp_path / "a.tsv", text))


def test_a_lift_dictionary_is_a_lexicon_and_a_workbook_is_not(tmp_path):
    entry = '<lexical-unit><form lang="x"><text>Ox</text></form></lexical-unit>'
    lift = f'<lift><entry>{entry}<sense><grammatical-info value="Noun"/></sense></entry></lift>'
    assert read_lexicon(written(tmp_path / "a.lift", lift)) == {"ox": [("Ox", "NOUN", "")]}
    with pytest.raises(InputError, match="save it as CSV"):
        read_lexicon(written(tmp_path / "a.xlsx", b"PK\3\4\0"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("header", ["", "3 2\n", "\n3\t2\t\n"])
def test_a_vectors_word_may_hold_spaces_even_in_the_first_line(header, tmp_path):
    path = written(tmp_path / "a.vec", f"{header}café noir 1 -1 \nApollo 11 -1 1\r7 1e0 -1.0\n".encode("cp1252"))
    words, table = read_vectors(path, (), "cp1252")
    assert (words, table.tolist()) == (["café noir", "apollo 11", "7"], [[1, -1], [-1, 1], [1, -1]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2 3\nthe 0.1 0.2\nox 0.3 0.5 0.6\n", "line 2: .*a word and 3 finite numbers"),
        ("the 0.1 0.2\nox 0.3 0.5 0.6\n", "line 2: .*more than the 2 numbers"),
        ("the 0,1 0,2\n", "line 1: .*points, not commas"),
        ("the 0.1 0.2\nox 0.1 nan\n", "line 2: .*finite"),
        ("", "holds no vectors"),
    ],
)
def test_broken_vectors_are_refused(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_vectors(written(tmp_path / "a.vec", text), ())


def test_vectors_that_were_cut_short_are_reported(tmp_path):
    with pytest.warns(InputWarning, match="promises 2,000 vectors, but it holds 1"):
        read_vectors(written(tmp_path / "a.vec", "2000 2\nthe 0.1 0.2\n"), ())
