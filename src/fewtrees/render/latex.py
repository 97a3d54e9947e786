"""Trees for a paper, in LaTeX's tikz-dependency.

The output is a fragment, to be pasted or `\\input` into a document. It needs no package but tikz-dependency, so it
finds fonts by the few macros of `letters.tex`, which are written only if a tree needs them.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import regex

from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.corpus.spacing import nfc
from fewtrees.corpus.translations import translations
from fewtrees.render.layout import Line, is_right_to_left, lay_out, reads_right_to_left
from fewtrees.utils.terminal import printable

# In the layout's pixels. A line of this width is still easy to read when it is shrunk to the text of an article.
_LINE_WIDTH = 740
_EMS_PER_PIXEL = 0.055
_LEVEL_EXES = 3

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        # Within deptext, \& parts the columns, and a [ that starts a cell sets its options.
        "&": r"\symbol{38}",
        "[": "{[}",
        "]": "{]}",
    }
)
# TeX would join two of these into one dash or quote.
_LIGATURE = regex.compile(r"([-',])(?=\1)")
# A letter that the default font may lack. Invisible characters need no glyph.
_RARE_LETTER = regex.compile(r"[^\x00-\xff‘’“”–—…\p{Cf}\p{Z}\p{Variation_Selector}]")
# One font often has all of these, so a whole tree is set in it. A word in another script finds a font by itself.
_SHARED_SCRIPTS = regex.compile(r"[\x00-\u052f\u1ab0-\u1aff\u1d00-\u21ff\u2c60-\u2c7f\ua700-\ua7ff\uab30-\uab6f]*")


def format_latex(sentences: Iterable[Sentence]) -> Iterator[str]:
    """Write each sentence as a tree that fits the width of the text, followed by its translations."""
    yield "% Put \\usepackage{tikz-dependency} in your preamble, and paste or \\input this where the trees belong.\n"
    has_macros = False
    for sentence in sentences:
        lines = lay_out(sentence, _LINE_WIDTH)
        texts = list(_texts(sentence, lines))
        if not has_macros and any(map(_rare_letters, texts)):
            yield (Path(__file__).parent / "letters.tex").read_text("utf-8")
            has_macros = True
        yield "\n" + "\n".join(_figure(sentence, lines, texts)) + "\n"


def _texts(sentence: Sentence, lines: list[Line]) -> Iterator[str]:
    """Yield every text that a sentence's figure shows."""
    yield from translations(sentence).values()
    for line in lines:
        yield from (cell for cells in line.tiers.values() for cell in cells)
        yield from line.labels.values()
        yield from (token.form for token in line.multiwords)


def _figure(sentence: Sentence, lines: list[Line], texts: list[str]) -> Iterator[str]:
    """Yield the LaTeX of one sentence. Each of its lines is shrunk to the width of the text, if it is wider."""
    yield f"% {printable(sentence.sent_id or '')}"
    yield r"\begingroup"
    shared = [word for text in texts for word in nfc(text).split(" ") if _SHARED_SCRIPTS.fullmatch(word)]
    letters = _rare_letters("".join(shared))
    if letters:
        yield rf"\fewtreesfont{{{letters}}}%"
    if any(map(reads_right_to_left, texts)):
        yield r"\ifdefined\XeTeXversion\TeXXeTstate=1 \fi"
    if is_right_to_left(sentence):
        yield r"\raggedleft"
    for line in lines:
        yield r"\noindent\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
        yield from _dependency(line)
        yield r"}\par"
    for text in translations(sentence).values():
        yield rf"\nopagebreak\noindent\textquoteleft{{}}{_escaped(text)}\textquoteright\par"
    yield r"\endgroup\medskip"


def _dependency(line: Line) -> Iterator[str]:
    """Yield one line of a tree as a `dependency` environment."""
    rows = {name: cells for name, cells in line.tiers.items() if any(cells) or name == "form"}
    if line.is_wrapped:
        rows["number"] = [str(word.id) for word in line.words]
    from_left = sorted(line.centres, key=line.centres.__getitem__)
    columns = {word_id: column for column, word_id in enumerate(from_left, 1)}
    # A column may grow past its estimated width but not fall short of it, so the labels keep their room.
    widths = ", ".join(
        f"column {column}/.style={{minimum width={line.widths[word_id] * _EMS_PER_PIXEL:.1f}em}}"
        for word_id, column in columns.items()
    )
    yield r"\begin{dependency}[edge slant=0pt]"
    yield rf"  \begin{{deptext}}[{widths}]"
    for name, cells in rows.items():
        size = "" if name == "form" else r"\footnotesize "
        ordered = [cells[word_id - line.words[0].id] for word_id in from_left]
        yield "    " + r" \& ".join(size + _escaped(cell) for cell in ordered) + r" \\"
    yield r"  \end{deptext}"
    for word in line.words:
        yield from _arc(word, line, columns)
    for token in line.multiwords:
        left, right = (rf"\wordref{{{len(rows)}}}{{{n}}}" for n in sorted((columns[token.first], columns[token.last])))
        label = rf"node[pos=0.25, below] {{\footnotesize {_escaped(token.form)}}}"
        yield rf"  \draw ([xshift=2pt]{left}.south west) -- ++(0,-2pt) -| {label} ([xshift=-2pt]{right}.south east);"
    yield r"\end{dependency}%"


def _arc(word: Word, line: Line, columns: dict[int, int]) -> Iterator[str]:
    """Yield the commands that draw a word's arc. `columns` has each word's column, counted from the left."""
    if word.head is None:
        return
    column = columns[word.id]
    label = _escaped(line.labels[word.id] or "_")
    height = _LEVEL_EXES * line.levels[word.id]
    if word.head not in columns:
        # The height of such an arc is measured from the middle of its word.
        yield rf"  \deproot[edge height={height + 1.5}ex]{{{column}}}{{{label}}}"
    elif line.label_bounds[word.id] == word.head:
        yield rf"  \depedge[edge height={height}ex]{{{columns[word.head]}}}{{{column}}}{{{label}}}"
    else:
        # Another arc cuts through this one, so its label leaves the middle for the stretch that is clear.
        first, second = (rf"(\wordref{{1}}{{{columns[end]}}})" for end in (word.id, line.label_bounds[word.id]))
        yield rf"  \depedge[edge height={height}ex, hide label]{{{columns[word.head]}}}{{{column}}}{{}}"
        yield rf"  \storelabelnode\hiddenlabel \coordinate (clear) at (${first}!.5!{second}$);"
        yield rf"  \node[/depgraph/reserved/label style, anchor=center] at (clear |- \hiddenlabel) {{{label}}};"


def _escaped(text: str) -> str:
    """Return LaTeX that sets a text as it is written, in its direction and in a font that has its letters."""
    words = nfc(printable(text)).split(" ")
    escaped = " ".join(map(_escaped_word, words))
    # XeTeX turns the letters of a word by itself, but not the order of several words.
    return rf"\fewtreesrtl{{{escaped}}}" if len(words) > 1 and reads_right_to_left(text) else escaped


def _escaped_word(word: str) -> str:
    escaped = _LIGATURE.sub(r"\1\\kern0pt{}", word.translate(_ESCAPES))
    letters = _rare_letters(word)
    if letters and not _SHARED_SCRIPTS.fullmatch(word):
        return rf"{{\fewtreesfont{{{letters}}}{escaped}}}"
    return escaped


def _rare_letters(text: str) -> str:
    """Return, once each, the letters of a text that the default font may lack."""
    return "".join(sorted(set(_RARE_LETTER.findall(nfc(printable(text))))))
