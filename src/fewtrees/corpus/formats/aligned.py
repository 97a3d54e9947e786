"""Examples as they are pasted from a paper: a line of words, a line of glosses and a translation, with no markers."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from fewtrees.corpus.formats.labelled import are_labelled, read_labelled
from fewtrees.corpus.interlinear.evidence import are_tags, have_same_boundaries, spelled_words
from fewtrees.corpus.interlinear.examples import Example, read_examples, split_judgement
from fewtrees.corpus.interlinear.labels import has_label, has_standard_label, is_grammatical
from fewtrees.corpus.interlinear.roles import Choices
from fewtrees.corpus.interlinear.spelling import are_alike, cleaned
from fewtrees.corpus.interlinear.texts import Interlinear
from fewtrees.utils.files import split_lines

# (12), 12., (3a), (3) a., or a letter alone, perhaps after the bullet of a list.
_NUMBER = re.compile(
    r"\s*(?:•|[-–](?=\s+\(?\w+[.)]\s))?"
    r"\s*(?:\(\d[\d.]*[a-z]?\)|\d[\d.]*[a-z]?[.)](?=\s)|\d+(?=\t))?\s*(?:\(?[a-h][.)](?=\s))?"
)
_OPENING_QUOTES = ("‘", "'", "`", '"', "“", "„", "«")
_CLOSING_QUOTE = re.compile(r"""['’"”“»](?!\w)""")
_PADDING = re.compile(r"\S(\t|\s\s)")
# A source or a language's name, in brackets at the end of a line.
_MARGIN_NOTE = re.compile(r"\s[(\[][A-Z][^()\[\]]*[)\]]\s*$")
_LONGEST_LINE = 2000
_LONGEST_TRANSLATION = 4


def read_aligned(chunks: Iterable[str], source: str | None, choices: Choices) -> Interlinear:
    """Read the examples, and count the lines between them, which are headings or prose."""
    lines = list(split_lines(chunks, source))
    if are_labelled(lines):
        return read_labelled(lines, source, choices)
    page = _Page(lines)
    examples: list[Example] = []
    place = unused = previous_end = 0
    while place < len(page.lines):
        if not (size := page.block_size(place, choices)):
            unused += bool(page.lines[place].strip())
            place += 1
            continue
        block = page.lines[place : place + size]
        is_next = (
            bool(examples) and not examples[-1].translation and not "".join(page.lines[previous_end:place]).strip()
        )
        if is_next and page.continues(place, examples[-1]):
            examples[-1].blocks.append(list(block))
        else:
            examples.append(Example([list(block)], line=place + 1))
        examples[-1].translation, place = page.translation(place + size, choices)
        previous_end = place
    remarks: Counter[str] = Counter()
    if unused:
        remarks["Left out, since they belong to no glossed example: {:,} of the lines"] += unused
    return read_examples(examples, choices, remarks)


def count_glossed_lines(text: str) -> int:
    """Count the lines that surely gloss the line above them."""
    page = _Page(text.splitlines())
    return sum(page.is_surely_glossed(place) for place in range(len(page.lines) - 1))


def is_aligned_text(text: str) -> bool:
    """Tell whether a text is mainly examples, or has too many of them to be read as prose."""
    if are_labelled(text.splitlines()):
        return True
    count = count_glossed_lines(text)
    return count >= 3 or 8 * count >= max(sum(bool(line.strip()) for line in text.splitlines()), 1)


class _Page:
    """The lines of a file, without their examples' numbers and the notes in their margins."""

    def __init__(self, lines: Iterable[str]):
        self.lines: list[str] = []
        self.is_numbered: list[bool] = []
        for line in lines:
            found = _NUMBER.match(line)
            number = found[0] if found else ""
            self.is_numbered.append(bool(number.strip()))
            self.lines.append(re.sub(r"\S", " ", number) + line[len(number) :])
        self.words = [spelled_words(line) if len(line) < _LONGEST_LINE else [] for line in self.lines]
        for place in range(len(self.lines) - 1):
            self._drop_margin_note(place)

    def is_surely_glossed(self, place: int) -> bool:
        """Tell whether the next line glosses this one, in a way that prose and tables never seem to."""
        forms, glosses = self._pair(place)
        if len(forms) != len(glosses) or any(map(has_standard_label, forms)) or self._are_alike(place):
            return False
        labelled = sum(map(has_standard_label, glosses))
        if labelled and 5 * labelled >= len(glosses):
            return not _have_boundaries(forms) or self._have_same_boundaries(place) or 2 * labelled >= len(glosses)
        is_padded = all(_PADDING.search(line.strip()) for line in self.lines[place : place + 2])
        is_set_off = is_padded or (self._have_same_boundaries(place) and any(map(has_label, glosses)))
        return is_set_off and self._is_quoted(place + 2) and not self._is_quoted(place + 1)

    def block_size(self, place: int, choices: Choices) -> int:
        """Return how many lines of text, morphemes, glosses and tags start here, or 0 if none do."""
        # The sentence as it is written may stand above its morphemes.
        if self._are_alike(place) and self._is_glossed(place + 1):
            size = 3
        elif self._is_glossed(place) and not self.is_surely_glossed(place + 1):
            size = 2
        else:
            return 0
        if place + size < len(self.lines) and not self.is_numbered[place + size]:
            last, following = self.words[place + size - 1 : place + size + 1]
            is_tagged = any(
                are_tags(line, choices.tags) and all(len(word) < 16 for word in line) for line in (last, following)
            )
            if len(last) == len(following) > 1 and is_tagged and not self._is_quoted(place + size):
                is_gloss = any(map(has_label, following)) and not all(map(is_grammatical, following))
                return size + (is_gloss or are_tags(following, choices.tags))
        return size

    def continues(self, place: int, example: Example) -> bool:
        """Tell whether this block goes on with an example that has no translation yet."""
        is_ended = str(example.blocks[-1][0]).rstrip().endswith((".", "?", "!"))
        if self.is_numbered[place]:
            return False
        return not is_ended if not self.lines[place - 1].strip() else not is_ended or self._is_translated_soon(place)

    def translation(self, place: int, choices: Choices) -> tuple[str, int]:
        """Return the translation that starts here, if one does, and the place after it."""
        # Only its quotes tell a translation after a blank line from the paper's prose.
        if place + 1 < len(self.lines) and not self.lines[place].strip() and self._is_quoted(place + 1):
            place += not self.block_size(place + 1, choices)
        start = place
        while place < min(len(self.lines), start + _LONGEST_TRANSLATION) and self.lines[place].strip():
            if self.is_numbered[place] or self.block_size(place, choices):
                break
            place += 1
            is_closed = _CLOSING_QUOTE.search(" ".join(self.lines[start:place]).strip()[1:])
            if is_closed or not self._is_quoted(start):
                break
        return cleaned(" ".join(self.lines[start:place])), place

    def _drop_margin_note(self, place: int) -> None:
        """Take a note off the end of a line, if the next line has a gloss for each word but the note's."""
        if self.words[place] and (note := _MARGIN_NOTE.search(self.lines[place])):
            line = self.lines[place][: note.start()]
            words, glosses = spelled_words(line), self.words[place + 1]
            if len(words) == len(glosses) and any(map(has_label, glosses)):
                self.lines[place], self.words[place] = line, words

    def _is_glossed(self, place: int) -> bool:
        """Tell whether the next line glosses this one, in a file that is known to hold examples."""
        forms, glosses = self._pair(place)
        if not forms or not glosses or self.is_numbered[place + 1] or self._are_alike(place):
            return False
        labelled = sum(map(has_label, glosses))
        is_close = abs(len(forms) - len(glosses)) <= max(1, len(forms) / 3)
        if is_close and labelled > 2 * sum(map(has_label, forms)) and 5 * labelled >= len(glosses):
            return not self._is_quoted(place + 1)
        is_padded = all(_PADDING.search(line.strip()) for line in self.lines[place : place + 2])
        is_set_off = is_padded or self._have_same_boundaries(place) or self._is_quoted(place + 2)
        # Or it has the place of a gloss, between a line that opens a paragraph and the one that ends it.
        is_middle = (
            (not place or not self.words[place - 1]) and self._has_words(place + 2) and not self._has_words(place + 3)
        )
        is_unpunctuated = not self.lines[place + 1].rstrip().endswith((".", "?", "!"))
        is_likely = (is_set_off or (is_middle and is_unpunctuated)) and not self._is_quoted(place + 1)
        return len(forms) == len(glosses) and is_likely

    def _is_translated_soon(self, place: int) -> bool:
        return any(self._is_quoted(later) for later in range(place + 2, place + 5))

    def _pair(self, place: int) -> tuple[list[str], list[str]]:
        return (self.words[place], self.words[place + 1]) if place + 1 < len(self.lines) else ([], [])

    def _has_words(self, place: int) -> bool:
        return place < len(self.lines) and bool(self.words[place])

    def _are_alike(self, place: int) -> bool:
        """Tell whether the next line spells this one again. A gloss does not, however many names it repeats."""
        forms, others = self._pair(place)
        return not any(map(has_standard_label, others)) and are_alike([(" ".join(forms), " ".join(others))])

    def _have_same_boundaries(self, place: int) -> bool:
        return have_same_boundaries([(self.lines[place], self.lines[place + 1])])

    def _is_quoted(self, place: int) -> bool:
        if place >= len(self.lines):
            return False
        line = split_judgement(self.lines[place])[1].strip()
        return line.startswith(_OPENING_QUOTES) and not _PADDING.search(line)


def _have_boundaries(words: Sequence[str]) -> bool:
    return any("-" in word or "=" in word for word in words)
