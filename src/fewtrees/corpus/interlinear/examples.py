"""Examples as papers print them: lines that have no names, a translation, and perhaps a judgement."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from fewtrees.corpus.interlinear.cells import Line, as_text
from fewtrees.corpus.interlinear.lines import add_lines
from fewtrees.corpus.interlinear.roles import Choices, assign_line_roles
from fewtrees.corpus.interlinear.spelling import are_alike, letters
from fewtrees.corpus.interlinear.texts import Interlinear, Phrase, Text, Tier, Token

UNGRAMMATICAL = "Left out, since they are marked as ungrammatical or doubtful: {:,} of the examples"

# A question mark before a small letter may be a glottal stop, and `*(ga)` says that `ga` must stand.
# Three stars or hashes stand for speech that was not understood.
_JUDGEMENT = re.compile(r"\s*(?!###|\*\*\*)(?:\(\?+\)|[?#%✓]*[*∗]+[?#]*(?!\()|[#%✓]|\?\?+|\?(?=[\sA-Z]))\s*")
_BAD_WORDS = ("ungrammatical", "unacceptable", "infelicitous", "bad")
_QUOTED = re.compile(r"""[`‘'"“„«]+\s*(.*?)\s*['’"”“»]+([.,;]?)(\s*[(\[].*[)\]]\.?)?""")
_ALTERNATIVES = re.compile(r"\{[^{}]*/|\w / \w")
# The bracket of a constituent, with the label that may be written after it.
_BRACKET = re.compile(r"\][A-Z]{1,4}\b|[\[\]]")


@dataclass
class Example:
    """One example. A long one is wrapped into several blocks, each with the same lines."""

    blocks: list[list[Line]]
    translation: str = ""
    # A line above the others, which may be the sentence as it is written, or only a heading.
    lead: str = ""
    judgement: str = ""
    label: str = ""
    language: str = ""
    line: int | None = None


@dataclass
class _Layout:
    """The tiers of the blocks that have one number of lines."""

    tiers: list[Tier]
    rows: list[dict[Tier, str]] = field(default_factory=list)


def split_judgement(line: str) -> tuple[str, str]:
    """Return the mark, such as `*`, that starts the line, and the rest of the line."""
    found = _JUDGEMENT.match(line)
    return (found[0].strip(), line[found.end() :]) if found else ("", line)


def is_judged_bad(judgement: str) -> bool:
    """Tell whether a judgement rejects or doubts its example. `%` means that some speakers accept it."""
    return not set(judgement).isdisjoint("*∗#?") or judgement.lower() in _BAD_WORDS


def read_examples(examples: Sequence[Example], choices: Choices, remarks: Counter[str]) -> Interlinear:
    """Make a text of the examples. `--map` knows their lines by number, from the top."""
    layouts: dict[int, _Layout] = {}
    for block in (block for example in examples for block in example.blocks):
        if (size := len(block)) not in layouts:
            names = ((f"line {number} of {size}", str(number)) for number in range(1, size + 1))
            layouts[size] = _Layout([Tier(name, aliases=(name, number)) for name, number in names])
        row = {tier: as_text(line) for tier, line in zip(layouts[size].tiers, block, strict=True) if as_text(line)}
        layouts[size].rows.append(row)
        for tier, value in row.items():
            tier.values.append(value)
    for layout in layouts.values():
        _give_roles(layout, choices)
    translations = Tier("translation", [example.translation for example in examples if example.translation])
    translations.role = choices.role(translations, "translation")

    phrases = []
    has_glottal_marks = _writes_question_marks_as_letters(examples)
    for example in examples:
        is_doubted = as_text(example.blocks[0][0]).startswith("?") and not has_glottal_marks
        if not is_doubted and (phrase := _phrase(example, layouts, remarks)):
            phrase.translations = [("", _unquoted(example.translation))] if translations.role == "translation" else []
            phrases.append(phrase)
        else:
            remarks[UNGRAMMATICAL] += 1
    if len(languages := {phrase.language for phrase in phrases} - {""}) > 1:
        remarks[f"The examples are in {len(languages):,} languages, and a treebank is of one"] += 0
    tiers = [tier for _, layout in sorted(layouts.items()) for tier in layout.tiers]
    return Interlinear([Text(phrases)], [*tiers, translations], remarks)


def _writes_question_marks_as_letters(examples: Sequence[Example]) -> bool:
    """Tell whether `?` stands before a letter anywhere but at the start of an example, where it may be a judgement."""
    tops = (" ".join(as_text(block[0]) for block in example.blocks) for example in examples)
    return any(re.search(r"\?[^\W\d_]", top.lstrip("?")) for top in tops)


def _give_roles(layout: _Layout, choices: Choices) -> None:
    """Give the lines their roles. Unless the data says otherwise, the first is the text, and the last its gloss."""
    first, *others = tiers = layout.tiers
    for tier in tiers:
        tier.role = choices.role(tier, "text" if tier is first else "gloss" if len(tiers) == 2 else None)
    assign_line_roles(tiers, layout.rows, Choices({"translation": (), **choices.roles}, choices.tags))
    free = [tier for tier in others if tier.role is None]
    if free and "gloss" not in (*choices.roles, *(tier.role for tier in tiers)):
        free.pop().role = "gloss"


def _phrase(example: Example, layouts: dict[int, _Layout], remarks: Counter[str]) -> Phrase | None:
    """Return an example's sentence, or None if it is marked as ungrammatical."""
    phrase = Phrase([], source_id=example.label, language=example.language, line=example.line)
    blocks = [
        {
            tier.role: _without_marks(line)
            for tier, line in zip(layouts[len(block)].tiers, block, strict=True)
            if tier.role
        }
        for block in example.blocks
    ]
    # A star before a later word rejects that word, or one of its alternatives.
    tops = [as_text(block[0]) for block in example.blocks]
    if is_judged_bad(example.judgement + split_judgement(tops[0])[0]) or re.search(r"[\s/{]\*\w", " ".join(tops)):
        return None
    if _ALTERNATIVES.search(" ".join(tops)):
        remarks["Read with all their words, though a slash offers alternatives: {:,} of the examples"] += 1
    if len(blocks) == 1 and blocks[0].keys().isdisjoint(("text", "word")) and are_alike([(example.lead, tops[0])]):
        blocks[0]["text"] = example.lead
    for lines in blocks:
        add_lines(phrase, lines, trusts_morphemes=True)
    phrase.text = " ".join(filter(None, (as_text(lines.get("text", "")) for lines in blocks)))
    kept = [token for token in phrase.tokens if not _is_rejected(token)]
    if rejected := len(phrase.tokens) - len(kept):
        remarks["Left out, since a star in brackets rejects them: {:,} of the words"] += rejected
        phrase.tokens, phrase.text = kept, ""
    return phrase


def _without_marks(line: Line) -> Line:
    """Take out a judgement, the brackets of constituents, and the star of `*(ga)`, keeping each cell in its column."""

    def blanked(text: str, is_first: bool) -> str:
        if is_first and (mark := split_judgement(text)[0]):
            text = text.replace(mark, " " * len(mark), 1)
        return re.sub(r"\S+", lambda cell: _plain_cell(cell[0]).ljust(len(cell[0])), text)

    return (
        blanked(line, True) if isinstance(line, str) else [blanked(cell, not place) for place, cell in enumerate(line)]
    )


def _plain_cell(cell: str) -> str:
    # In `boy[NOM]` the brackets hold a category that has no morpheme (Leipzig's rule 6).
    if not re.search(r"\w\[[\w.]+\]", cell):
        cell = _BRACKET.sub("", cell)
    return re.sub(r"\*\((.*)\)", r"\1", cell)


def _is_rejected(token: Token) -> bool:
    return token.form.startswith("(*") and bool(letters(token.form))


def _unquoted(translation: str) -> str:
    """Take the quotes off a translation, unless it gives several."""
    found = _QUOTED.fullmatch(translation)
    if found and not re.search(r"[\s/(*][`‘]", found[1]):
        translation = "".join(found.groups(""))
    return translation.replace("`", "‘")
