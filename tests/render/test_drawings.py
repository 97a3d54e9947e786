"""Trees for a paper and for a printer, the page of `serve`, and the page of `evaluate`."""

import random
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from helpers import GRAPH, SAMPLE, STORED, conllu, written
from playwright.sync_api import expect
from reviewing import serving, wait_for

import fewtrees
from fewtrees.model.model import load
from fewtrees.render.latex import format_latex
from fewtrees.render.pages import format_html
from fewtrees.render.svg import draw_lines, format_svg
from fewtrees.serve.admission import Limits
from fewtrees.serve.service import service_app

ODD = """\
# text_en = 100% <sure>
1-2\tR&D$\t_\t_\t_\t_\t_\t_\t_\t_
1\tR&D\t_\tNOUN\t_\t_\t0\troot\t_\tGloss=a_b
2\t$\t_\tSYM\t_\t_\t1\tdep\t_\t_
"""

# Letters that LaTeX's own font lacks, and signs that TeX would take for commands or join.
LETTERS = ["ŋɔʔɛɲ", "дом", "[a]", "a&b", "#$%_{}", "~^\\", "<x>|", "a--b", "?`", '"q"', "*x", "last"]
HEBREW = ["אחת", "שתיים", "שלוש"]


def sentence_of(forms, gloss=None):
    """Each word depends on the one before it."""
    words = [fewtrees.Word(n, form, upos="X", head=n - 1, deprel="nmod:poss") for n, form in enumerate(forms, 1)]
    for word in words:
        word.misc = [f"Gloss={gloss}"] if gloss else []
    return fewtrees.Sentence(words)


def typeset(sentences, folder, engine):
    """The left and right edge of each word on the pages, in a document that loads only the package that we name."""
    written(folder / "trees.tex", "".join(format_latex(sentences)))
    document = r"\documentclass{article}\usepackage{tikz-dependency}\begin{document}\input{trees}\end{document}"
    written(folder / "paper.tex", document)
    run = subprocess.run([engine, "-halt-on-error", "paper.tex"], cwd=folder, capture_output=True, input=b"")
    log = (folder / "paper.log").read_text("utf-8", "replace")
    assert run.returncode == 0 and "Missing character" not in log and "Overfull" not in log, log[-2000:]
    boxes = subprocess.check_output(["pdftotext", "-bbox", folder / "paper.pdf", "-"])
    words = ElementTree.fromstring(boxes).findall(".//{*}word")
    return {word.text: (float(word.get("xMin")), float(word.get("xMax"))) for word in words}


@pytest.mark.skipif(not (shutil.which("xelatex") and shutil.which("pdftotext")), reason="There is no XeLaTeX")
def test_xelatex_sets_every_letter_within_the_margins_and_in_its_direction(tmp_path):
    glossed = sentence_of(LETTERS, "3SG.POSS-house-LOC")
    glossed.multiwords = [fewtrees.MultiwordToken(1, 2, "joined")]
    edges = typeset([glossed, sentence_of(HEBREW), sentence_of(["word"] * 60)], tmp_path, "xelatex")
    assert {*LETTERS, "joined"} <= edges.keys()
    # The text of an article runs from 133 to 478 points.
    assert all(left > 132 and right < 479 for left, right in edges.values())
    # pdftotext gives letters as they stand from the left.
    first, second, third = (edges[form[::-1]] for form in HEBREW)
    assert third < second < first


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="There is no pdfLaTeX")
def test_plain_letters_need_no_xelatex(tmp_path):
    assert {"Il", "a--b", '"'} <= typeset([sentence_of(["Il", "l’été", "a--b", '"'])], tmp_path, "pdflatex").keys()


def test_latex_turns_a_right_to_left_tree_and_finds_fonts_only_where_it_must():
    latex = "".join(format_latex([sentence_of(HEBREW)]))
    assert re.findall(r"\}(\w+)\}", latex.partition("deptext")[2].partition("\\\\")[0]) == HEBREW[::-1]
    assert re.search(r"\\deproot\[.*?\]\{3\}", latex) and re.search(r"\\depedge\[.*?\]\{3\}\{2\}", latex)
    assert "fewtreesfont" not in "".join(format_latex([sentence_of(["café", "l’eau"])]))


@pytest.mark.parametrize("numbered", [False, True])
def test_no_label_meets_another_or_an_arc_or_the_edge(browser, numbered):
    """The trees are random, so many arcs cross."""
    chance = random.Random(0)
    drawings = []
    for length in range(2, 20):
        sentence = sentence_of(chance.choices(["a", "of", "house"], k=length))
        order = chance.sample(sentence.words, length)
        for place, word in enumerate(order):
            word.head = chance.choice(order[:place]).id if place else 0
            word.deprel = chance.choice(["cc", "nsubj", "compound:prt", "dislocated:subj"])
        drawings += draw_lines(sentence, 700, numbered)
    page = browser.new_page()
    page.set_content(f'<body style="font-family: sans-serif">{"".join(drawings)}')
    faults = page.evaluate("""() => [...document.querySelectorAll("svg")].flatMap((line) => {
      const labels = [...line.querySelectorAll(".deprel")], arcs = [...line.querySelectorAll(".arc")];
      return labels.filter((label) => {
        const { x, y, width, height } = label.getBBox();
        const along = Array.from({ length: width }, (_, step) => new DOMPoint(x + step, y + height / 2));
        const meets = (box) => Math.abs(box.y - y) < 10 && box.x < x + width && x < box.x + box.width;
        return x < 0 || x + width > line.width.baseVal.value
          || labels.some((other) => other !== label && meets(other.getBBox()))
          || arcs.some((arc) => along.some((point) => arc.isPointInStroke(point)));
      }).map((label) => label.textContent);
    })""")
    assert page.locator(".deprel").count() == sum(range(2, 20)) and faults == []


def test_the_serve_page_says_that_it_is_parsing_shows_the_chosen_models_trees_and_wraps_them(browser):
    models = {"graph": load(GRAPH), "transition": load(STORED / "transition")}
    text = "We ate " + "the good bread and " * 10 + "left."
    expected = {name: [f"{w.arc_prob:.2f}" for w in model.parse(text)[0].words] for name, model in models.items()}
    assert expected["graph"] != expected["transition"]
    with serving(service_app(models, Limits(10_000, 4), True)) as url:
        page = browser.new_page(viewport={"width": 900, "height": 700})
        held = []
        page.route("**/parse", lambda route: held.append(route))
        page.goto(url)
        expect(page.locator("#model option")).to_have_count(2)
        page.fill("#text", text)
        page.click("#parse")
        expect(page.get_by_role("status")).to_have_text("Parsing with graph…")
        page.select_option("#model", "transition")
        expect(page.get_by_role("status")).to_have_text("Parsing with transition…")
        wait_for(page, lambda: len(held) == 2)
        # The first model's answer comes last.
        for route in reversed(held):
            with page.expect_request_finished():
                route.continue_()
        expect(page.locator("#status")).to_be_hidden()
        titles = page.locator("#trees section").first.locator("title").all_text_contents()
        assert [re.search(r"([\d.]+) sure", title)[1] for title in titles] == expected["transition"]
        assert page.locator("#trees svg").count() > 2
        assert page.locator(".tree").first.evaluate("tree => tree.scrollWidth <= tree.clientWidth")


def test_the_page_of_scores_explains_every_measure_and_labels_its_axes(cli, tmp_path):
    gold = list(fewtrees.read(SAMPLE))[:10]
    fewtrees.write(gold, tmp_path / "gold.conllu")
    fewtrees.write(load(GRAPH).parse(gold), tmp_path / "parsed.conllu")
    cli("evaluate", tmp_path / "gold.conllu", tmp_path / "parsed.conllu", "--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    explained = re.findall(r'<tr><td>(\w+)</td>(?:<td>[^<]*</td>)+<td class="note">\w', page)
    assert explained == [*fewtrees.evaluate(gold, gold).metrics, "ArcProb", "HeadProb"]
    assert page.count("<h2>") == page.count('</h2><p class="note">') == 4
    assert "states (ArcProb), %</text>" in page and "Arcs that are right, %</text>" in page


def test_a_figure_has_the_words_glosses_and_translation_as_text(tmp_path):
    sentences = list(fewtrees.read(written(tmp_path / "odd.conllu", ODD)))
    texts = {node.text for node in ElementTree.fromstring("".join(format_svg(sentences))).findall(".//{*}text")}
    assert texts >= {"R&D", "R&D$", "a_b", "dep", "‘100% <sure>’"}
    latex = "".join(format_latex(sentences))
    assert all(part in latex for part in (r"R\symbol{38}D \& \$ \\", r"a\_b", "{1}{2}{dep}", r"100\%"))


def test_a_printed_page_cuts_no_tree(browser, tmp_path):
    text = conllu(" ".join(f"word{n}/NOUN/{n // 2}/nmod" for n in range(1, 81)))
    page = browser.new_page(viewport={"width": 680, "height": 960})
    page.set_content("".join(format_html(fewtrees.read(written(tmp_path / "long.conllu", text)))))
    page.emulate_media(media="print")
    boxes = page.locator(".form").evaluate_all("forms => forms.map(form => form.getBoundingClientRect().toJSON())")
    assert len(boxes) == page.locator(".arc").count() == 80
    assert all(box["left"] > 0 and box["right"] < 680 and box["height"] > 10 for box in boxes)


def test_the_serve_page_offers_its_files_and_shows_no_stale_tree(browser):
    with serving(service_app({"english": load(GRAPH)}, Limits(1000, 4), True)) as url:
        page = browser.new_page()
        page.goto(url)
        expect(page.locator("#model option")).to_have_count(1)
        page.fill("#text", "We ate bread.")
        page.click("#parse")
        for button, content in (("Download the CoNLL-U", r"\n3\tbread\t"), ("Save as SVG", "^<svg xmlns")):
            with page.expect_download() as download:
                page.get_by_role("button", name=button).click()
            assert re.search(content, download.value.path().read_text())
        for text, message in (("word " * 300, "larger than 1,000 bytes"), (" ", "no text to parse")):
            page.fill("#text", text)
            page.click("#parse")
            expect(page.locator("#message")).to_contain_text(message)
            assert page.locator("#trees svg").count() == 0
