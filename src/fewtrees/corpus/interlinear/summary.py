"""What a conversion tells its user: what was read as what, what was not used, and how much came out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from fewtrees.corpus.interlinear.names import OTHER
from fewtrees.corpus.interlinear.punctuation import is_punctuation
from fewtrees.corpus.interlinear.roles import ROLES
from fewtrees.corpus.interlinear.tags import TagTable
from fewtrees.corpus.interlinear.texts import Interlinear, Tier
from fewtrees.corpus.sentence import Sentence, misc_value
from fewtrees.utils.terminal import table

_MOST_LISTED = 30
_EXAMPLE_LENGTH = 50


@dataclass
class Summary:
    """The counts and remarks of one run."""

    tags: TagTable
    texts: int = 0
    sentences: int = 0
    words: int = 0
    punctuation: int = 0
    glossed: int = 0
    # For each role, or None, the tiers' names in order.
    tiers: dict[str | None, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))
    # How often each part of speech was given to a word.
    labels: Counter[str] = field(default_factory=Counter)
    remarks: Counter[str] = field(default_factory=Counter)

    def add_file(self, file: Interlinear) -> None:
        self.remarks.update(file.remarks)
        for tier in file.tiers:
            if tier.values:
                self.tiers[_role(tier)][tier.kind] = None

    def counted(self, sentence: Sentence) -> Sentence:
        words = [
            word for word in sentence.words if not (word.upos == "PUNCT" if word.upos else is_punctuation(word.form))
        ]
        if not self.sentences or any(comment.startswith("# newdoc") for comment in sentence.comments):
            self.texts += 1
        self.sentences += 1
        self.words += len(words)
        self.punctuation += len(sentence.words) - len(words)
        self.glossed += sum(misc_value(word.misc, "Gloss") is not None for word in words)
        return sentence

    def report(self) -> str:
        lines = []
        if used := [f"{role}={name}" for role in ROLES if role != "reference" for name in self.tiers.get(role, ())]:
            lines.append(f"Read {_listed(used)}. To choose otherwise, see 'convert --describe' and use --map.")
        if unused := list(self.tiers.get(None, ())):
            lines.append(f"Not used: {_listed(unused)}.")
        lines += [f"{remark.replace('{:,}', f'{count:,}')}." for remark, count in self.remarks.items()]
        if taken := [
            f"{label} {upos} ({n:,})" for label, n in self.labels.most_common() if (upos := self.tags.upos(label))
        ]:
            lines.append(f"Parts of speech, as they were taken: {_listed(taken)}.")
        if labels := [f"{label} ({n:,})" for label, n in self.labels.most_common() if not self.tags.is_listed(label)]:
            lines.append(
                f"No UPOS is known for {_listed(labels)}. List them in a file for --tags, or see 'fewtrees language'."
            )
        if unmatched := self.tags.unused(self.labels):
            lines.append(f"These labels of --tags are no word's part of speech: {_listed(unmatched)}.")
        counts = [_counted(self.texts, "text"), _counted(self.sentences, "sentence"), _counted(self.words, "word")]
        glossed = f" ({self.glossed:,} glossed)" if self.tiers or self.glossed else ""
        total = f"{', '.join(counts)}{glossed} and {_counted(self.punctuation, 'punctuation mark')}."
        return "\n".join([*lines, total])


def describe_tiers(tiers: Iterable[Tier]) -> str:
    """Return a table of the tiers, with the role and the first values of each."""
    rows = [
        (tier.name, _role(tier) or "-", f"{len(tier.values):,}", " | ".join(tier.values[:9])[:_EXAMPLE_LENGTH])
        for tier in tiers
    ]
    return table([("Name", "Role", "Values", "First values"), *rows], "<<><")


def _role(tier: Tier) -> str | None:
    return None if tier.role == OTHER else tier.role


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(name[:_EXAMPLE_LENGTH] for name in names[:_MOST_LISTED]) + more


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
