"""The glossed examples of a LaTeX document, as gb4e, langsci-gb4e, linguex, covington and expex write them."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable

from fewtrees.corpus.formats.tex import Typesetter, group_end, without_comments
from fewtrees.corpus.interlinear.cells import Line
from fewtrees.corpus.interlinear.examples import Example, read_examples, split_judgement
from fewtrees.corpus.interlinear.roles import Choices
from fewtrees.corpus.interlinear.texts import Interlinear
from fewtrees.errors import InputError

# \gll has two lines, \glll three, and so on. linguex's \exg. and \ag. are short for an example with \gll.
GLOSSED = re.compile(r"\\(?:g(?P<count>ll+)\b|(?:ex|[a-f])g\.|(?P<expex>begingl)\b|(?P<covington>di|tri)gloss\b)")
# What starts or ends an example, or a part of one.
_ITEM = re.compile(r"\\(?:ea[lr]?|p?ex[ipr]?|sn|a|item|z[lr]?|xe)(?![a-zA-Z])\.?|\\[b-f]\.|\\(?:begin|end)\{\w+\}")
_JUDGEMENT = re.compile(r"\A(?:\{[^{}]*\})?\s*\[([^\]=]*)\]|\\l?judge\s*\{([^{}]*)\}")
_LABEL = re.compile(r"\\label\s*\{([^{}]*)\}|\A\s*(?:\[[^\]]*\])?<([^<>]*)>")
_LANGUAGE = re.compile(r"\\langinfo\s*(?=\{)")
_LINE_END = r"\\\\\*?(?:\[[-\d.]+\w+\])?"
_TRANSLATION_MARK = re.compile(r"(?:[\s~%]|\\\\)*(?:\\(?:glt|trans|gln)\b\s*)+")
_OPENING_QUOTES = ("`", "‘", "'", "“", '"', "„", "«")
# A language's name or a source, pushed to the right margin.
_MARGIN_NOTE = re.compile(r"\\hfill\b.*", re.DOTALL)
_OPENING_MARKS = re.compile(r"[*(\[{]+")
_COVINGTON_ARGUMENT = re.compile(r"(?:[\s%]|\[[^\]]*\])*(?=\{)")
_TRANSLATION_END = re.compile(rf"{_ITEM.pattern}|{GLOSSED.pattern}|\\glend|\\glt\b|\n[ \t]*\n")
_EXPEX_LINE = re.compile(r"\\gl(preamble|ft|[a-z])(?![a-zA-Z])(?:\[[^\]]*\])?(.*?)(?://|\\endpreamble|\Z)", re.DOTALL)
# What has no gloss in \gla: `+` breaks the line, `@` joins two words, and brackets stand alone.
_EXPEX_SIGNS = ("+", "@", "[", "]")
_LONGEST_LEAD = 1000
_LONGEST_EXAMPLE = 20_000


def read_latex(chunks: Iterable[str], source: str | None, choices: Choices) -> Interlinear:
    """Read the examples that have glosses. The prose around them is no part of any text."""
    document = without_comments(re.sub(r"\r*\n|\r", "\n", "".join(chunks)))
    typesetter = Typesetter(document, source)
    line_ends = [found.start() for found in re.finditer("\n", document)]
    examples: list[Example] = []
    remarks: Counter[str] = Counter()
    # A preamble may mention \gll in its definitions.
    starts = list(GLOSSED.finditer(document, max(document.find("\\begin{document}"), 0)))
    previous_end = 0
    language = ""
    for start, following in zip(starts, [*starts[1:], None], strict=False):
        body = document[start.end() : following.start() if following else None][:_LONGEST_EXAMPLE]
        if start["expex"]:
            example, length = _expex_example(body, typesetter)
        elif start["covington"]:
            example, length = _covington_example(body, 2 if start["covington"] == "di" else 3, typesetter)
        else:
            example, length = _gb4e_example(body, len(start["count"] or "ll"), typesetter)
        before = document[previous_end : start.start()]
        previous_end = start.end() + length
        language = _language(before, language, typesetter)
        if len(example.blocks[0]) < 2:
            remarks["Left out, since their lines have no ends: {:,} of the examples"] += 1
            continue
        # An author may wrap a long example by hand, with one translation after the last block.
        is_own_item = bool(_ITEM.search(before) or start["covington"]) or start[0].endswith(".")
        if examples and not examples[-1].translation and not is_own_item and len(before) < _LONGEST_LEAD:
            examples[-1].blocks += example.blocks
            examples[-1].translation = example.translation
            continue
        if not start[0].endswith("."):
            _add_lead(example, _ITEM.split(before)[-1][:_LONGEST_LEAD], typesetter)
        label = _LABEL.search(_ITEM.split(before)[-1] if not start[0].endswith(".") else "") or _LABEL.search(
            body[:length]
        )
        example.label = "".join(label.groups("")).strip() if label else ""
        example.language, example.line = language, bisect_left(line_ends, start.start()) + 1
        examples.append(example)
    if not examples:
        remedy = "Name a file with examples in gb4e, linguex or expex, or save its text as plain text."
        raise InputError(f"is LaTeX, but holds no glossed example. {remedy}", source)
    if typesetter.unknown:
        names = " ".join(name for name, _ in typesetter.unknown.most_common(10))
        remarks[f"These commands are unknown, and stay as they are: {names}. Define them in the file"] += 0
    if typesetter.taken_for_labels:
        names = " ".join(name for name, _ in typesetter.taken_for_labels.most_common(10))
        remarks[f"These commands are unknown, and are read as labels: {names}. Define any that is not one"] += 0
    return read_examples(examples, choices, remarks)


def _gb4e_example(body: str, count: int, typesetter: Typesetter) -> tuple[Example, int]:
    """Read `count` lines and a translation from what follows \\gll, and return how much of it they take."""
    limit = re.search(rf"\\glt\b|\\trans\b|{_ITEM.pattern}(?=\s)", body)
    aligned = body[: limit.start() if limit else None]
    # covington ends a line where the file does.
    ends = list(re.finditer(_LINE_END if "\\\\" in aligned else r"(?<=\S)[ \t]*\n", aligned))[:count]
    starts = [0, *(end.end() for end in ends)]
    markup = [aligned[start : end.start()] for start, end in zip(starts, ends, strict=False)]
    length = starts[-1]
    if len(markup) == count - 1 and aligned[length:].strip():
        markup.append(aligned[length:].partition("\n\n")[0])
        length += len(markup[-1])
    if len(markup) < count:
        return Example([[]]), 0
    example = Example([_block(markup, typesetter)])
    # A source or a closing brace may stand between the lines and \glt.
    is_marked = limit and limit[0] in ("\\glt", "\\trans")
    if mark := _TRANSLATION_MARK.match(body, limit.start() if limit and is_marked else length):
        translation = _rest_of_example(body[mark.end() :])
        example.translation = typesetter.text(translation)
        return example, mark.end() + len(translation)
    example.translation, taken = _unmarked_translation(body[length:], typesetter)
    return example, length + taken


def _unmarked_translation(rest: str, typesetter: Typesetter) -> tuple[str, int]:
    """Return the translation that follows an example's lines with no \\glt, if one does, and its markup's length."""
    # A quotation mark shows a translation even after a blank line.
    start = len(rest) - len(rest.lstrip()) if rest.lstrip().startswith(_OPENING_QUOTES) else 0
    markup = _rest_of_example(rest[start:])
    end = start + len(markup)
    unknown = typesetter.unknown.copy()
    text = typesetter.text(markup)
    if text.startswith(_OPENING_QUOTES):
        return text, end
    # Without quotes, it may be a note, a source, or the heading of the next lines.
    text = typesetter.text(_MARGIN_NOTE.sub("", markup))
    if text[:1].isalpha() and " " in text and rest[end:]:
        return text, end
    typesetter.unknown = unknown
    return "", 0


def _rest_of_example(rest: str) -> str:
    """Return the markup up to the end of the example or its paragraph."""
    end = _TRANSLATION_END.search(rest)
    # A judgement's brace, as in \ex[*]{...}, may close after the translation.
    return rest[: min(end.start() if end else len(rest), group_end("{" + rest, 0) - 1)]


def _block(markup: list[str], typesetter: Typesetter, signs: tuple[str, ...] = ()) -> list[Line]:
    """Split lines that stand one under another into their cells, without the top line's `signs`."""
    lines = [typesetter.cells(_without_margin_note(line), is_gloss=place > 0) for place, line in enumerate(markup)]
    lines[0] = [cell for cell in lines[0] if cell not in signs]
    # One pair of braces may set several words in a font, as in \textit{nomi takal-ek}. In a gloss, it joins them.
    for place, cells in enumerate(lines[:-1]):
        words = " ".join(cells).split()
        if len(cells) < len(words) == len(lines[-1]):
            lines[place] = words
    # A star or a bracket may have a cell of its own, so that the next word stands flush with its gloss.
    top, *others = lines
    for place in reversed(range(min(map(len, lines)) - 1)):
        if _OPENING_MARKS.fullmatch(top[place]) and not any(cells[place] for cells in others):
            top[place + 1] = top[place] + top[place + 1]
            for cells in lines:
                del cells[place]
    return list(lines)


def _without_margin_note(line: str) -> str:
    shortened = _MARGIN_NOTE.sub("", line)
    return shortened if shortened.strip() else line


def _covington_example(body: str, count: int, typesetter: Typesetter) -> tuple[Example, int]:
    """Read the arguments of \\digloss or \\trigloss, which are `count` lines and a translation."""
    arguments: list[str] = []
    length = 0
    while len(arguments) <= count and (opening := _COVINGTON_ARGUMENT.match(body, length)):
        length = group_end(body, opening.end())
        arguments.append(body[opening.end() + 1 : length - 1])
    if len(arguments) <= count:
        return Example([[]]), 0
    return Example([_block(arguments[:count], typesetter)], typesetter.text(arguments[count])), length


def _expex_example(body: str, typesetter: Typesetter) -> tuple[Example, int]:
    """Read what stands between \\begingl and \\endgl, and return its length."""
    body = body.partition("\\endgl")[0]
    example = Example([[]])
    _add_lead(example, "".join(re.findall(r"\\l?judge\s*\{[^{}]*\}", body)), typesetter)
    plain = re.sub(r"\\l?judge\s*\{[^{}]*\}|\\nogloss\s*\{[^{}]*\}", "", body)
    blocks: list[list[str]] = []
    for kind, markup in _EXPEX_LINE.findall(plain):
        if kind == "preamble":
            example.lead = typesetter.text(markup)
        elif kind == "ft":
            example.translation = example.translation or typesetter.text(markup)
        elif not blocks or (kind == "a" and len(blocks[-1]) > 1):
            blocks.append([markup])
        else:
            blocks[-1].append(markup)
    if blocks:
        example.blocks = [_block(block, typesetter, _EXPEX_SIGNS) for block in blocks]
    else:
        # In the style nlevel, each word has its glosses after it, as in `takal-ek[bark-PST]`.
        glossed = _EXPEX_LINE.sub("", re.sub(r"\A\s*\[[^\]]*\]", "", plain))
        words = re.findall(r"([^\[\]]+)\[([^\[\]]*)\]", glossed)
        columns = [[form, *glosses.split("/")] for form, glosses in words]
        for place, cells in enumerate(zip(*columns, strict=False)):
            example.blocks[0].append([" ".join(typesetter.cells(cell, is_gloss=place > 0)) for cell in cells])
    return example, len(body)


def _add_lead(example: Example, lead: str, typesetter: Typesetter) -> None:
    """Take the judgement, and the sentence as it is written, from what stands between \\ex and the lines."""
    lead = _LABEL.sub("", lead)
    if judgement := _JUDGEMENT.search(lead):
        example.judgement += typesetter.text("".join(judgement.groups("")))
    unknown = typesetter.unknown.copy()
    parts = re.split(_LINE_END, _JUDGEMENT.sub("", lead))
    if lines := [text for part in parts if (text := typesetter.text(part))]:
        mark, text = split_judgement(lines[-1])
        example.judgement += mark
        example.lead = example.lead or text
    # A heading's commands are no loss.
    typesetter.unknown = unknown


def _language(before: str, language: str, typesetter: Typesetter) -> str:
    """Return the language that \\langinfo names. It holds for an example's parts, but not beyond prose."""
    if named := list(_LANGUAGE.finditer(before)):
        return typesetter.text(before[named[-1].end() : group_end(before, named[-1].end())])
    return "" if re.search(r"\\z\b.*\\ea\b", before, re.DOTALL) else language
