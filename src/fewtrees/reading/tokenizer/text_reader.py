"""Plain text to sentences of words, as a stream, recording the original spacing."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby

from fewtrees.corpus.sentence import MAX_WORDS, MultiwordToken, Sentence, Word
from fewtrees.corpus.spacing import escape, line_ends, nfc, range_item, space_after_items
from fewtrees.errors import warn
from fewtrees.features.spelling import APOSTROPHES
from fewtrees.reading.tokenizer.pretokens import PreToken, spell
from fewtrees.reading.tokenizer.rule_segmenter import BETWEEN_PARAGRAPHS, RuleSegmenter
from fewtrees.reading.tokenizer.rules import Boundary
from fewtrees.reading.tokenizer.splits import SplitRule


@dataclass(slots=True)
class _Token:
    """A token that has been found in the text, before it is split into words."""

    pretokens: list[PreToken]
    line: int
    starts_sentence: bool
    # The probability that it starts and ends where it does, and nowhere between.
    probability: float
    space_after: str = " "

    @property
    def raw(self) -> str:
        return self.pretokens[0].raw + "".join([pretoken.space + pretoken.raw for pretoken in self.pretokens[1:]])


@dataclass(frozen=True)
class TextReader:
    """Reads running text into sentences. With `one_per_line`, each line is one, and only its tokens are found."""

    segmenter: RuleSegmenter
    source: str | None = None
    one_per_line: bool = False
    ranges: bool = False

    def sentences(self, chunks: Iterable[str]) -> Iterator[Sentence]:
        """Yield the sentences of a text that arrives in chunks, in bounded memory."""
        tokens: list[_Token] = []
        for token in self._tokens(self.segmenter.pretokens(chunks)):
            if tokens and (token.starts_sentence or len(tokens) > MAX_WORDS):
                yield from self._within_limit(tokens, token.starts_sentence)
            tokens.append(token)
        yield from self._within_limit(tokens, True)

    def _tokens(self, pretokens: Iterable[PreToken]) -> Iterator[_Token]:
        """Join pre-tokens into tokens, and yield each once the space after it is known."""
        token = None
        line = 1
        inside_token = Boundary.INSIDE_TOKEN
        sentence_gaps = {BETWEEN_PARAGRAPHS} if self.one_per_line else {BETWEEN_PARAGRAPHS, Boundary.BETWEEN_SENTENCES}
        for pretoken, gap, probability in self.segmenter.decide_gaps(self._paragraphs(pretokens)):
            line += line_ends(pretoken.space)
            if token:
                token.probability *= probability
                if gap == inside_token:
                    token.pretokens.append(pretoken)
                    continue
                # The end of a file separates tokens as a space does.
                token.space_after = pretoken.space if pretoken.space or pretoken.text else " "
                yield token
            token = _Token([pretoken], line, gap in sentence_gaps, probability)

    def _paragraphs(self, pretokens: Iterable[PreToken]) -> Iterator[Iterable[PreToken]]:
        """Yield the pre-tokens of each paragraph, or of each line if lines are sentences."""
        count = 0

        def paragraph_number(pretoken: PreToken) -> int:
            nonlocal count
            if line_ends(pretoken.space) >= (1 if self.one_per_line else 2):
                count += 1
            return count if pretoken.text else -1

        # The empty pre-token at the end is a paragraph of its own.
        return (paragraph for _, paragraph in groupby(pretokens, paragraph_number))

    def _within_limit(self, tokens: list[_Token], complete: bool) -> Iterator[Sentence]:
        """Take sentences off the front of the list of tokens: all if it is complete, and otherwise one.

        A sentence that has too many words is cut at the limit.
        """
        while tokens:
            size = len(tokens)
            sentence = self._sentence(tokens)
            # A line is a given sentence, so one that is too long is passed on, to be refused.
            if len(sentence.words) > MAX_WORDS and not self.one_per_line:
                message = f"a sentence runs past the limit of {MAX_WORDS:,} words, and is split there."
                warn(message, self.source, tokens[0].line)
                while len(sentence.words) > MAX_WORDS:
                    excess = len(sentence.words) - MAX_WORDS
                    size -= max(1, excess * size // len(sentence.words))
                    sentence = self._sentence(tokens[:size])
            del tokens[:size]
            yield sentence
            if not complete:
                return

    def _sentence(self, tokens: list[_Token]) -> Sentence:
        """Make a sentence of these tokens, splitting those that hold several words."""
        sentence = Sentence([], source=self.source, line=tokens[0].line)
        forms = [spell(token.pretokens) for token in tokens]
        splits = self.segmenter.choose_splits(list(map(self.segmenter.plain, forms)))
        for token, form, split in zip(tokens, forms, splits, strict=True):
            probability = token.probability * split.probability
            for text, misc in self._parts(sentence, token, form, split.rule):
                sentence.words.append(Word(len(sentence.words) + 1, text, misc=misc, form_prob=probability))
        first = tokens[0].pretokens[0]
        if first.space and first.start == len(first.space):
            next(sentence.tokens()).misc.append(f"SpacesBefore={escape(first.space)}")
        elif line_ends(first.space) >= 2:
            sentence.comments.append("# newpar")
        return sentence

    def _parts(
        self, sentence: Sentence, token: _Token, form: str, rule: SplitRule | None
    ) -> list[tuple[str, list[str]]]:
        """Return the form and MISC of each of a token's words. A multiword token is also added to the sentence."""
        if rule is None:
            return [(form, self._misc(token, form))]
        words = self._split(form, rule)
        if rule.multiword:
            first = len(sentence.words) + 1
            sentence.multiwords.append(MultiwordToken(first, first + len(words) - 1, form, self._misc(token, form)))
            return [(word, []) for word in words]
        spans = _spans(token.raw, words, nfc)
        return [(word, self._misc(token, form, *span)) for word, span in zip(words, spans, strict=True)]

    def _split(self, form: str, rule: SplitRule) -> list[str]:
        """Split a form by a rule that was learned on plain forms, keeping its marks and apostrophes as typed."""
        plain = self.segmenter.plain(form)
        words = rule.apply(plain)
        if plain == form:
            return words
        if "".join(words) == plain:
            return [form[start:end] for start, end in _spans(form, words, self.segmenter.plain)]
        apostrophe = next((c for c in form if c in APOSTROPHES and c not in plain), "'")
        return [word.replace("'", apostrophe) for word in words]

    def _misc(self, token: _Token, form: str, start: int = 0, end: int | None = None) -> list[str]:
        """Return the MISC items for the spacing and the range of a token, or of its part from `start` to `end`."""
        items = space_after_items(token.space_after if end is None else "")
        if " " in form and nfc(token.raw) != form:
            items.append(f"SpacesInToken={escape(nfc(token.raw))}")
        if self.ranges:
            offset = token.pretokens[0].start
            items.append(range_item(offset + start, offset + (end or len(token.raw))))
        return items


def _spans(text: str, pieces: list[str], normalised: Callable[[str], str]) -> Iterator[tuple[int, int | None]]:
    """Return the start and the end in `text` of each piece into which its normalised form was cut."""
    sizes = accumulate(map(len, pieces[:-1]))
    cuts = [bisect_right(range(len(text)), size, key=lambda end: len(normalised(text[:end]))) - 1 for size in sizes]
    return zip([0, *cuts], [*cuts, None], strict=True)
