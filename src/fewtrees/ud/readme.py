"""A release's README, in the form that UD's site reads."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from fewtrees.corpus.sentence import Sentence, count_words
from fewtrees.utils.files import read_chunks, write_text

TO_FILL_IN = "TODO"

_STATISTICS = re.compile(r"^# Statistics\s.*?(?=^# |^<pre>|\Z)", re.MULTILINE | re.DOTALL)
_DIVIDED = "It is divided by UD's sizes, at the boundaries of documents where those are marked."
_TEMPLATE = """\
# Summary

{todo}: say in a line or two what the treebank {name} is.

# Introduction

{todo}: say where the texts come from, and how they were annotated.

# Acknowledgments

{todo}: name the speakers, the authors and the funders.

{statistics}# Changelog

* {todo}: the date and the version
  * Initial release in Universal Dependencies.

<pre>
=== Machine-readable metadata (DO NOT REMOVE!) ================================
Data available since: {todo}
License: {todo}
Includes text: yes
Parallel: {parallel}
Genre: {genre}
Lemmas: {lemma}
UPOS: manual native
XPOS: {xpos}
Features: {feats}
Relations: manual native
Contributors: {todo}
Contributing: here
Contact: {todo}
===============================================================================
</pre>
"""


def readme_path(folder: Path) -> Path:
    return folder / ("README.txt" if (folder / "README.txt").exists() else "README.md")


def write_readme(folder: Path, name: str, sides: Mapping[str, list[Sentence]]) -> None:
    """A README that is there is a person's work, so only its statistics are renewed."""
    if (path := readme_path(folder)).exists():
        write_text(path, [_STATISTICS.sub(lambda _: _statistics(sides), "".join(read_chunks(path)), count=1)])
        return
    sentences = [sentence for own in sides.values() for sentence in own]
    sources = {
        column: "manual native" if any(getattr(w, column) for s in sentences for w in s.words) else "not available"
        for column in ("lemma", "xpos", "feats")
    }
    collections = {(sentence.comment("parallel_id") or "").partition("/")[0] for sentence in sentences}
    is_spoken = any(sentence.comment("sound_url") or sentence.comment("sent_timecode") for sentence in sentences)
    facts = {"parallel": " ".join(sorted(collections)).strip() or "no", "genre": "spoken" if is_spoken else TO_FILL_IN}
    write_text(path, [_TEMPLATE.format(todo=TO_FILL_IN, name=name, statistics=_statistics(sides), **sources, **facts)])


def _statistics(sides: Mapping[str, list[Sentence]]) -> str:
    sentences = [sentence for own in sides.values() for sentence in own]
    rows = "".join(
        f"| {side} | {len(own):,} | {sum(1 for s in own for _ in s.tokens()):,} | {count_words(own):,} |\n"
        for side, own in {**sides, "all": sentences}.items()
    )
    use = _DIVIDED if "train" in sides else "All of it is test data, so score parsers by ten-fold cross-validation."

    def counts(column: str) -> str:
        counted = Counter(getattr(word, column) for sentence in sentences for word in sentence.words)
        return ", ".join(f"{label} {count:,}" for label, count in counted.most_common())

    return (
        f"# Statistics\n\n| File | Sentences | Tokens | Words |\n|---|--:|--:|--:|\n{rows}\n{use}\n\n"
        f"Parts of speech: {counts('upos')}.\n\nRelations: {counts('deprel')}.\n\n"
    )
