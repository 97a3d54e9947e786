"""A spaCy pipeline component. It keeps the Doc's tokens, and any sentence boundaries that the Doc has."""

import multiprocessing
import shutil
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from spacy.parts_of_speech import IDS
from spacy.scorer import Scorer
from spacy.tokens import Doc, Token
from spacy.training import Example
from spacy.util import minibatch

from fewtrees.corpus.sentence import MAX_WORDS, Sentence, Word, misc_value
from fewtrees.model.model import Model, load
from fewtrees.model.storage.manifest import CHECKPOINT, MANIFEST
from fewtrees.utils.threads import use_threads

_EXTENSIONS = ("arc_prob", "head_prob")


class Component:
    """Tags and parses spaCy's Docs with a fewtrees model.

    The model is loaded when it is first needed, since `spacy.load` names the saved copy only after making this.
    """

    def __init__(self, model: str, fast: bool, device: str):
        # A name that is no folder may be that of a model which comes with fewtrees.
        self._model = Path(model).resolve() if Path(model).exists() else Path(model)
        self._fast = fast
        self._device = device
        self._loaded: Model | None = None
        for name in _EXTENSIONS:
            if not Token.has_extension(name):
                Token.set_extension(name, default=None)

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle the component without its model, which a worker process loads again from the folder."""
        return Component, (str(self._model), self._fast, self._device)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def to_disk(self, path: Path, exclude: Iterable[str] = ()) -> None:
        """Save a copy of the model with the pipeline, so that the pipeline can be moved and packaged."""
        if self._model.is_dir() and self._model != Path(path).resolve():
            if (Path(path) / MANIFEST).exists():
                shutil.rmtree(path)
            shutil.copytree(self._model, path, ignore=shutil.ignore_patterns(CHECKPOINT), dirs_exist_ok=True)

    def from_disk(self, path: Path, exclude: Iterable[str] = ()) -> "Component":
        """Use the saved copy of the model. A pipeline that 0.1.0 saved has none, and goes by the path in its config."""
        if (Path(path) / MANIFEST).exists():
            self._model = Path(path).resolve()
            self._loaded = None
        return self

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        """Score examples for `nlp.evaluate`, as spaCy's components do: punctuation's arcs do not count."""
        examples = list(examples)
        scores = Scorer.score_spans(examples, "sents", has_annotation=lambda doc: doc.has_annotation("SENT_START"))
        scores |= Scorer.score_deps(
            examples, "dep", getter=lambda token, _: token.dep_.lower(), ignore_labels=["punct"]
        )
        for name in ("tag", "pos", "lemma"):
            scores |= Scorer.score_token_attr(examples, name)
        return scores | Scorer.score_token_attr(examples, "morph", getter=lambda token, _: token.morph.key)

    @property
    def _loaded_model(self) -> Model:
        self._loaded = self._loaded or load(self._model, fast=self._fast, device=self._device)
        return self._loaded

    def pipe(self, docs: Iterable[Doc], batch_size: int = 128) -> Iterator[Doc]:
        """Parse Docs in batches, and yield each with its annotation filled in."""
        if multiprocessing.parent_process():
            # A forked worker would wait for ever on its parent's threads, and the other workers need the cores.
            use_threads(1)
        for batch in minibatch(docs, batch_size):
            by_doc = [self._sentences(doc) for doc in batch]
            parsed = self._parse([list(map(_unparsed, sentences)) for sentences in by_doc])
            for doc, sentences in zip(batch, by_doc, strict=True):
                _fill(doc, [(tokens, next(parsed)) for tokens in sentences])
                yield doc

    def _parse(self, by_doc: list[list[Sentence]]) -> Iterator[Sentence]:
        """Parse the Docs' sentences. A starter reads each Doc as its corpus, so none depends on the rest of a batch."""
        model = self._loaded_model
        if not model.reads_corpus:
            yield from model.parser.parse(chain.from_iterable(by_doc))
            return
        for sentences in by_doc:
            parser, _ = model.adapted(sentences, ())
            yield from parser.parse(sentences)

    def _sentences(self, doc: Doc) -> list[list[Token]]:
        """Return a Doc's tokens other than white space, by sentence. The model finds boundaries if the Doc has none."""
        if len(doc) and doc.has_annotation("SENT_START") and any(token.is_sent_start is not None for token in doc[1:]):
            starts = {sentence.start_char for sentence in doc.sents}
        else:
            found = self._loaded_model.reader(ranges=True).text(doc.text)
            starts = {int((misc_value(next(s.tokens()).misc, "TokenRange") or "0").partition(":")[0]) for s in found}
        sentences: list[list[Token]] = []
        is_new = True
        for token in doc:
            if token.idx in starts:
                is_new = True
            if not token.is_space:
                if is_new or len(sentences[-1]) == MAX_WORDS:
                    sentences.append([])
                sentences[-1].append(token)
                is_new = False
        return sentences


def _unparsed(tokens: list[Token]) -> Sentence:
    return Sentence([Word(number, token.text) for number, token in enumerate(tokens, 1)])


def _fill(doc: Doc, sentences: list[tuple[list[Token], Sentence]]) -> None:
    """Write the parses into the Doc. White space hangs from the token before it, or else from the first word."""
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
            upos = word.upos or ""
            # spaCy refuses a coarse tag that is not UD's.
            token.pos_ = "X" if upos and upos not in IDS else upos
            token.tag_ = word.xpos or upos
            token.lemma_ = word.lemma or ""
            features = [feature for feature in (word.feats or "").split("|") if feature.count("=") == 1]
            token.set_morph("|".join(features))
            for name in _EXTENSIONS:
                token._.set(name, getattr(word, name))
    # spaCy stores a head as its distance from the token, in an unsigned integer.
    rows = [((head - token) % 2**64, doc.vocab.strings.add(relation)) for token, (head, relation) in enumerate(arcs)]
    doc.from_array(["HEAD", "DEP"], np.array(rows, np.uint64))
