"""`fewtrees audit`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from fewtrees.annotation.suspects import Arc, Suspect
from fewtrees.cli.common import JsonOption, emit
from fewtrees.cli.trainer import with_trainer
from fewtrees.corpus.sentence import Sentence, count_heads
from fewtrees.corpus.treebank import TreebankReader, find_files
from fewtrees.errors import InputError, warn
from fewtrees.utils.terminal import table
from fewtrees.utils.threads import use_threads

if TYPE_CHECKING:
    from fewtrees.training.trainer import Trainer


@with_trainer
def audit(
    treebank: Annotated[Path, typer.Argument(metavar="TREEBANK", help="A CoNLL-U file, or a folder of them.")],
    model: Annotated[
        Path | None, typer.Option("--model", metavar="MODEL", help="The judge. By default, cross-validation.")
    ] = None,
    as_json: JsonOption = False,
    *,
    trainer: "Trainer",
) -> None:
    """List a treebank's arcs that are probably wrong, the most suspect first.

    Without --model, it trains models to judge by, and takes the flags of 'train' for them.
    """
    from fewtrees.annotation import audit as auditing
    from fewtrees.model.model import load
    from fewtrees.training.data.treebanks import TrainingData

    options, reporter = trainer.options, trainer.options.reporter
    files, reader = find_files([treebank]), TreebankReader(options.encoding, options.trust_drafts)
    sentences = [sentence for path in files.train + files.dev for sentence in reader.read(path)]
    for path in files.test:
        reporter.say(f"Left {path} alone: it is a test file. To audit it, name it.")
    if reader.faults:
        warn("these sentences are invalid, and are not judged:" + "".join(f"\n  {fault}" for fault in reader.faults))
    if not count_heads(sentences):
        raise InputError("holds no confirmed arc to judge. Annotate the HEAD column, or accept the drafts.", treebank)
    if model:
        use_threads(options.threads)
        judge = load(model, device=options.device)
        if {s.name for s in judge.manifest.trained_on if s.role == "train"} & {path.name for path in files.train}:
            warn("the model trained on a file of this name, and so learned its errors. Try without --model.", treebank)
        suspects = auditing.audit(judge.parser, list(reporter.counted(sentences, False)))
    else:
        suspects = auditing.cross_validated_audit(TrainingData.of(sentences, treebank.name), trainer)
    reporter.say(f"The model disputes {len(suspects):,} of {count_heads(sentences):,} arcs. Start at the top.")
    emit([msgspec.json.format(msgspec.json.encode(suspects)).decode(), "\n"] if as_json else _text(suspects, sentences))


def _text(suspects: list[Suspect], sentences: list[Sentence]) -> Iterator[str]:
    by_place = {(sentence.source, sentence.line): sentence for sentence in sentences}

    def arc(suspect: Suspect, arc: Arc, probability: float) -> list[str]:
        head = f"{arc.head} {by_place[suspect.file, suspect.line].words[arc.head - 1].form}" if arc.head else "0"
        return [f"{arc.relation or '_'} of {head}", f"{probability:.3f}"]

    rows = [
        [
            s.sent_id or f"line {s.line}",
            f"{s.word} {s.form}",
            *arc(s, s.annotated, s.probability),
            *arc(s, s.proposed, s.proposed_probability),
        ]
        for s in suspects
    ]
    yield table([["Sentence", "Word", "Annotated", "p", "Proposed", "p"], *rows], "<<<><>")
