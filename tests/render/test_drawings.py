"""Trees for a paper and for a printer, and the page of `serve`."""

import re
from xml.etree import ElementTree

from helpers import GRAPH, conllu, written
from playwright.sync_api import expect
from reviewing import serving

import fewtrees
from fewtrees.model.model import load
from fewtrees.render.latex import format_latex
from fewtrees.render.pages import format_html
from fewtrees.render.svg import format_svg
from fewtrees.serve.admission import Limits
from fewtrees.serve.service import service_app

ODD = """\
# text_en = 100% <sure>
1-2\tR&D$\t_\t_\t_\t_\t_\t_\t_\t_
1\tR&D\t_\tNOUN\t_\t_\t0\troot\t_\tGloss=a_b
2\t$\t_\tSYM\t_\t_\t1\tdep\t_\t_
"""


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
