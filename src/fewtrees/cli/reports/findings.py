"""What `check` found, as text."""

from collections import Counter
from collections.abc import Iterator

from fewtrees.errors import locate
from fewtrees.ud.check import Report
from fewtrees.ud.wellformed import Finding
from fewtrees.utils.terminal import counted, printable, table

_LISTED_FOR_A_RULE = 20


def report_text(report: Report) -> Iterator[str]:
    counts: Counter[str] = Counter()
    for finding in report.findings:
        counts[finding.rule] += 1
        if counts[finding.rule] <= _LISTED_FOR_A_RULE:
            yield _finding_text(finding)
    if counts:
        yield "\n" + table([["Rule", "Errors"], *([rule, f"{count:,}"] for rule, count in counts.most_common())], "<>")
    if max(counts.values(), default=0) > _LISTED_FOR_A_RULE:
        yield f"Only the first {_LISTED_FOR_A_RULE} errors of each rule are listed. --json lists all.\n"
    yield summary(report) + "\n"


def summary(report: Report) -> str:
    errors = counted(len(report.findings), "error") if report.findings else "No errors"
    text = f"{errors} in {counted(report.sentences, 'sentence')} ({counted(report.words, 'word')})."
    if report.drafts:
        text += f" Still unconfirmed: {counted(report.unchecked, 'value')} in {counted(report.drafts, 'draft')}."
    return text


def _finding_text(finding: Finding) -> str:
    names = [f"{kind} {name}" for kind, name in (("sentence", finding.sent_id), ("word", finding.word)) if name]
    subject = f"{', '.join(names)}: {finding.rule}" if names else finding.rule
    heading = locate(subject, finding.file, finding.line)
    return f"{printable(heading)}\n  {printable(f'{finding.message}. {finding.remedy}')}\n"
