"""A release's README, in the form that UD's site reads."""

import re
from collections import Counter
from pathlib import Path

from fewtrees.corpus.sentence import Sentence, count_words
from fewtrees.ud.sides import Sides
from fewtrees.utils.files import read_chunks, write_text

TO_FILL_IN = "TODO"

_STATISTICS = re.compile(r"^# Statistics\s.*?(?=^# |^<pre>|\Z)", re.MULTILINE | re.DOTALL)
_DIVIDED = "It is divided by UD's sizes, at the boundaries of documents where those are marked."
_COLUMNS = {"Lemmas": "lemma", "UPOS": "upos", "XPOS": "xpos", "Features": "feats", "Relations": "deprel"}
_ORIGINS = "manual native, converted from manual, converted with corrections, automatic with corrections, or automatic"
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
Lemmas: not available
UPOS: not available
XPOS: not available
Features: not available
Relations: not available
Contributors: {todo}
Contributing: here
Contact: {todo}
===============================================================================
</pre>
"""


def readme_path(folder: Path) -> Path:
    return folder / ("README.txt" if (folder / "README.txt").exists() else "README.md")


def write_readme(folder: Path, name: str, language: str | None, sides: Sides) -> None:
    """Write a README to fill in. One that exists is a person's work, so only what has become untrue is renewed."""
    path = readme_path(folder)
    sentences = [sentence for trees in sides.values() for sentence in trees]
    statistics = _statistics(sides, sentences)
    if path.exists():
        text = _STATISTICS.sub(lambda _: statistics, "".join(read_chunks(path)), count=1)
    else:
        collections = {(sentence.comment("parallel_id") or "").partition("/")[0] for sentence in sentences}
        is_spoken = any(sentence.comment("sound_url") or sentence.comment("sent_timecode") for sentence in sentences)
        parallel = " ".join(sorted(collections)).strip() or "no"
        genre = "spoken" if is_spoken else TO_FILL_IN
        title = f"UD_{language.replace(' ', '_')}-{name.partition('_')[2].upper()}" if language else name
        text = _TEMPLATE.format(todo=TO_FILL_IN, name=title, statistics=statistics, parallel=parallel, genre=genre)
    # A finished tree does not record whether its values were typed, converted or guessed, so only a person can say.
    for label, column in _COLUMNS.items():
        if any(getattr(word, column) for sentence in sentences for word in sentence.words):
            text = text.replace(f"\n{label}: not available", f"\n{label}: {TO_FILL_IN} ({_ORIGINS})")
    write_text(path, [text])


def _statistics(sides: Sides, sentences: list[Sentence]) -> str:
    rows = ""
    for side, trees in {**sides, "all": sentences}.items():
        tokens = sum(len(list(tree.tokens())) for tree in trees)
        rows += f"| {side} | {len(trees):,} | {tokens:,} | {count_words(trees):,} |\n"
    use = _DIVIDED if "train" in sides else "All of it is test data, so score parsers by ten-fold cross-validation."

    def counts(column: str) -> str:
        counted = Counter(getattr(word, column) for sentence in sentences for word in sentence.words)
        return ", ".join(f"{label} {count:,}" for label, count in counted.most_common())

    return (
        f"# Statistics\n\n| File | Sentences | Tokens | Words |\n|---|--:|--:|--:|\n{rows}\n{use}\n\n"
        f"Parts of speech: {counts('upos')}.\n\nRelations: {counts('deprel')}.\n\n"
    )
