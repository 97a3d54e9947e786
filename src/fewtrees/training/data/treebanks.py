"""Reading the treebanks that a training is given, and saying what was made of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fewtrees.corpus.advice import has_advice
from fewtrees.corpus.downloads import located_file
from fewtrees.corpus.example_trees import check_has_trees
from fewtrees.corpus.sentence import Sentence, about, count_heads, count_words, has_arcs
from fewtrees.corpus.treebank import TreebankReader, find_files
from fewtrees.errors import InputError, warn
from fewtrees.features.counts.corpus import CorpusSample
from fewtrees.model.decoding.lemmas import forget_typos_lemmas
from fewtrees.model.storage.manifest import Role, Source
from fewtrees.training.data.held_out import HeldOutSettings, wording
from fewtrees.training.options import RunOptions
from fewtrees.trees.eisner import crossing_arcs
from fewtrees.utils.files import StrPath
from fewtrees.utils.terminal import printable

_MAX_XPOS = 1000
_FAULTS_LISTED = 200


@dataclass(frozen=True)
class TrainingData:
    """The trees to train on and to score on, and a record of the files that they came from."""

    train: list[Sentence]
    dev: list[Sentence]
    sources: list[Source]
    # In cross-validation, the fold. Nothing is learned from it, but the model records if its starter saw any of it.
    kept_out: Sequence[Sentence] = ()
    # A sample of the drafts in which nothing is confirmed. A network that reads counts takes them as its corpus.
    drafts: Sequence[Sentence] = ()
    # The sentences that have advice and no confirmed arc, and whether their advice has taken the place of all trees.
    advised: Sequence[Sentence] = ()
    is_all_advice: bool = False

    @classmethod
    def of(cls, sentences: list[Sentence], name: str) -> "TrainingData":
        """Make training data from sentences that have been read already, and record them under this name."""
        return cls(sentences, [], [Source(printable(name), "train", len(sentences), count_words(sentences))])

    @property
    def has_own_trees(self) -> bool:
        """Whether the user gave trees of the language itself, and not only stand-ins such as a relative's."""
        return not self.is_all_advice and any(source.role == "train" for source in self.sources)

    @property
    def own_heads(self) -> int:
        """The number of heads that the user gave, which sets how confident the model may be.

        It is 1 where other trees stand in, so that confidence is as low as for the smallest treebank.
        """
        return count_heads(self.train) if self.has_own_trees else 1

    def thinned(self, settings: HeldOutSettings) -> "TrainingData":
        """Return the data with only as many dev trees as scores and calibration need."""
        trees = list(filter(has_arcs, self.dev))
        return replace(self, dev=trees[:: max(1, round(count_words(trees) / settings.dev_words))])


def load_data(treebanks: Sequence[StrPath], dev: StrPath | None, options: RunOptions) -> TrainingData:
    """Find and read the training and dev files. There may be no `treebanks`, where other sources stand in for them."""
    files = find_files(treebanks)
    dev_files = files.dev if dev is None else [Path(located_file(dev))]
    train_files = [path for path in files.train if path.resolve() not in map(Path.resolve, dev_files)]
    if treebanks and not train_files:
        found = ", ".join(str(path) for path in dev_files + files.test) or "none"
        raise InputError(f"there is no file to train on (dev and test files: {found}). Name the one to use.")
    trees, sources = read_trees({"train": train_files, "dev": dev_files}, options)
    for path in files.test:
        options.reporter.say(f"Left {path} alone: it is a test file.")
    advised = [
        sentence for sentence in trees["train"] + trees["raw"] if has_advice(sentence) and not has_arcs(sentence)
    ]
    if treebanks and not (advised or any(map(has_arcs, trees["train"]))):
        raise InputError("holds no confirmed head to learn from. Annotate the HEAD column.", train_files[0])
    drafts = CorpusSample(trees["raw"]).sentences()
    return TrainingData(trees["train"], unseen(trees["dev"], trees["train"]), sources, drafts=drafts, advised=advised)


def read_trees(
    files: Mapping[Role, list[Path]], options: RunOptions
) -> tuple[dict[Role, list[Sentence]], list[Source]]:
    """Return each role's sentences, and a record of each file. The faults of all the files are reported together.

    The role "raw" gets the training files' drafts in which nothing is confirmed, as bare words.
    """
    reader = TreebankReader(options.encoding, options.trust_drafts)
    sources = []
    trees: dict[Role, list[Sentence]] = {role: [] for role in files}
    for role, paths in files.items():
        for path in {path.resolve(): path for path in paths}.values():
            check_has_trees(path, options.encoding)
            sentences = _with_forms(reader.read(path), path)
            _forget_repeated_features(sentences)
            forget_typos_lemmas(sentences)
            _report_repeated_ids(sentences)
            found = str(path.resolve()) if role != "related" else None
            words = count_words(sentences)
            sources.append(Source(printable(path.name), role, len(sentences), words, found))
            options.reporter.say(f"Read {path} ({role}): {len(sentences):,} sentences, {words:,} words.")
            trees[role] += sentences
        if role == "train":
            trees["raw"] = reader.unparsed.copy()
    _report_faults(reader.faults, options.skip_invalid)
    # Whoever trains on advised drafts knows that they are drafts.
    if not (options.expects_drafts or any(has_advice(sentence) for read in trees.values() for sentence in read)):
        _report_guesses(reader.guesses)
    for role in trees.keys() - {"dev"}:
        _skip_runaway_xpos(trees[role])
    return trees, sources


def unseen(dev: list[Sentence], train: list[Sentence]) -> list[Sentence]:
    """Return the dev sentences that are not in the training data, with a warning if many are."""
    seen = set(map(wording, train))
    new = [sentence for sentence in dev if wording(sentence) not in seen]
    # Short sentences recur by chance, and that is no news.
    if len(new) < 0.9 * len(dev):
        warn(f"{len(dev) - len(new):,} dev sentences are in the training data too, so scores leave them out.")
    return new


def crossing_share(sentences: list[Sentence]) -> float:
    """Return the share of the known arcs that are not projective."""
    trees = [np.array([-1 if word.head is None else word.head for word in s.words]) for s in sentences]
    return sum(map(crossing_arcs, trees)) / sum(int((heads >= 0).sum()) for heads in trees)


def _with_forms(sentences: list[Sentence], path: Path) -> list[Sentence]:
    """Leave out the sentences that have _ for every word, as UD ships those whose text it has no licence for."""
    kept = [sentence for sentence in sentences if any(word.form != "_" for word in sentence.words)]
    remedy = "Put the words back, as the treebank's README describes"
    if sentences and not kept:
        raise InputError(f"every FORM is _, so there are no words to learn from. {remedy}, or use another.", path)
    if len(kept) < len(sentences):
        warn(f"{len(sentences) - len(kept):,} sentences have _ for every FORM, and are left out. {remedy}.", path)
    return kept


def _forget_repeated_features(sentences: list[Sentence]) -> None:
    """Treat FEATS that name a feature twice as unknown, since a model would learn them as they stand and write them."""
    faulty = [(sentence, word) for sentence in sentences for word in sentence.words if _repeats_a_feature(word.feats)]
    if faulty:
        sentence, word = faulty[0]
        cause = f"word {word.id} has a feature twice ({word.feats}), so its FEATS count as unknown"
        others = f", as do those of {len(faulty) - 1:,} more such words" if len(faulty) > 1 else ""
        warn(about(sentence, f"{cause}{others}. Keep one value, or join them as in Number=Plur,Sing."))
    for _, word in faulty:
        word.feats = None


def _repeats_a_feature(feats: str | None) -> bool:
    names = [feature.partition("=")[0] for feature in (feats or "").split("|") if "=" in feature]
    return len({*names}) < len(names)


def _report_repeated_ids(sentences: list[Sentence]) -> None:
    """Warn if two sentences have the same sent_id."""
    seen = set()
    repeats = []
    for sentence in sentences:
        name = sentence.sent_id
        if name and name in seen:
            repeats.append(sentence)
        seen.add(name)
    if repeats:
        others = f", and {len(repeats) - 1:,} more sentences repeat one" if len(repeats) > 1 else ""
        warn(about(repeats[0], f"an earlier sentence has this sent_id{others}. All are used, but UD needs unique IDs."))


def _report_faults(faults: list[str], skip_invalid: bool) -> None:
    """List the invalid sentences: in an error, or in a warning if they are to be skipped."""
    listing = "".join(f"\n  {fault}" for fault in faults[:_FAULTS_LISTED])
    if len(faults) > _FAULTS_LISTED:
        listing += f"\n  and {len(faults) - _FAULTS_LISTED:,} more, which 'fewtrees check' lists."
    count = "1 sentence is" if len(faults) == 1 else f"{len(faults):,} sentences are"
    if faults and not skip_invalid:
        raise InputError(f"{count} invalid:{listing}\nCorrect them, or train on the rest with --skip-invalid.")
    if faults:
        warn(f"{count} invalid, and skipped:{listing}")


def _report_guesses(counts: list[int]) -> None:
    """Warn that drafts' guesses are not learned. `counts` has the number of guesses in each draft."""
    if counts:
        warn(
            f"{sum(counts):,} values in {len(counts):,} draft sentences are a model's unchecked guesses, and count "
            "as unknown. To confirm them, run 'fewtrees accept FILE' or delete a sentence's '# draft' line; "
            "to use them as they are, pass --trust-drafts."
        )


def _skip_runaway_xpos(sentences: list[Sentence]) -> None:
    """Drop the XPOS column if it has too many values to be a tag set, as when it holds sentence numbers."""
    words = [word for sentence in sentences for word in sentence.words]
    count = len({word.xpos for word in words})
    if count >= _MAX_XPOS:
        warn(f"XPOS holds {count:,} different values, too many for a tag set. The column is skipped.")
        for word in words:
            word.xpos = None
