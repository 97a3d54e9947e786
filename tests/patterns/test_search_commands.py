"""`fewtrees search` and `fewtrees rewrite`, and what they write."""

import csv
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import blocks, written
from trees_to_search import DRAFT, TEXT, rows

OBJECTS = "pattern { V -[obj]-> O }"
TO_IOBJ = "pattern { e: V -[obj]-> N } commands { e.label = iobj }"
ODD = rows("""
    # sent_id = a_b#1
    # text_en = 'He said "x // y_z"'
    1 =1+1<b> _ X _ _ 0 root _ Gloss=50%~&~#\\{x}^--<PL>
    2 @ _ X _ _ 1 obj _ Gloss=+
    3 // _ X _ _ 1 obj _ _
""")


@pytest.fixture(autouse=True)
def bank(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return written(Path("bank.conllu"), TEXT + DRAFT)


@pytest.mark.parametrize(("token", "quoted"), [("dele", "de[le] pain"), ("du", "du (de [le]) pain")])
def test_a_hit_in_a_multiword_token_is_quoted_as_it_was_written(cli, bank, token, quoted):
    words = "1 de _ ADP _ _ 3 case _ _", "2 le _ DET _ _ 3 det _ _", "3 pain _ NOUN _ _ 0 root _ _"
    written(bank, rows("\n".join([f"1-2 {token} _ _ _ _ _ _ _ _", *words])))
    assert quoted in cli("search", bank, "rel:det").out


def test_hits_are_listed_and_drafts_are_only_mentioned(cli, bank):
    result = cli("search", bank, OBJECTS)
    assert result.out == "s1  Her dogs [V chased] [O cats] today.\n"
    assert "1 hit in 1 of 2 confirmed trees" in result.err and "Not searched: 1 draft" in result.err
    assert cli("search", bank, "tag:ADP").out == "s2  Bá[mà] ma:ta sóla\n"


def test_drafts_get_a_table_of_their_own(cli, bank):
    result = cli("search", bank, "pattern { e: V -[obj|nsubj]-> N }", "--by", "e.label", "--by", "V#N", "--drafts")
    assert result.out.splitlines() == [
        "e.label \\ V#N  N << V  V << N  Total",
        "nsubj               2       0      2",
        "obj                 0       1      1",
        "Total               2       1      3",
        "",
        "In drafts, which may be wrong:",
        "e.label \\ V#N  N << V  Total",
        "obj                 1      1",
        "nsubj               1      1",
        "Total               2      2",
    ]


def test_json(cli, bank):
    record = json.loads(cli("search", bank, OBJECTS, "--by", "O.Case", "--json", "--drafts").out)
    assert record["matches"] == [{"sent_id": "s1", "file": "bank.conllu", "line": 1, "nodes": {"V": 3, "O": 4}}]
    assert record["counts"] == [{"values": {"O.Case": "Acc"}, "count": 1}]
    assert record["drafts"]["counts"] == [{"values": {"O.Case": None}, "count": 1}]
    assert "drafts" not in json.loads(cli("search", bank, OBJECTS, "--json").out)


@pytest.mark.parametrize(("name", "separator"), [("out.tsv", "\t"), ("out.csv", ",")])
def test_tables_of_hits_and_of_counts(cli, bank, name, separator):
    def table(*options):
        assert cli("search", bank, written(Path("odd.conllu"), ODD), OBJECTS, "-o", name, *options).status == 0
        return list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines(), delimiter=separator))

    hits = [(row["status"], row["V.form"], row["O.id"], row["V#O"]) for row in table("--by=V#O", "--list", "--drafts")]
    assert hits[:2] == [("confirmed", "chased", "4", "V << O"), ("confirmed", "'=1+1<b>", "2", "V << O")]
    assert hits[3:] == [("draft", "chased", "1", "O << V")]
    assert table("--by", "V#O") == [{"V#O": "V << O", "count": "3"}]


def test_a_sentence_is_written_once_and_unchanged(cli, bank):
    assert cli("search", bank, "tag:NOUN", "-o", "nouns.conllu").status == 0
    assert Path("nouns.conllu").read_text("utf-8") == TEXT


def test_drawings_mark_the_hits_and_keep_text_as_text(cli, bank, browser):
    cli("search", bank, written(Path("odd.conllu"), ODD), OBJECTS, "--by", "V.form", "-o", "hits.html")
    page = browser.new_page()
    page.goto(Path("hits.html").resolve().as_uri())
    marked = page.locator(".form").evaluate_all(
        "forms => forms.filter(form => getComputedStyle(form).fontWeight == 700).map(form => form.textContent)"
    )
    assert marked == ["chased", "cats", "=1+1<b>", "@", "//"] and page.locator("b").count() == 0
    page.close()


def test_a_glossed_example_is_as_the_docs_show_it(cli):
    text = rows("""
        # sent_id = swahili.1
        # text_en = The child read a book.
        1 Mtoto _ NOUN _ _ 2 nsubj _ Gloss=child
        2 alisoma _ VERB _ _ 0 root _ Gloss=read|MGloss=3SG-PST-read|MSeg=a-li-soma
        3 kitabu _ NOUN _ _ 2 obj _ Gloss=book|SpaceAfter=No
        4 . _ PUNCT _ _ 2 punct _ _
    """)
    cli("search", written(Path("swahili.conllu"), text), OBJECTS, "-o", "examples.tex")
    assert Path("examples.tex").read_text("utf-8").endswith(*blocks("search.md", "latex"))


def test_a_multiword_token_and_a_draft_as_examples(cli, bank):
    out = cli("search", bank, "rel:case|obj", "--drafts", "--output-format", "expex").out
    assert "\\gla {Bá=\\textbf{mà}} {ma:ta} {sóla} //\n  \\glb {house=\\textsc{loc}} {woman=\\textsc{top}}" in out
    assert "50\\% of" in out and "{this day}" in out and "(d1, draft)" in out


@pytest.mark.skipif(not shutil.which("xelatex"), reason="xelatex is not on PATH")
@pytest.mark.parametrize("package", ["gb4e", "expex"])
def test_examples_compile(cli, bank, package):
    if subprocess.run(["kpsewhich", f"{package}.sty"], capture_output=True).returncode:
        pytest.skip(f"TeX has no {package}")
    odd = written(Path("odd.conllu"), ODD)
    cli("search", bank, odd, "rel:obj|case", "--drafts", "--output-format", package, "-o", "examples.tex")
    paper = (
        f"\\documentclass{{article}}\\usepackage{{{package}}}\\begin{{document}}\\input{{examples}}\\end{{document}}"
    )
    command = ["xelatex", "-no-pdf", "-interaction=nonstopmode", written(Path("paper.tex"), paper)]
    compiled = subprocess.run(command, capture_output=True, text=True)
    assert compiled.returncode == 0 and "multiply" not in compiled.stdout, compiled.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["deprl:obj"], "Did you mean 'deprel'?\n  deprl:obj\n  ^"),
        (["missing.req"], "missing.req: cannot be read"),
        (["bank.conllu"], "is a treebank"),
        ([" "], "the request is empty"),
        ([OBJECTS, "-o", "bank.conllu"], "is the treebank itself"),
        ([OBJECTS, "-o", "hits.xlsx"], "End the name in"),
        ([OBJECTS, "-o", "paper.tex"], "--overwrite"),
    ],
)
def test_a_search_that_is_refused_loses_nothing(cli, bank, arguments, message):
    paper = written(Path("paper.tex"), "My thesis")
    result = cli("search", bank, *arguments)
    assert result.status == 1 and message in result.err
    assert (bank.read_text("utf-8"), paper.read_text()) == (TEXT + DRAFT, "My thesis")


def test_rules_as_notepad_saves_them_and_an_error_in_them(cli, bank):
    rules = written(Path("my.grs"), f"\ufeff% Objects\r\n{TO_IOBJ}\r\n".encode("utf-16-le"))
    dry = cli("rewrite", bank, rules, "--dry-run")
    assert dry.out.splitlines() == [
        "s1  Her dogs [V chased] [N cats] today.",
        "    4 cats: deprel obj -> iobj",
        "d1  [N cats] dogs [V chased]",
        "    1 cats: deprel obj (a guess) -> iobj",
        "Rule 1: 2 hits: 2 changed.",
    ]
    assert "Nothing was written" in dry.err and bank.read_text("utf-8") == TEXT + DRAFT
    streamed = cli("rewrite", bank, rules, "-o", "-")
    assert streamed.err == dry.out and bank.read_text("utf-8") == TEXT + DRAFT
    assert cli("rewrite", bank, rules).out == dry.out and bank.read_text("utf-8") == streamed.out != TEXT + DRAFT
    failed = cli("rewrite", bank, written(rules, f"{TO_IOBJ}\r\n\r\nrule b {{ pattern {{ A [ }} }}"))
    assert failed.status == 1 and "my.grs, line 3:" in failed.err


def test_skipped_matches_and_new_faults_are_told(cli, bank):
    rules = (
        "pattern { e: V -[nsubj]-> N } commands { e.label = obj } pattern { e: V -[case]-> N } commands { del_edge e }"
    )
    result = cli("rewrite", bank, rules)
    assert "Skipped: word 2 would have no head" in result.out and "Rule 2: 1 hit: 1 skipped." in result.out
    assert "too-many-objects in s1." in result.err
