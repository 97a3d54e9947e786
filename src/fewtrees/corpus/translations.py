"""The comments that hold a sentence's free translations."""

import re

from fewtrees.corpus.sentence import Sentence

_KEY = re.compile(r"text_[a-z]{2,3}([-_]\S+)?|text\[\S+\]|translation(_\S+)?")


def keyed_comments(sentence: Sentence) -> dict[str, str]:
    """Each `# key = value`."""
    parts = (line[1:].partition("=") for line in sentence.comments)
    return {key.strip(): value.strip() for key, equals, value in parts if equals}


def translations(sentence: Sentence) -> dict[str, str]:
    """By their keys, such as text_en."""
    return {key: text for key, text in keyed_comments(sentence).items() if text and _KEY.fullmatch(key)}
