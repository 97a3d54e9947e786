"""The comments that hold a sentence's free translations."""

import re

from fewtrees.corpus.sentence import Sentence

_KEY = re.compile(r"text_[a-z]{2,3}([-_]\S+)?|text\[\S+\]|translation(_\S+)?|english")
_ENGLISH_KEY = re.compile(r"text_eng?([-_]\S+)?|text\[eng?\]|translation(_eng?)?|english")


def keyed_comments(sentence: Sentence) -> dict[str, str]:
    """Return the value of each comment of the form `# key = value`, by its key."""
    parts = (line[1:].partition("=") for line in sentence.comments)
    return {key.strip(): value.strip() for key, equals, value in parts if equals}


def translations(sentence: Sentence) -> dict[str, str]:
    """Return the sentence's free translations, by their keys, such as text_en."""
    return {key: text for key, text in keyed_comments(sentence).items() if text and _KEY.fullmatch(key)}


def english_translation(sentence: Sentence) -> str:
    """Return the sentence's translation into English, or "" if it has none."""
    return next((text for key, text in translations(sentence).items() if _ENGLISH_KEY.fullmatch(key)), "")
