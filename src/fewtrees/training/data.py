"""Reading what the user gave for training, and saying what was made of it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from fewtrees.corpus.downloads import located_file
from fewtrees.corpus.files import StrPath
from fewtrees.corpus.sentence import Sentence, count_heads, count_words
from fewtrees.corpus.treebank import TreebankReader, find_files
from fewtrees.errors import InputError, warn
from fewtrees.pipeline.manifest import Role, Source
from fewtrees.render.terminal import printable
from fewtrees.training.borrowing import adapted
from fewtrees.training.held_out import HeldOutSettings, has_arcs, wording
from fewtrees.trees.eisner import crossing_arcs

_MAX_XPOS = 1000


@dataclass(frozen=True)
class TrainingData:
    train: list[Sentence]
    dev: list[Sentence]
    sources: list[Source]
    related: list[Sentence] = field(default_factory=list)

    @property
    def own_heads(self) -> int:
        """Where other trees stand in for the user's, confidence must be as low as that of the smallest treebank."""
        return count_heads(self.train) if any(source.role == "train" for source in self.sources) else 1

    def thinned(self, settings: HeldOutSettings) -> "TrainingData":
        """With only as many dev trees as scores and calibration need."""
        trees = list(filter(has_arcs, self.dev))
        return replace(self, dev=trees[:: max(1, round(count_words(trees) / settings.dev_words))])


def load_data(
    treebanks: Sequence[StrPath],
    dev: StrPath | None,
    *,
    encoding: str | None,
    skip_invalid: bool,
    trust_drafts: bool,
    say: Callable[[str], None],
    related: Sequence[StrPath] = (),
) -> TrainingData:
    """With no `treebanks`, the related ones are the training data."""
    files = find_files(treebanks)
    dev_files = files.dev if dev is None else [Path(located_file(dev))]
    train_files = [path for path in files.train if path.resolve() not in map(Path.resolve, dev_files)]
    if not train_files and (treebanks or not related):
        found = ", ".join(str(path) for path in dev_files + files.test) or "none"
        raise InputError(f"there is no file to train on (dev and test files: {found}). Name the one to use.")
    reader, sources = TreebankReader(encoding, trust_drafts), []

    def read_all(paths: list[Path], role: Role) -> list[Sentence]:
        sentences = []
        for path in {path.resolve(): path for path in paths}.values():
            own = reader.read(path)
            found = str(path.resolve()) if role != "related" else None
            sources.append(Source(printable(path.name), role, len(own), count_words(own), found))
            say(f"Read {path} ({role}): {len(own):,} sentences, {count_words(own):,} words.")
            sentences += own
        return sentences

    data = TrainingData(read_all(train_files, "train"), read_all(dev_files, "dev"), sources)
    for treebank in related:
        its = find_files([treebank])
        trees = read_all(its.train + its.dev, "related")
        if not any(map(has_arcs, trees)) and not reader.faults:
            raise InputError("holds no tree to learn from, outside any test file. Name the file to use.", treebank)
        if train_files:
            data.related.extend(adapted(trees, data.train))
        else:
            data.train.extend(trees)
    for path in files.test:
        say(f"Left {path} alone: it is a test file.")
    _report_faults(reader.faults, skip_invalid)
    _report_guesses(reader.guesses)
    if not any(map(has_arcs, data.train)):
        raise InputError(
            "holds no confirmed head to learn from. Annotate the HEAD column.", [*train_files, *related][0]
        )
    _skip_runaway_xpos(data.train)
    return replace(data, dev=_unseen(data.dev, data.train + data.related))


def root_relation(sentences: list[Sentence]) -> str | None:
    words = [word for sentence in sentences for word in sentence.words if word.deprel]
    at_root = Counter(word.deprel for word in words if word.head == 0)
    return at_root.most_common(1)[0][0] if at_root else "root" if words else None


def crossing_share(sentences: list[Sentence]) -> float:
    trees = [np.array([-1 if word.head is None else word.head for word in s.words]) for s in sentences]
    return sum(map(crossing_arcs, trees)) / sum(int((heads >= 0).sum()) for heads in trees)


def _report_faults(faults: list[str], skip_invalid: bool) -> None:
    listing = "".join(f"\n  {fault}" for fault in faults)
    count = "1 sentence is" if len(faults) == 1 else f"{len(faults):,} sentences are"
    if faults and not skip_invalid:
        raise InputError(f"{count} invalid:{listing}\nCorrect them, or train on the rest with --skip-invalid.")
    if faults:
        warn(f"{count} invalid, and skipped:{listing}")


def _report_guesses(counts: list[int]) -> None:
    if counts:
        warn(
            f"{sum(counts):,} values in {len(counts):,} draft sentences are a model's unchecked guesses, and count "
            "as unknown. To confirm them, run 'fewtrees accept FILE' or delete a sentence's '# draft' line; "
            "to use them as they are, pass --trust-drafts."
        )


def _unseen(dev: list[Sentence], train: list[Sentence]) -> list[Sentence]:
    seen = set(map(wording, train))
    unseen = [sentence for sentence in dev if wording(sentence) not in seen]
    # Short sentences recur by chance, and that is no news.
    if len(unseen) < 0.9 * len(dev):
        warn(f"{len(dev) - len(unseen):,} dev sentences are in the training data too, so scores leave them out.")
    return unseen


def _skip_runaway_xpos(sentences: list[Sentence]) -> None:
    words = [word for sentence in sentences for word in sentence.words]
    if (count := len({word.xpos for word in words})) >= _MAX_XPOS:
        warn(f"XPOS holds {count:,} different values, too many for a tag set. The column is skipped.")
        for word in words:
            word.xpos = None
