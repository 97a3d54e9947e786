"""Learning from unannotated text: reading it, and keeping what a model is sure of."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from fewtrees.corpus.sentence import Sentence, Word, count_words, stretches
from fewtrees.errors import InputError
from fewtrees.language.statements import Language
from fewtrees.model.storage.manifest import Source
from fewtrees.reading.reader import Reader
from fewtrees.reading.tokenizer.segmenter import Segmenter
from fewtrees.training.data.mixing import MixingConfig
from fewtrees.utils.files import StrPath
from fewtrees.utils.settings import Count, Settings, Share
from fewtrees.utils.terminal import printable

# Longer sentences of raw text are mostly lists and tables, and cost much time.
_LONGEST = 100


class RawText(Settings, frozen=True):
    """How a recipe learns from raw text.

    At most `words` are read, in equal parts from the files. Arcs of probability `sure` or more are learned.
    """

    words: Count = 1_000_000
    sure: Share = 0.6
    # Vectors are counted from a text of this many words or more, unless others were given.
    vectors_from: Count = 10_000
    vector_size: Count = 48
    borrowing: MixingConfig = MixingConfig(final_share=0.5)


def read_raw(
    paths: Sequence[StrPath],
    segmenter: Segmenter,
    language: Language,
    words: int,
    encoding: str | None,
    say: Callable[[str], None],
) -> tuple[list[Sentence], list[Source]]:
    """Read about `words` words from the files, and return the sentences and a record of each file.

    A CoNLL-U file gives only its words, and glossed text has its clitics split as the `language` says.
    """
    # With no source, the reader does not warn of entries that match nothing, as none would in plain text.
    reader = Reader(segmenter, language=replace(language, source=None))
    sentences, sources = [], []
    for path in paths:
        usable = (s for s in reader.files([path], None, encoding) if len(s.words) <= _LONGEST)
        read = next(stretches(map(words_alone, usable), words // len(paths)), [])
        if not read:
            raise InputError(f"holds no sentence of up to {_LONGEST} words. Give a file of running text.", path)
        sources.append(Source(printable(Path(path).name), "raw", len(read), count_words(read)))
        say(f"Read {path} (raw): {len(read):,} sentences, {count_words(read):,} words.")
        sentences += read
    return sentences, sources


def sure_parts(parsed: Iterable[Sentence], sure: float) -> Iterator[Sentence]:
    """Yield the parsed sentences as partial trees, which keep only the arcs of probability `sure` or more."""
    for sentence in parsed:
        yield Sentence([w if (w.arc_prob or 0) >= sure else replace(w, head=None, deprel=None) for w in sentence.words])


def words_alone(sentence: Sentence) -> Sentence:
    """Return a sentence's words and spacing, without any annotation."""
    words = [Word(w.id, w.form, misc=[item for item in w.misc if item == "SpaceAfter=No"]) for w in sentence.words]
    return Sentence(words, multiwords=sentence.multiwords)
