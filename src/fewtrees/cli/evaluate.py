"""`fewtrees evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from fewtrees.cli.common import EncodingOption, JsonOption, emit
from fewtrees.cli.output import OverwriteOption, write_pieces
from fewtrees.corpus.outputs import Output


def evaluate(
    gold: Annotated[Path, typer.Argument(metavar="GOLD", help="The right trees, in CoNLL-U.")],
    system: Annotated[Path, typer.Argument(metavar="SYSTEM", help="A parser's trees for the same text.")],
    as_json: JsonOption = False,
    no_punct: Annotated[bool, typer.Option("--no-punct", help="Leave punctuation's arcs out.")] = False,
    score_all: Annotated[
        bool, typer.Option("--score-all", help="Also score gold drafts, and sentences that the starter has learned.")
    ] = False,
    against: Annotated[Path | None, typer.Option(metavar="OTHER", help="Test the difference from these trees.")] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also write the scores as a page.")] = None,
    overwrite: OverwriteOption = False,
    encoding: EncodingOption = None,
) -> None:
    """Score trees by the CoNLL 2018 metrics."""
    from fewtrees.cli.reports.scores import scores_html, scores_json, scores_text
    from fewtrees.metrics import evaluation

    page = Output(report, [gold, system], overwrite=overwrite) if report else None
    result = evaluation.evaluate(
        gold, system, against=against, punctuation=not no_punct, score_all=score_all, encoding=encoding
    )
    if page:
        facts: dict[str, object] = {"Gold": gold, "System": system}
        if against:
            facts["Other system"] = f"{against} (a positive difference means that the system is better than this one)"
        facts["Punctuation"] = "left out (--no-punct)" if no_punct else "scored"
        title = f"{system.name} against {against.name}" if against else system.name
        write_pieces(scores_html(result, f"{title}, scored on {gold.name}", facts), page)
    emit([scores_json(result) if as_json else scores_text(result)])
