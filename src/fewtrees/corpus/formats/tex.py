"""TeX's markup to the text that it prints, as far as glossed examples need it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache

from fewtrees.corpus.interlinear.labels import has_standard_label
from fewtrees.errors import InputError

MAX_NESTING = 100
_MOST_EXPANSIONS = 10_000
_TOKEN = re.compile(r"\\[a-zA-Z]+\*?\s*|\\.|\s+|---?|``|''|.", re.DOTALL)
# What TeX skips or prints as code. Only an \iffalse with no other branch or test inside it is sure to print nothing.
_NOT_TYPESET = re.compile(
    r"\\begin\{(comment|verbatim|lstlisting)\}.*?(?:\\end\{\1\}|\Z)|\\iffalse\b(?:(?!\\if|\\else\b).)*?\\fi\b",
    re.DOTALL,
)
# Stands before a label that was set as a subscript, until the cell shows what it is attached to.
_SUBSCRIPT = "\0"
_DEFINITION = re.compile(
    r"\\(?:(?:re)?newcommand|providecommand|DeclareRobustCommand|def)\*?\s*\{?\\([a-zA-Z]+)\}?"
    r"\s*(?:\[([1-9])\]|(?:#([1-9]))*)\s*(?=\{)"
)


def _table(entries: str) -> dict[str, str]:
    """Read entries such as `name:text`."""
    return {name: text for name, _, text in (entry.partition(":") for entry in entries.split())}


_ACCENTS = _table(
    """`:\u0300 ':\u0301 ^:\u0302 ~:\u0303 =:\u0304 u:\u0306 .:\u0307 ":\u0308 r:\u030a H:\u030b v:\u030c d:\u0323
    c:\u0327 k:\u0328 b:\u0331 t:\u0361 textsubdot:\u0323 textsubbar:\u0331 textsubtilde:\u0330 textsubring:\u0325
    textsubbridge:\u032a textsyllabic:\u0329"""
)
# What the library's table lacks: the commands of linguists' packages.
_SYMBOLS = _table(
    """ob:[ cb:] op:( cp:) db: Tilde:~ redp:~ sim:~ USSmaller:< USGreater:> dots:… ldots:… emptyset:∅ varnothing:∅
    ast:* First:1 Second:2 Third:3 Fsg:1SG Ssg:2SG Tsg:3SG Fpl:1PL Spl:2PL Tpl:3PL lq:‘ rq:’ glq:‘ grq:’ glqq:„ grqq:“
    flqq:« frqq:»"""
)
# Those that start with `text`, most of which are tipa's.
_TEXT_SYMBOLS = _table(
    """glotstop:ʔ revglotstop:ʕ raiseglotstop:ˀ epsilon:ɛ openo:ɔ schwa:ə bari:ɨ baru:ʉ baro:ɵ ltailn:ɲ esh:ʃ yogh:ʒ
    teshlig:ʧ dyoghlig:ʤ gamma:ɣ beta:β theta:θ chi:χ phi:ɸ upsilon:ʊ sci:ɪ scripta:ɑ scriptg:ɡ scriptv:ʋ turna:ɐ
    turnv:ʌ turnm:ɯ turnr:ɹ turny:ʎ fishhookr:ɾ beltl:ɬ crh:ħ htb:ɓ htd:ɗ htg:ɠ hth:ɦ htk:ƙ rtaild:ɖ rtailt:ʈ rtailn:ɳ
    rtaill:ɭ rtailr:ɽ rtails:ʂ rtailz:ʐ ctc:ɕ ctz:ʑ invscr:ʁ lengthmark:ː primstress:ˈ secstress:ˌ ramshorns:ɤ
    revepsilon:ɜ barl:ł less:< greater:> quotesingle:' endash:– emdash:— asciitilde:~ backslash:\\"""
)
_SYMBOLS |= {f"text{name}": symbol for name, symbol in _TEXT_SYMBOLS.items()}
_TIPA = str.maketrans('ABCDEFGHIJKLMNOPQRSTUVWXYZ@0123456789:"', "ɑβɕðɛɸɣɦɪʝʁʎɱŋɔʔʕɾʃθʊʋɯχʏʒəʉɨʌɜɥɐɒɤɵɘːˈ")
_SUPERSCRIPTS = str.maketrans("0123456789hjwnmyɣʕʔ", "⁰¹²³⁴⁵⁶⁷⁸⁹ʰʲʷⁿᵐʸˠˤˀ")
# An exponent that holds only these is a tone, a modifier letter or a judgement. Any other is an index.
_SPOKEN_EXPONENT = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹ʰʲʷⁿᵐʸˠˤˀ]+|[*?#%()]+")
_LIGATURES = {"--": "–", "---": "—", "``": "“", "''": "”", "~": " ", "$": ""}
# Commands that print nothing of the sentence, with the number of their arguments.
_SILENT = {"langinfo": 3, "setlength": 2, "settowidth": 2, "setcounter": 2} | dict.fromkeys(
    """label index is il ia ist ilt iai footnote footnotetext cite citep citet citealt citealp parencite textcite ref
    REF hspace vspace phantom hphantom vphantom judgewidth exewidth jambox rightcomment trailingcitation todo color
    textcolor colorbox raisebox scalebox selectlanguage foreignlanguage hypertarget begin end""".split(),  # noqa: SIM905
    1,
)
_CAPITALS = {"textsc", "MakeUppercase", "uppercase", "gloss", "lpzg", "gls"}
_CAPITAL_SWITCHES = {"sc": True, "scshape": True} | dict.fromkeys(("upshape", "rm", "normalfont", "itshape"), False)
_STYLES = frozenset(
    """bf bfseries em it sl slshape tt sf rmfamily sffamily mdseries small footnotesize scriptsize tiny large Large
    normalsize xspace relax protect noindent nobreak nopagebreak largerpage newpage clearpage pagebreak footnotemark
    smallskip medskip bigskip hfill hfil par newline linebreak quad qquad""".split()  # noqa: SIM905
)


def without_comments(text: str) -> str:
    """Take out TeX's comments and whatever else it does not typeset, and keep each line in its place."""
    text = re.sub(r"(\\.)|%.*", lambda found: found[1] or "%", text)
    return _NOT_TYPESET.sub(lambda found: "%\n" * found[0].count("\n"), text)


def group_end(text: str, start: int) -> int:
    """Return the place after the brace that closes the one at `start`, or the text's end if none does."""
    depth = 0
    for found in re.compile(r"\\.|[{}]").finditer(text, start):
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        if not depth:
            return found.end()
    return len(text)


class Typesetter:
    """Prints the markup of one document, with the commands that it defines.

    Commands that nobody defines are counted: in `taken_for_labels` if they stand in a gloss, and else in `unknown`.
    """

    def __init__(self, document: str, source: str | None):
        self.source = source
        self.unknown: Counter[str] = Counter()
        self.taken_for_labels: Counter[str] = Counter()
        self._defined: dict[str, tuple[int, str]] = {}
        for found in _DEFINITION.finditer(document):
            body = document[found.end() : found.end() + 1000]
            if found[1] not in _SILENT and found[1] not in _SYMBOLS:
                self._defined[found[1]] = int(found[2] or found[3] or 0), body[1 : group_end(body, 0) - 1]
        self._expansions = 0
        self._is_gloss = False

    def text(self, markup: str) -> str:
        return " ".join(filter(None, self.cells(markup)))

    def cells(self, markup: str, is_gloss: bool = False) -> list[str]:
        """Split a line at its spaces, but not inside braces. `{}` is an empty cell."""
        self._expansions = 0
        self._is_gloss = is_gloss
        cells: list[str | None] = [None]
        for piece in self._pieces(_tokens(markup), False, 0):
            if piece is None:
                cells.append(None)
            else:
                cells[-1] = (cells[-1] or "") + piece
        return [_finished(cell) for cell in cells if cell is not None]

    def _pieces(self, tokens: list[str], in_capitals: bool, depth: int) -> Iterator[str | None]:
        """Yield the text of the tokens, which are in reverse order, with None for each space between cells."""
        if depth > MAX_NESTING:
            raise InputError(f"braces are nested more than {MAX_NESTING} deep, the limit. Close some.", self.source)
        in_math = False
        while tokens:
            token = tokens.pop()
            name = token[1:].strip().removesuffix("*") if token.startswith("\\") else None
            if token == "$":
                in_math = not in_math
            if token.isspace():
                # The packages set each cell in a box of its own, and that ends a switch of font.
                if depth == 0:
                    in_capitals = False
                yield None
            elif token == "{":
                tokens.append(token)
                yield self._argument(tokens, in_capitals, depth)
            elif token in ("_", "^") and tokens and (in_math or tokens[-1] in ("{", "\\textsc")):
                if script := (self._subscript if token == "_" else self._exponent)(tokens, depth):
                    yield script
            elif name in _CAPITAL_SWITCHES:
                in_capitals = _CAPITAL_SWITCHES[name]
            elif name in self._defined:
                self._expand(name, tokens)
            elif name is not None:
                if (printed := self._command(name, tokens, in_capitals, depth)) is not None:
                    yield printed
                # TeX eats the space after a command, which authors forget after a label or an ellipsis.
                is_own_word = name in ("dots", "ldots") or (self._is_gloss and printed and printed.isupper())
                if token[-1].isspace() and len(token) > 2 and is_own_word and name not in _CAPITALS:
                    yield None
            elif token != "}":
                printed = _LIGATURES.get(token, token)
                yield printed.upper() if in_capitals else printed

    def _command(self, name: str, tokens: list[str], in_capitals: bool, depth: int) -> str | None:
        """Return what a command prints, or None if it leaves no trace."""
        if name in _SILENT:
            for _ in range(_SILENT[name]):
                _take_argument(tokens)
            return None
        if name in _ACCENTS:
            letters = self._argument(tokens, in_capitals, depth).replace("ı", "i")
            return letters[:1] + _ACCENTS[name] + letters[1:] if letters else name
        if name in _STYLES or name in ("-", "/", "@", "!", "(", ")"):
            return None
        if not name.isalpha():
            return " " if name in ("", ",", ";", ":", "\\") else name
        if name == "textipa":
            return self._argument(tokens, False, depth).translate(_TIPA)
        if name == "textsuperscript":
            return self._argument(tokens, False, depth).translate(_SUPERSCRIPTS)
        if name in ("textsubscript", "sub"):
            return self._subscript(tokens, depth) or None
        if name == "enquote":
            return f"‘{self._argument(tokens, in_capitals, depth)}’"
        if name in _CAPITALS:
            return self._argument(tokens, True, depth)
        if (symbol := _SYMBOLS.get(name, _library_symbol(name))) is not None:
            return symbol
        # Any other command with an argument is taken for a font.
        if tokens[-1:] == ["{"] and tokens[-2:] != ["}", "{"]:
            return self._argument(tokens, in_capitals and name not in ("textup", "textnormal"), depth)
        # The leipzig package has a command for each label, as in \Pst{}.
        if self._is_gloss:
            if not has_standard_label(name.upper()):
                self.taken_for_labels[f"\\{name}"] += 1
            return name.upper()
        self.unknown[f"\\{name}"] += 1
        return f"\\{name}"

    def _subscript(self, tokens: list[str], depth: int) -> str:
        """Return the label that a gloss has as a subscript, such as NOM. An index gives nothing."""
        label = self._script(tokens, depth).upper()
        return _SUBSCRIPT + label if self._is_gloss and has_standard_label(label) else ""

    def _exponent(self, tokens: list[str], depth: int) -> str:
        """Return the tone, modifier letter or judgement that is set as an exponent. An index gives nothing."""
        raised = self._script(tokens, depth).translate(_SUPERSCRIPTS)
        return raised if _SPOKEN_EXPONENT.fullmatch(raised) else ""

    def _script(self, tokens: list[str], depth: int) -> str:
        """Pop and print a subscript or an exponent, which may be a command with an argument and no outer braces."""
        if len(tokens) > 1 and tokens[-1].startswith("\\") and tokens[-2] == "{":
            tokens.pop()
        return self._argument(tokens, False, depth)

    def _argument(self, tokens: list[str], in_capitals: bool, depth: int) -> str:
        pieces = self._pieces(_take_argument(tokens), in_capitals, depth + 1)
        return "".join(" " if piece is None else piece for piece in pieces)

    def _expand(self, name: str, tokens: list[str]) -> None:
        count, body = self._defined[name]
        arguments = ["".join(reversed(_take_argument(tokens))) for _ in range(count)]
        for number, argument in enumerate(arguments, 1):
            body = body.replace(f"#{number}", argument)
        self._expansions += len(body) + 1
        if self._expansions > _MOST_EXPANSIONS:
            raise InputError(f"the command \\{name} never stops expanding. Correct its definition.", self.source)
        tokens += _tokens(f"{{{body}}}")


def _finished(cell: str) -> str:
    """Normalise a cell. A subscript label joins the gloss before it, but after a bracket it names a constituent."""
    cell = re.sub(rf"(?<!\w){_SUBSCRIPT}[\w.]*", "", cell).replace(_SUBSCRIPT, ".")
    return unicodedata.normalize("NFC", " ".join(cell.split()))


def _tokens(markup: str) -> list[str]:
    """Split markup into tokens, last first, so that the next can be popped. A comment eats its line's end."""
    return _TOKEN.findall(re.sub(r"(\\.)|%\s*", lambda found: found[1] or "", markup))[::-1]


def _take_argument(tokens: list[str]) -> list[str]:
    """Pop one token or a group in braces, after any options in square brackets, and return its tokens, last first."""
    while tokens and (tokens[-1].isspace() or (tokens[-1] == "[" and "]" in tokens)):
        if tokens.pop() == "[":
            while tokens.pop() != "]":
                pass
    taken: list[str] = []
    depth = 0
    while tokens and (depth or not taken):
        taken.append(tokens.pop())
        depth += {"{": 1, "}": -1}.get(taken[-1], 0)
    return taken[:0:-1] if taken[:1] == ["{"] else taken[::-1]


@cache
def _library_symbol(name: str) -> str | None:
    """Return the letter or sign that a standard command such as \\ng prints."""
    from pylatexenc.latex2text import get_default_latex_context_db  # type: ignore[import-untyped,unused-ignore]

    specification = get_default_latex_context_db().get_macro_spec(name)
    printed = specification and specification.simplify_repl
    return printed if isinstance(printed, str) and printed and "%" not in printed else None
