"""The results of `evaluate` and `crossval`: as text, as JSON, and as a page that explains its measures."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import NamedTuple

from fewtrees.metrics.calibration import Calibration
from fewtrees.metrics.evaluation import Evaluation, Score, unclean_notice
from fewtrees.metrics.folds import CrossValidation
from fewtrees.render.pages import page
from fewtrees.render.svg import escape
from fewtrees.utils.terminal import table

_PLOT_SIZE = 300
_PLOT_MARGIN = 56

# What each measure counts as right.
_MEANINGS = {
    "Tokens": "The token starts and ends in the right place",
    "Sentences": "The sentence starts and ends in the right place",
    "Words": "The word is found, also inside a multiword token",
    "UPOS": "The universal part of speech is right",
    "XPOS": "The treebank's own part of speech is right",
    "UFeats": "All the universal features are right",
    "AllTags": "UPOS, XPOS and the universal features are all right",
    "Lemmas": "The lemma is right",
    "UAS": "The head is right",
    "LAS": "The head and the relation are right. This is the usual measure of a parser",
    "CLAS": "As LAS, for content words alone",
    "MLAS": "As CLAS, and the word and its function words also have the right UPOS and features",
    "BLEX": "As CLAS, and the lemma is right too",
    "ArcProb": "The stated probability that the head and the relation are right",
    "HeadProb": "The stated probability that the head is right",
}
_ON_SCORES = (
    "The gold file holds the right answers. Precision is the share of the system's answers that are right, recall is "
    "the share of the right answers that it found, and F1 is their harmonic mean. The interval shows how far LAS "
    "might move on other sentences of the same kind."
)
_ON_COMPARISON = (
    "The difference is this system's F1 less the other's, in points. If its interval includes zero, or p is above "
    "0.05, the difference may be chance."
)
_ON_CALIBRATION = (
    "Whether the parser is as sure as it should be. Mean is the probability that it states on average, and accuracy "
    "is how often it is right. Error is the usual gap between the two among arcs of like probability, so lower is "
    "better. AUROC is the chance that a right arc has a higher probability than a wrong one: 1 is best, and 0.5 is "
    "no better than guessing."
)
_ON_RELATIONS = (
    "A word counts as right if its head and its relation are, whatever the subtype. Low precision means that the "
    "system gives the relation wrongly, and low recall that it misses it. Scores for rare relations are rough."
)
_ON_PLOT = (
    "Each dot is a group of arcs of like probability. On the dashed line, they are right as often as the parser says. "
    "Below it the parser is too sure, and above it too modest."
)


class _Table(NamedTuple):
    """One table of an evaluation. The first of its `rows` is the header."""

    title: str
    explanation: str
    rows: list[list[str]]
    meanings: Mapping[str, str]


def percent(share: float) -> str:
    return f"{100 * share:.2f}"


def scores_text(evaluation: Evaluation) -> str:
    """Return an evaluation's tables, for a terminal."""
    tables = "\n".join(f"{part.title}\n{table(part.rows, '<>>>>>')}" for part in _tables(evaluation))
    notice = unclean_notice(evaluation)
    return f"{notice}\n\n{tables}" if notice else tables


def scores_json(evaluation: Evaluation) -> str:
    """Return an evaluation's fields as JSON, with each score's ratios beside its counts."""

    def with_ratios(scores: dict[str, Score]) -> dict[str, dict[str, float]]:
        return {
            name: {"precision": score.precision, "recall": score.recall, "f1": score.f1} | asdict(score)
            for name, score in scores.items()
        }

    ratios = {"metrics": with_ratios(evaluation.metrics), "relations": with_ratios(evaluation.relations)}
    return json.dumps(asdict(evaluation) | ratios, indent=2, ensure_ascii=False) + "\n"


def scores_html(evaluation: Evaluation, title: str, facts: Mapping[str, object]) -> Iterator[str]:
    """Yield a page of an evaluation's tables, each with its explanation. `facts` say what was scored, and how."""
    body = [f"<p><b>{escape(name)}:</b> {escape(str(value))}</p>\n" for name, value in facts.items()]
    if notice := unclean_notice(evaluation):
        body.append(f"<p><b>{notice}</b></p>\n")
    body += map(_html_table, _tables(evaluation))
    if "ArcProb" in evaluation.calibration:
        plot = _reliability_plot(evaluation.calibration["ArcProb"])
        body.append(f"{_html_heading('Accuracy against ArcProb', _ON_PLOT)}{plot}\n")
    return page(title, body)


def folds_text(result: CrossValidation) -> str:
    """Return the scores of each fold of a cross-validation and of all together, for a terminal."""

    def row(name: str, scores: Mapping[str, float], words: object = "") -> list[str]:
        return [name, str(words), *map(percent, scores.values())]

    rows = [row(str(number), fold.scores, f"{fold.words:,}") for number, fold in enumerate(result.folds, 1)]
    rows += [row("Mean", result.mean), row("Standard deviation", result.standard_deviation)]
    lines = table([["Fold", "Words", *result.mean], *rows], "<" + ">" * (len(result.mean) + 1))
    low, high = map(percent, result.las_interval)
    pooled = f"LAS over all words is {percent(result.las)} (95% interval: {low} to {high})."
    return f"Scores from given words, %\n{lines}{pooled}\n"


def _tables(evaluation: Evaluation) -> Iterator[_Table]:
    low, high = map(percent, evaluation.las_interval)
    title = f"Scores, % (95% interval of LAS: {low} to {high})"
    yield _Table(title, _ON_SCORES, _score_rows("Metric", evaluation.metrics), _MEANINGS)
    if evaluation.against:
        rows = [["Metric", "Difference", "95% interval", "p"]]
        for name, comparison in evaluation.against.items():
            interval = " to ".join(map(percent, comparison.interval))
            rows.append([name, f"{100 * comparison.difference:+.2f}", interval, f"{comparison.p_value:.4f}"])
        yield _Table("Against the other system (paired bootstrap)", _ON_COMPARISON, rows, {})
    if evaluation.calibration:
        rows = [["Probability", "Error", "Mean", "Accuracy", "AUROC"]]
        for name, calibration in evaluation.calibration.items():
            auroc = "-" if calibration.auroc is None else f"{calibration.auroc:.3f}"
            rows.append([name, *map(percent, (calibration.error, calibration.confidence, calibration.accuracy)), auroc])
        yield _Table("Calibration, %", _ON_CALIBRATION, rows, _MEANINGS)
    yield _Table("LAS by relation, %", _ON_RELATIONS, _score_rows("Relation", evaluation.relations), {})


def _score_rows(heading: str, scores: dict[str, Score]) -> list[list[str]]:
    rows = [[name, *map(percent, (s.precision, s.recall, s.f1)), str(s.gold)] for name, s in scores.items()]
    return [[heading, "Precision", "Recall", "F1", "In gold"], *rows]


def _html_heading(title: str, explanation: str) -> str:
    return f'<h2>{escape(title)}</h2><p class="note">{escape(explanation)}</p>'


def _html_table(part: _Table) -> str:
    """Return a table under its heading, with the meaning of each measure at the end of its row."""
    header, *rows = part.rows
    lines = ["".join(f"<th>{escape(cell)}</th>" for cell in header)]
    for row in rows:
        cells = "".join(f"<td>{escape(cell)}</td>" for cell in row)
        if row[0] in part.meanings:
            cells += f'<td class="note">{escape(part.meanings[row[0]])}</td>'
        lines.append(cells)
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return f"{_html_heading(part.title, part.explanation)}<table>{body}</table>\n"


def _reliability_plot(calibration: Calibration) -> str:
    """Return an SVG that plots each bin's accuracy against its mean stated probability."""
    size = _PLOT_SIZE
    shapes = [
        f'<path d="M0 0V{size}H{size}" fill="none" stroke="#99a"/>',
        f'<path d="M0 {size}L{size} 0" stroke="#99a" stroke-dasharray="5 3"/>',
        f'<text x="{size / 2}" y="{size + 36}">Probability that the parser states (ArcProb), %</text>',
        f'<text transform="rotate(-90)" x="{-size / 2}" y="-38">Arcs that are right, %</text>',
    ]
    for tick in range(0, 101, 20):
        place = tick * size // 100
        shapes.append(f'<text x="{place}" y="{size + 16}">{tick}</text>')
        shapes.append(f'<text x="-6" y="{size - place + 4}" text-anchor="end">{tick}</text>')
    for confidence, accuracy in calibration.bins:
        shapes.append(f'<circle cx="{confidence * size:.0f}" cy="{(1 - accuracy) * size:.0f}" r="4"/>')
    side = size + 2 * _PLOT_MARGIN
    return (
        f'<svg width="{side}" height="{side}" font-size="12" text-anchor="middle">'
        f'<g transform="translate({_PLOT_MARGIN} 10)">{"".join(shapes)}</g></svg>'
    )
