"""A spaCy pipeline component. It keeps the Doc's tokens, and any sentence boundaries that the Doc has."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from spacy.parts_of_speech import IDS
from spacy.tokens import Doc, Token
from spacy.util import minibatch

from fewtrees.corpus.sentence import MAX_WORDS, Sentence, Word, misc_value
from fewtrees.pipeline.pipeline import load_pipeline

_EXTENSIONS = ("arc_prob", "head_prob")


class Component:
    def __init__(self, model: str, fast: bool, device: str):
        self._arguments = model, fast, device
        self._pipeline = load_pipeline(Path(model), fast, device=device)

    def __reduce__(self) -> tuple[object, ...]:
        """A worker process loads the model again from its folder."""
        return Component, self._arguments

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 128) -> Iterator[Doc]:
        # Here, so that worker processes have them too.
        for name in _EXTENSIONS:
            if not Token.has_extension(name):
                Token.set_extension(name, default=None)
        for batch in minibatch(docs, batch_size):
            by_doc = [self._sentences(doc) for doc in batch]
            parsed = self._pipeline.annotate([_unparsed(tokens) for sentences in by_doc for tokens in sentences])
            for doc, sentences in zip(batch, by_doc, strict=True):
                _fill(doc, [(tokens, next(parsed)) for tokens in sentences])
                yield doc

    def _sentences(self, doc: Doc) -> list[list[Token]]:
        """Without white-space tokens."""
        if len(doc) and doc.has_annotation("SENT_START") and any(token.is_sent_start is not None for token in doc[1:]):
            starts = {sentence.start_char for sentence in doc.sents}
        else:
            found = self._pipeline.reader(ranges=True).text(doc.text)
            starts = {int((misc_value(next(s.tokens()).misc, "TokenRange") or "0").partition(":")[0]) for s in found}
        sentences: list[list[Token]] = []
        is_new = True
        for token in doc:
            is_new |= token.idx in starts
            if not token.is_space:
                if is_new or len(sentences[-1]) == MAX_WORDS:
                    sentences.append([])
                sentences[-1].append(token)
                is_new = False
        return sentences


def _unparsed(tokens: list[Token]) -> Sentence:
    return Sentence([Word(number, token.text) for number, token in enumerate(tokens, 1)])


def _fill(doc: Doc, sentences: list[tuple[list[Token], Sentence]]) -> None:
    """White space hangs from the token before it, or at the start from the first word."""
    if not len(doc):
        return
    first = sentences[0][0][0].i if sentences else 0
    arcs = [(first if token.i <= first else token.i - 1, "dep" if sentences or token.i else "ROOT") for token in doc]
    for token in doc:
        if token.is_space:
            token.pos_, token.tag_, token.lemma_ = "SPACE", "_SP", token.text
    for tokens, sentence in sentences:
        for token, word in zip(tokens, sentence.words, strict=True):
            arcs[token.i] = (tokens[word.head - 1].i, word.deprel or "dep") if word.head else (token.i, "ROOT")
            # spaCy refuses a coarse tag that is not UD's.
            token.pos_ = word.upos if word.upos and word.upos in IDS else "X" * bool(word.upos)
            token.tag_, token.lemma_ = word.xpos or word.upos or "", word.lemma or ""
            features = [feature for feature in (word.feats or "").split("|") if feature.count("=") == 1]
            token.set_morph("|".join(features))
            for name in _EXTENSIONS:
                token._.set(name, getattr(word, name))
    rows = [((head - token) % 2**64, doc.vocab.strings.add(relation)) for token, (head, relation) in enumerate(arcs)]
    doc.from_array(["HEAD", "DEP"], np.array(rows, np.uint64))
