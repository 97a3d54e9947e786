"""Self-contained HTML pages: no script, and nothing fetched."""

from collections.abc import Iterable, Iterator

from fewtrees.corpus.sentence import Sentence
from fewtrees.corpus.translations import translations
from fewtrees.render.layout import is_right_to_left
from fewtrees.render.svg import draw_lines, escape, shade

# Longer trees are wrapped, so that they can still be read when shrunk to a sheet of paper.
_WIDTH = 900
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #111; background: #fff; margin: 2rem; }
h1 { font-size: 1.3rem; } h2 { font-size: 1.05rem; margin-top: 2rem; }
section { border-top: 1px solid #dde; padding: 1rem 0; } p { margin: .2rem 0; }
.note { color: #667; font-size: .85rem; } h2 + .note { max-width: 44rem; margin-bottom: .5rem; }
.tree svg { display: block; max-width: 100%; height: auto; break-inside: avoid; }
section { break-inside: avoid; } @media print { body { margin: 0; } }
.tree text { unicode-bidi: plaintext; } .word:hover .arc { stroke-width: 3; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
td, th { padding: .15rem .8rem; text-align: right; border-bottom: 1px solid #eef; }
td:first-child, th:first-child { text-align: left; padding-left: 0; } td.note { text-align: left; }
"""


def page(title: str, body: Iterable[str]) -> Iterator[str]:
    """Yield a whole page, with this title as its heading and then the pieces of HTML in `body`."""
    yield (
        '<!DOCTYPE html>\n<html><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head>\n<body><h1>{escape(title)}</h1>\n"
    )
    yield from body
    yield "</body></html>\n"


def format_html(sentences: Iterable[Sentence]) -> Iterator[str]:
    """Yield a page that draws each sentence."""
    return page("Dependency trees", _sections(sentences))


def _sections(sentences: Iterable[Sentence]) -> Iterator[str]:
    yield (
        f'<p class="note">Arcs run from <b style="color:{shade(1)}">sure</b> to <b style="color:{shade(0)}">'
        "doubtful</b>, and are dashed when more likely wrong than right. Point at a word for more.</p>\n"
    )
    yield from map(section, sentences)


def section(sentence: Sentence) -> str:
    """Return one sentence as HTML. It needs no style sheet and sets its background, so a notebook can show it too."""
    confidence = "" if sentence.confidence is None else f" · confidence {sentence.confidence:.2f}"
    tree = "".join(draw_lines(sentence, _WIDTH))
    meanings = "".join(f'<p dir="auto">‘{escape(text)}’</p>' for text in translations(sentence).values())
    return (
        f'<section dir="{"rtl" if is_right_to_left(sentence) else "ltr"}">'
        f'<p class="note"><bdi>{escape(sentence.sent_id or "")}{confidence}</bdi></p><p>{escape(sentence.text)}</p>'
        f'<div class="tree" style="overflow-x:auto;background:#fff">{tree}</div>{meanings}</section>\n'
    )
