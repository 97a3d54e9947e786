"""Trees for a paper, in LaTeX's tikz-dependency."""

from collections.abc import Iterable, Iterator

from fewtrees.corpus.sentence import Sentence
from fewtrees.corpus.translations import translations
from fewtrees.render.interlinear import arc_levels, drawable, tiers
from fewtrees.utils.terminal import printable

_NAMED = {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum", "<": "textless", ">": "textgreater"}
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%_{}"}
    | {character: f"\\{name}{{}}" for character, name in (_NAMED | {"|": "textbar"}).items()}
    # Within deptext, \& parts the columns, and a [ that starts a cell sets its options.
    | {"&": "\\symbol{38}", "[": "{[}", "]": "{]}"}
)


def format_latex(sentences: Iterable[Sentence]) -> Iterator[str]:
    yield "% Needs \\usepackage{tikz-dependency}, and XeLaTeX or LuaLaTeX for letters beyond Latin-1.\n"
    yield from map(_dependency, sentences)


def _dependency(sentence: Sentence) -> str:
    words = drawable(sentence)
    levels = arc_levels(words)
    lines = [f"% {printable(sentence.sent_id or '')}", "\\begin{dependency}", "  \\begin{deptext}[column sep=0.6em]"]
    for name, row in tiers(words).items():
        if any(row):
            cells = (_escaped(cell) if name == "form" else f"{{\\footnotesize {_escaped(cell)}}}" for cell in row)
            lines.append("    " + " \\& ".join(cells) + " \\\\")
    lines.append("  \\end{deptext}")
    for word in words:
        ends = f"{{{word.id}}}{{{_escaped(word.deprel or '_')}}}"
        if word.head:
            lines.append(f"  \\depedge[edge height={3 * levels[word.id]}ex]{{{word.head}}}{ends}")
        elif word.head == 0:
            lines.append(f"  \\deproot[edge height={3 * max(levels.values(), default=0) + 4}ex]{ends}")
    lines.append("\\end{dependency}")
    lines += (f"\n`{_escaped(text)}'" for text in translations(sentence).values())
    return "\n" + "\n".join(lines) + "\n"


def _escaped(text: str) -> str:
    return printable(text).translate(_ESCAPES)
