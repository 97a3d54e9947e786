"""Plain text to sentences of words, as a stream, recording the original spacing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from fewtrees.corpus.sentence import MAX_WORDS, MultiwordToken, Sentence, Word
from fewtrees.corpus.spacing import escape, line_ends, nfc, range_item, space_after_items
from fewtrees.errors import warn
from fewtrees.tokenizer.pretokens import PreToken, read_pretokens, spell
from fewtrees.tokenizer.rule_segmenter import Decision, RuleSegmenter
from fewtrees.tokenizer.rules import Boundary
from fewtrees.tokenizer.splits import SplitRule


@dataclass(slots=True)
class _Token:
    pretokens: list[PreToken]
    line: int
    starts_sentence: bool
    # That it starts and ends where it does, and nowhere between.
    probability: float
    space_after: str = " "


@dataclass(frozen=True)
class TextReader:
    """With `one_per_line`, lines are the sentences, and only their tokens are left to find."""

    segmenter: RuleSegmenter
    source: str | None = None
    one_per_line: bool = False
    ranges: bool = False

    def sentences(self, chunks: Iterable[str]) -> Iterator[Sentence]:
        tokens: list[_Token] = []
        for token in self._tokens(read_pretokens(chunks)):
            if tokens and (token.starts_sentence or len(tokens) > MAX_WORDS):
                yield from self._within_limit(tokens, token.starts_sentence)
            tokens.append(token)
        yield from self._within_limit(tokens, True)

    def _tokens(self, pretokens: Iterable[PreToken]) -> Iterator[_Token]:
        token, line = None, 1
        for paragraph in self._paragraphs(pretokens):
            for number, (pretoken, gap, probability) in enumerate(paragraph):
                line += line_ends(pretoken.space)
                probability = probability if number else 1.0
                if token:
                    token.probability *= probability
                if token and number and gap == Boundary.INSIDE_TOKEN:
                    token.pretokens.append(pretoken)
                    continue
                if token:
                    # The end of a file separates tokens as a space does.
                    token.space_after = pretoken.space or " " * (not pretoken.text)
                    yield token
                starts_sentence = not number or (gap == Boundary.BETWEEN_SENTENCES and not self.one_per_line)
                token = _Token([pretoken], line, starts_sentence, probability)

    def _paragraphs(self, pretokens: Iterable[PreToken]) -> Iterator[Iterable[Decision]]:
        count = 0

        def paragraph_number(pretoken: PreToken) -> int:
            nonlocal count
            count += line_ends(pretoken.space) >= (1 if self.one_per_line else 2)
            return count if pretoken.text else -1

        # The empty pre-token at the end is a paragraph of its own.
        return (self.segmenter.decide_gaps(paragraph) for _, paragraph in groupby(pretokens, paragraph_number))

    def _within_limit(self, tokens: list[_Token], complete: bool) -> Iterator[Sentence]:
        """Take sentences off the front of the list: all of it if it is complete, or else one."""
        while tokens:
            size = len(tokens)
            sentence = self._sentence(tokens)
            # A line is a given sentence, so one that is too long is passed on, to be refused.
            if len(sentence.words) > MAX_WORDS and not self.one_per_line:
                message = f"a sentence runs past the limit of {MAX_WORDS:,} words, and is split there."
                warn(message, self.source, tokens[0].line)
                while (excess := len(sentence.words) - MAX_WORDS) > 0:
                    size -= max(1, excess * size // len(sentence.words))
                    sentence = self._sentence(tokens[:size])
            del tokens[:size]
            yield sentence
            if not complete:
                return

    def _sentence(self, tokens: list[_Token]) -> Sentence:
        sentence = Sentence([], source=self.source, line=tokens[0].line)
        words, forms = sentence.words, [spell(token.pretokens) for token in tokens]
        for token, form, split in zip(tokens, forms, self.segmenter.choose_splits(forms), strict=True):
            count, probability = len(words), token.probability * split.probability
            # Most tokens are one plain word.
            if len(token.pretokens) == 1 and split.rule is None and not self.ranges:
                words.append(Word(count + 1, form, misc=space_after_items(token.space_after), form_prob=probability))
                continue
            self._add_token(sentence, token, form, split.rule)
            for word in words[count:]:
                word.form_prob = probability
        first = tokens[0].pretokens[0]
        if first.space and first.start == len(first.space):
            next(sentence.tokens()).misc.append(f"SpacesBefore={escape(first.space)}")
        elif line_ends(first.space) >= 2:
            sentence.comments.append("# newpar")
        return sentence

    def _add_token(self, sentence: Sentence, token: _Token, form: str, rule: SplitRule | None) -> None:
        def add_word(text: str, misc: list[str]) -> None:
            sentence.words.append(Word(len(sentence.words) + 1, text, misc=misc))

        def misc(start: int, end: int) -> list[str]:
            offset = token.pretokens[0].start
            items = space_after_items(token.space_after if end == len(raw) else "")
            if " " in form and nfc(raw) != form:
                items.append(f"SpacesInToken={escape(nfc(raw))}")
            return [*items, range_item(offset + start, offset + end)] if self.ranges else items

        raw = token.pretokens[0].raw + "".join([pretoken.space + pretoken.raw for pretoken in token.pretokens[1:]])
        if rule is None:
            add_word(form, misc(0, len(raw)))
        elif rule.multiword:
            words, first = rule.apply(form), len(sentence.words) + 1
            sentence.multiwords.append(MultiwordToken(first, first + len(words) - 1, form, misc(0, len(raw))))
            for word in words:
                add_word(word, [])
        else:
            words = rule.apply(form)
            for word, (start, end) in zip(words, pairwise(_raw_offsets(raw, words)), strict=True):
                add_word(word, misc(start, end))


def _raw_offsets(raw: str, pieces: list[str]) -> list[int]:
    """Where pieces of the NFC form begin and end in the text as it was written."""
    raw_offset = {len(nfc(raw[:end])): end for end in range(len(raw) + 1)}
    return [raw_offset[len("".join(pieces[:count]))] for count in range(len(pieces) + 1)]
