"""The comparison of two annotators, as text."""

from collections.abc import Iterator

from fewtrees.annotation.comparison import Compared
from fewtrees.cli.reports.scores import percent
from fewtrees.utils.terminal import counted, printable, table

_NAMES = {"head": "Heads", "relation": "Relations", "arc": "Both", "feats": "Features", "lemma": "Lemmas"}
_LISTED = 20


def compared_text(result: Compared) -> Iterator[str]:
    """Yield what `compare` prints: what was compared, the agreement on each column, and the kinds of disagreement."""
    only = f"{result.only_first:,} only in the first, {result.only_second:,} only in the second"
    yield f"Compared {counted(result.shared, 'sentence')} that both files have ({only}).\n"
    names = [str(name) for name in result.other_words]
    if names:
        listed = ", ".join(names[:_LISTED])
        if len(names) > _LISTED:
            listed += ", ..."
        yield printable(f"Not compared, since the words differ: {counted(len(names), 'sentence')} ({listed}).") + "\n"
    rows = [
        [
            _NAMES.get(name, name.upper()),
            f"{a.words:,}",
            percent(a.agreement),
            "-" if a.kappa is None else f"{a.kappa:.3f}",
        ]
        for name, a in result.agreement.items()
    ]
    yield "\n" + table([["", "Words", "Agreement, %", "Kappa"], *rows], "<>>>")
    if result.kinds:
        examples = {d.kind: f"sentence {d.sent_id}, word {d.word} {d.form}" for d in reversed(result.disagreements)}
        rows = [[kind, f"{count:,}", examples[kind]] for kind, count in result.kinds.items()]
        yield "\n" + table([["Disagreement", "Words", "For example"], *rows[:_LISTED]], "<><")
        if len(rows) > _LISTED:
            yield f"There are {len(rows) - _LISTED:,} rarer kinds. --json lists all.\n"
