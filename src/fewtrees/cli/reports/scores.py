"""An evaluation as text, as JSON, and as a page."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict

from fewtrees.metrics.calibration import Calibration
from fewtrees.metrics.evaluation import Evaluation, Score, unconfirmed_notice
from fewtrees.metrics.folds import CrossValidation
from fewtrees.render.pages import page
from fewtrees.render.svg import escape
from fewtrees.utils.terminal import table

Rows = list[list[str]]

_PLOT_SIZE, _PLOT_MARGIN = 300, 44


def percent(share: float) -> str:
    return f"{100 * share:.2f}"


def scores_text(evaluation: Evaluation) -> str:
    notice = f"{unconfirmed_notice(evaluation)}.\n\n" if evaluation.unconfirmed else ""
    return notice + "\n".join(f"{title}\n{table(rows, '<' + '>' * 5)}" for title, rows in _tables(evaluation))


def scores_json(evaluation: Evaluation) -> str:
    def with_ratios(scores: dict[str, Score]) -> dict[str, dict[str, float]]:
        return {
            name: {"precision": score.precision, "recall": score.recall, "f1": score.f1} | asdict(score)
            for name, score in scores.items()
        }

    ratios = {"metrics": with_ratios(evaluation.metrics), "relations": with_ratios(evaluation.relations)}
    return json.dumps(asdict(evaluation) | ratios, indent=2, ensure_ascii=False) + "\n"


def scores_html(evaluation: Evaluation, title: str, facts: Mapping[str, object]) -> Iterator[str]:
    """`facts` say what was scored, and how."""
    body = [f"<p><b>{escape(name)}:</b> {escape(str(value))}</p>\n" for name, value in facts.items()]
    if evaluation.unconfirmed:
        body.append(f"<p><b>{unconfirmed_notice(evaluation)}.</b></p>\n")
    for heading, (header, *rows) in _tables(evaluation):
        lines = [_html_row(header, "th"), *(_html_row(row, "td") for row in rows)]
        body.append(f"<h2>{escape(heading)}</h2><table>{''.join(lines)}</table>\n")
    if calibration := evaluation.calibration.get("ArcProb"):
        body.append(f"<h2>Accuracy against ArcProb</h2>{_reliability_plot(calibration)}\n")
    return page(title, body)


def folds_text(result: CrossValidation) -> str:
    def row(name: str, scores: Mapping[str, float], words: object = "") -> list[str]:
        return [name, str(words), *map(percent, scores.values())]

    rows = [row(str(number), fold.scores, f"{fold.words:,}") for number, fold in enumerate(result.folds, 1)]
    rows += [row("Mean", result.mean), row("Standard deviation", result.standard_deviation)]
    lines = table([["Fold", "Words", *result.mean], *rows], "<" + ">" * (len(result.mean) + 1))
    low, high = map(percent, result.las_interval)
    pooled = f"LAS over all words is {percent(result.las)} (95% interval: {low} to {high})."
    return f"Scores from given words, %\n{lines}{pooled}\n"


def _tables(evaluation: Evaluation) -> Iterator[tuple[str, Rows]]:
    low, high = map(percent, evaluation.las_interval)
    yield f"Scores, % (95% interval of LAS: {low} to {high})", _score_rows("Metric", evaluation.metrics)
    if evaluation.against:
        rows = [
            [name, f"{100 * c.difference:+.2f}", " to ".join(map(percent, c.interval)), f"{c.p_value:.4f}"]
            for name, c in evaluation.against.items()
        ]
        yield ("Against the other system (paired bootstrap)", [["Metric", "Difference", "95% interval", "p"], *rows])
    if evaluation.calibration:
        rows = [
            [name, *map(percent, (c.error, c.confidence, c.accuracy)), "-" if c.auroc is None else f"{c.auroc:.3f}"]
            for name, c in evaluation.calibration.items()
        ]
        yield "Calibration, %", [["Probability", "Error", "Mean", "Accuracy", "AUROC"], *rows]
    yield "LAS by relation, %", _score_rows("Relation", evaluation.relations)


def _score_rows(heading: str, scores: dict[str, Score]) -> Rows:
    rows = [[name, *map(percent, (s.precision, s.recall, s.f1)), str(s.gold)] for name, s in scores.items()]
    return [[heading, "Precision", "Recall", "F1", "In gold"], *rows]


def _html_row(cells: list[str], tag: str) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def _reliability_plot(calibration: Calibration) -> str:
    size, margin = _PLOT_SIZE, _PLOT_MARGIN
    dots = "".join(f'<circle cx="{x * size:.0f}" cy="{(1 - y) * size:.0f}" r="4"/>' for x, y in calibration.bins)
    ticks = "".join(
        f'<text x="{tick * size}" y="{size + 16}">{tick}</text><text x="-14" y="{(1 - tick) * size + 4}">{tick}</text>'
        for tick in (0, 0.5, 1)
    )
    return (
        f'<svg width="{size + 2 * margin}" height="{size + 2 * margin}" font-size="12" text-anchor="middle">'
        f'<g transform="translate({margin} 10)"><path d="M0 0V{size}H{size}M0 {size}L{size} 0" fill="none" '
        f'stroke="#99a"/>{dots}{ticks}<text x="{size / 2}" y="{size + 34}">Confidence</text>'
        f'<text transform="rotate(-90)" x="{-size / 2}" y="-32">Accuracy</text></g></svg>'
    )
