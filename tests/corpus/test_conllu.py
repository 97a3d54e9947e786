"""Reading and writing treebanks."""

import gzip
import lzma
import random
import re
from itertools import repeat

import pytest
from helpers import SAMPLE_TEXT, as_text, assert_valid, conllu, real_data, sample, written

import fewtrees
from fewtrees import InputError, InputWarning
from fewtrees.corpus.formats.conllu import split_blocks
from fewtrees.corpus.formats.conllu_plus import STANDARD
from fewtrees.corpus.identifiers import identified

CLEAN = "".join(SAMPLE_TEXT.splitlines(keepends=True)[:400]).rpartition("\n\n")[0] + "\n\n"

# The validator's files that we must refuse. The others break rules that do us no harm.
BROKEN = re.compile(
    "columns-format$|duplicate-id|empty-field|empty-sentence|id-starting|id-with-extra|invalid-(line|range|word|head)"
    "|misindexed|misordered-multiword|misplaced-(comment|empty-node$|range|word)|nan-id|nonsequential-id"
    "|out-of-bounds|overlapping|reversed|tanl-broken|word-id-sequence|extra-field|multiple-roots|self-cycle-head"
    "|cyclic-deps"
)


def as_spreadsheet(text):
    def cell(value):
        return '"' + value.replace('"', '""') + '"' if {'"', ","} & set(value) else value

    rows = [[cell(value) for value in line.split("\t")] for line in text.splitlines()]
    return "".join("\t".join(row + [""] * (10 - len(row))) + "\r\n" for row in rows)


@pytest.mark.parametrize(
    "path", real_data("ud-*/*/*.conllu") + real_data("conll17/*/*.conllu") + real_data("format-tests/valid/*")
)
def test_real_files_come_back_byte_for_byte(path, tmp_path):
    fewtrees.write(fewtrees.read(path), tmp_path / "copy.conllu")
    assert (tmp_path / "copy.conllu").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("path", real_data("format-tests/invalid-*/*"))
def test_the_validators_bad_files_are_read_or_refused_by_line(path):
    if BROKEN.match(path.stem):
        with pytest.raises(InputError, match=rf"{path.name}, line \d+: "):
            list(fewtrees.read(path))
    else:
        assert list(fewtrees.read(path))


def test_the_bundled_sample_is_valid_and_says_who_labelled_it(tmp_path):
    assert_valid(sample(), tmp_path)
    assert as_text(sample()) == SAMPLE_TEXT
    assert sample()[0].comment("annotation").startswith("model-labelled")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bom", b"\xef\xbb\xbf" + CLEAN.encode()),
        ("crlf", CLEAN.replace("\n", "\r\n")),
        ("cr", CLEAN.replace("\n", "\r")),
        ("crcrlf", CLEAN.replace("\n", "\r\r\n")),
        ("header row", "\t".join(STANDARD) + "\n" + CLEAN),
        ("other header row", "Id\tWord\tLemma\tPOS\tXPOS\tFeatures\tHead\tRelation\tDeps\tMisc\n\n" + CLEAN),
        ("utf16", CLEAN.encode("utf-16")),
        ("utf16be", ("\ufeff" + CLEAN).encode("utf-16-be")),
        ("utf32", CLEAN.encode("utf-32")),
        ("a.gz", gzip.compress(CLEAN.encode())),
        ("a.xz", lzma.compress(CLEAN.encode())),
        ("trailing tabs", CLEAN.replace("\n", "\t\t\n")),
        ("empty cells", re.sub(r"(?<=\t)_(?=[\t\n])", "", CLEAN)),
        ("blank lines", "\n\n" + CLEAN.replace("\n\n", "\n \n\n\n")),
        ("no last line end", CLEAN.rstrip()),
        ("spreadsheet", as_spreadsheet(CLEAN)),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_other_ways_to_save_a_file_read_as_the_clean_one(name, content, tmp_path):
    assert as_text(fewtrees.read(written(tmp_path / name, content))) == CLEAN


def test_a_spreadsheets_quotes_are_undone_and_a_words_own_are_kept(tmp_path):
    assert as_text(fewtrees.read(written(tmp_path / "sheet", as_spreadsheet(SAMPLE_TEXT)))) == SAMPLE_TEXT
    own = '# text = "a,b"\n1\t"a,b"\t"a,b"\tX\t_\t_\t0\troot\t_\t_\n\n'
    assert as_text(fewtrees.read(written(tmp_path / "own", own))) == own


def test_only_tabs_and_line_ends_separate(tmp_path):
    text = "1\tNew York\u2028\x0c\x85x\tNew York\tPROPN\t_\t_\t0\troot\t_\tGloss=a b\n\n"
    assert as_text(fewtrees.read(written(tmp_path / "a", text))) == text


def test_an_underscore_is_unknown_except_in_the_features_of_a_tagged_word(tmp_path):
    [sentence] = fewtrees.read(written(tmp_path / "a", conllu("a/NOUN/_/_ b/_/_/_")))
    assert [(w.lemma, w.upos, w.feats, w.head) for w in sentence.words] == [(None, "NOUN", "", None), (None,) * 4]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (conllu("a/X/0/root b/X/3/dep c/X/2/dep"), r"line 3: sentence s1: .*cycle \(2 -> 3 -> 2\)"),
        (conllu("a/X/1/dep"), "line 2: .*cycle"),
        (conllu("a/X/0/root b/X/7/dep"), "line 3: .*head 7"),
        (conllu("a/X/0/root b/X/0/root"), "line 3: .*both roots"),
        (conllu("a/X/x/root"), "line 2: .*HEAD is 'x'"),
        (conllu("a/X/0/root").replace("\t", " "), "line 2: .*separated by spaces"),
        ("1\ta\t_\n", "line 1: .*3 tab-separated columns"),
        (conllu("a/X/0/root").replace("\t", ";"), "line 2: .*separated by semicolons"),
        (conllu("a/X/0/root").replace("_\n", "_\tnote\n"), "line 2: .*11 tab-separated .*global.columns"),
        ("# text = a\n" + "\t".join(STANDARD) + "\n", "line 2: this row names the columns"),
        ("# global.columns = ID LEMMA\n1\ta\n", "line 1: the columns must include FORM"),
        ("# global.columns = ID FORM A\n1\ta\n", "line 2: .*2 tab-separated columns where the file names 3"),
        (b"# ok\r# caf\xe9\r", "line 2: byte 0xE9"),
        (b"# ok\n# caf\xe9\n", "line 2: byte 0xE9, the . in '# caf.', .*--encoding"),
        (conllu("a/X/0/root").encode("utf-16-le"), "0x00.*--encoding"),
    ],
)
def test_faults_are_named_with_their_line(content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        list(fewtrees.read(written(tmp_path / "bad.conllu", content)))


def test_a_bad_byte_is_located_beyond_the_first_chunk(tmp_path):
    good = SAMPLE_TEXT.encode()
    with pytest.raises(InputError, match=f"line {good.count(10) + 1}: byte 0xFF,"):
        list(fewtrees.read(written(tmp_path / "a", good + b"\xff")))


def test_a_cut_archive_and_a_missing_file_are_refused(tmp_path):
    with pytest.raises(InputError, match="cannot be unpacked"):
        list(fewtrees.read(written(tmp_path / "a.gz", gzip.compress(CLEAN.encode())[:200])))
    with pytest.raises(InputError, match="No such file"):
        list(fewtrees.read(tmp_path / "missing"))


def test_mangled_files_are_read_or_refused_and_never_crash(tmp_path):
    chance, outcomes = random.Random(0), set()
    start = SAMPLE_TEXT.rfind("\n\n", 0, SAMPLE_TEXT.index("n't\t")) + 2
    for number in range(500):
        text = list(SAMPLE_TEXT[start:].partition("\n\n")[0])
        for _ in range(chance.randint(1, 3)):
            text[chance.randrange(len(text))] = chance.choice(["", "\t", "\n", "#", "-", ".", "9", "0", " ", "_", '"'])
        try:
            once = as_text(fewtrees.read(written(tmp_path / f"a{number}", "".join(text))))
        except InputError:
            outcomes.add("refused")
        else:
            outcomes.add("read")
            assert as_text(fewtrees.read(written(tmp_path / f"b{number}", once))) == once
    assert outcomes == {"read", "refused"}


PLUS = """# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL MY:GLOSS DEPS MISC MY:NOTE
1-2\tIt's\t_\t_\t_\t_\t_\t_\t_\t_\t_\tshort
1\tIt\tit\tPRON\t_\t_\t2\tnsubj\t3SG|N\\p\t_\tSpaceAfter=No\t*
2\t's\tbe\tVERB\t_\t_\t0\troot\t_\t_\t_\t_

1\tNo\tno\tINTJ\t_\t_\t0\troot\tNEG\t_\t_\ta = b

"""


def test_conllu_plus_is_read_by_its_columns_and_keeps_its_own(tmp_path):
    first, second = fewtrees.read(written(tmp_path / "a.conllup", PLUS))
    assert [(w.lemma, w.head, w.deps) for w in first.words] == [("it", 2, None), ("be", 0, None)]
    fewtrees.write([first, second], tmp_path / "copy")
    assert (tmp_path / "copy").read_text() == PLUS
    # Below a plain sentence, there are only ten columns to write.
    fewtrees.write([sample()[0], first, second], tmp_path / "mixed")
    assert list(fewtrees.read(tmp_path / "mixed"))[2].words[0].misc == ["MY:GLOSS=NEG", "MY:NOTE=a = b"]


def test_columns_that_a_file_lacks_are_added_when_it_is_written(tmp_path):
    few = written(tmp_path / "a", "# global.columns = FORM MY:GLOSS UPOS\n#\thash\tSYM\nox\tbull\tNOUN\n")
    fewtrees.write(fewtrees.read(few), tmp_path / "b")
    assert (tmp_path / "b").read_text().splitlines() == [
        f"# global.columns = {' '.join(STANDARD)} MY:GLOSS",
        "1\t#\t_\tSYM\t_\t_\t_\t_\t_\t_\thash",
        "2\tox\t_\tNOUN\t_\t_\t_\t_\t_\t_\tbull",
        "",
    ]


def test_a_header_row_may_move_columns_and_add_some(tmp_path):
    [sentence] = fewtrees.read(written(tmp_path / "a", "ID\tGloss\tForm\tUPOS\n1\tbull\tox\tNOUN\n"))
    assert sentence.words == [fewtrees.Word(1, "ox", upos="NOUN", feats="", misc=["Gloss=bull"])]


def test_a_column_of_ones_own_in_a_standard_columns_place_stays_ones_own(tmp_path):
    names = [name.replace("XPOS", "Gloss") for name in STANDARD]
    for header in ("\t".join(names), f"# global.columns = {' '.join(names)}"):
        [sentence] = fewtrees.read(written(tmp_path / "a", f"{header}\n1\tox\t_\t_\tbull\t_\t0\t_\t_\t_\n"))
        assert sentence.words == [fewtrees.Word(1, "ox", head=0, misc=["Gloss=bull"])]


def test_an_endless_sentence_is_refused():
    with pytest.raises(InputError, match=r"line 1: .*5,000,000 characters.*blank line"):
        next(split_blocks(repeat("word " * 100), None))


def test_a_message_is_short_and_holds_no_control_characters_of_a_files_name(tmp_path):
    with pytest.raises(InputError) as error:
        list(fewtrees.read(written(tmp_path / "a", f"# sent_id = {'x' * 500_000}\n1\ta\n")))
    assert len(str(error.value)) < 1100 and re.search("line 2: .* Give it 10", str(error.value))
    assert str(InputError("is odd.", "a\x1b[2J\nb")) == r"a\x1b[2J\nb: is odd."


def test_a_repeated_id_is_reported_and_takes_no_other_sentences(tmp_path):
    text = "".join(conllu("a/X/0/root").replace("s1", name) for name in ["s1", "s1", "s1-2", *["x"] * 7])
    with pytest.warns(InputWarning) as said:
        names = [sentence.sent_id for sentence in identified(fewtrees.read(written(tmp_path / "a", text)))]
    assert names[:5] == ["s1", "s1-repeat2", "s1-2", "x", "x-repeat2"] and len({*names}) == 10
    assert "line 4: sentence s1: an earlier" in str(said[0].message)
    assert len(said) == 6 and "in all, 7 sentences" in str(said[-1].message)


@pytest.mark.parametrize("prefix", ["a b", "tale/"])
def test_a_prefix_that_the_validator_would_reject_is_refused(prefix):
    with pytest.raises(InputError, match="white space or a slash"):
        next(identified(sample(), prefix))
