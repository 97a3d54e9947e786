"""`fewtrees audit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from fewtrees.annotation.suspects import Arc, Suspect
from fewtrees.cli.common import ExamplesOption, JsonOption, emit
from fewtrees.cli.trainer import with_trainer
from fewtrees.corpus.sentence import Sentence, count_heads, has_arcs
from fewtrees.corpus.treebank import TreebankReader, find_files
from fewtrees.errors import InputError, warn
from fewtrees.language.file import read_language
from fewtrees.utils.terminal import table
from fewtrees.utils.threads import use_threads

if TYPE_CHECKING:
    from fewtrees.training.trainer import Trainer


@with_trainer
def audit(
    treebank: Annotated[Path, typer.Argument(metavar="TREEBANK", help="A CoNLL-U file, or a folder of them.")],
    model: Annotated[
        Path | None, typer.Option("--model", metavar="MODEL", help="The judge. By default, the starter.")
    ] = None,
    examples: ExamplesOption = None,
    cross_validate: Annotated[
        bool, typer.Option("--cross-validate", help="Train four models to judge by, which takes minutes.")
    ] = False,
    as_json: JsonOption = False,
    *,
    trainer: "Trainer",
) -> None:
    """List a treebank's arcs that are probably wrong, the most suspect first.

    The judge reads all the trees but the one that it judges. The flags of 'train' ask for --cross-validate.
    """
    if model and cross_validate:
        raise typer.BadParameter("it trains its own judges. Give it or --model.", param_hint="--cross-validate")

    from fewtrees.annotation import audit as auditing
    from fewtrees.annotation import judges
    from fewtrees.corpus.example_trees import read_examples
    from fewtrees.model.model import load
    from fewtrees.training.data.treebanks import TrainingData

    trainer = trainer.with_language_beside([treebank])
    options = trainer.options
    reporter = options.reporter
    files = find_files([treebank])
    reader = TreebankReader(options.encoding, options.trust_drafts)
    trees = [sentence for path in files.train + files.dev for sentence in reader.read(path) if has_arcs(sentence)]
    for path in files.test:
        reporter.say(f"Left {path} alone: it is a test file. To audit it, name it.")
    if reader.faults:
        warn("these sentences are invalid, and are not judged:" + "".join(f"\n  {fault}" for fault in reader.faults))
    if not trees:
        raise InputError("holds no confirmed arc to judge. Annotate the HEAD column, or accept the drafts.", treebank)
    known = auditing.with_examples(trees, read_examples(examples or ()))
    if cross_validate or (not model and _is_customised(trainer)):
        data = TrainingData.of(list(filter(has_arcs, known)), treebank.name)
        listed = auditing.audit(known, judges.assign_by_cross_validation(data, trainer))
        # The examples are learned from, but their own suspects are not asked for.
        places = {(tree.source, tree.line) for tree in trees}
        suspects = [suspect for suspect in listed if (suspect.file, suspect.line) in places]
    else:
        use_threads(options.threads)
        language = read_language(trainer.sources.language) if trainer.sources.language else None
        judge = load(model, device=options.device) if model else None
        learned = sum(not judges.is_new_to(judge, tree) for tree in trees) if judge else 0
        if learned and judge and not judge.manifest.is_starter:
            reporter.say(f"The model learned {learned:,} of these {len(trees):,} trees, so the starter judges those.")
        with reporter.bar(f"Judging {len(trees):,} trees") as advance:
            assignments = judges.assign(trees, judge, known, options.device, language)
            suspects = auditing.audit(known, assignments, lambda done: advance(done / len(trees)))
    reporter.say(f"{len(suspects):,} of {count_heads(trees):,} arcs are suspect. Start at the top.")
    emit([msgspec.json.format(msgspec.json.encode(suspects)).decode(), "\n"] if as_json else [_table(suspects, trees)])


def _is_customised(trainer: "Trainer") -> bool:
    """Tell whether any flag was given that only a training can use."""
    from fewtrees.training.recipes.recipe import load_recipe

    flags = trainer.sources.named().keys() - {"language"}
    return bool(trainer.options.epochs or flags) or trainer.recipe != load_recipe("default")


def _table(suspects: list[Suspect], trees: list[Sentence]) -> str:
    """Return a row for each suspect, with the annotated arc beside the proposed one."""
    by_place = {(tree.source, tree.line): tree for tree in trees}
    rows = [["Sentence", "Word", "Annotated", "p", "Proposed", "p"]]
    for suspect in suspects:
        tree = by_place[suspect.file, suspect.line]
        rows.append(
            [
                suspect.sent_id or f"line {suspect.line}",
                f"{suspect.word} {suspect.form}",
                _described(suspect.annotated, tree),
                f"{suspect.probability:.3f}",
                _described(suspect.proposed, tree),
                f"{suspect.proposed_probability:.3f}",
            ]
        )
    return table(rows, "<<<><>")


def _described(arc: Arc, tree: Sentence) -> str:
    head = f"{arc.head} {tree.words[arc.head - 1].form}" if arc.head else "0"
    return f"{arc.relation or '_'} of {head}"
