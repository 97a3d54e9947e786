"""What a free translation says about a glossed word: where its stem stands there, and between which words."""

from dataclasses import replace

import regex

from fewtrees.corpus.sentence import Sentence, Word, misc_value
from fewtrees.corpus.translations import english_translation
from fewtrees.features.forms import hash_text
from fewtrees.features.glosses import gloss_of, gloss_stem

# The item of MISC that carries the hint from here to the network. It is never written to a file.
IN_TRANSLATION = "InTranslation"
_TOKEN = regex.compile(r"\p{L}+|[.,;:?!]")
_MAX_TOKENS = 200
# Neighbours are hashed, so that a model lists no word.
_BUCKETS = 1 << 14
_STEM_LETTERS = 4


def linked_to_translation(sentence: Sentence) -> Sentence:
    """Return a copy in which each word whose gloss is found once in the English translation carries that place."""
    tokens = ["<", "<", *_TOKEN.findall(english_translation(sentence).lower())[:_MAX_TOKENS], ">"]
    if len(tokens) == 3:
        return sentence
    words = []
    for word in sentence.words:
        stems = [stem for stem in gloss_stem(gloss_of(word)).lower().split() if len(stem) > 1]
        longest = max(stems, key=len, default=None)
        places = [place for place, token in enumerate(tokens) if longest and _is_form_of(token, longest)]
        if len(places) == 1:
            word = replace(word, misc=[*word.misc, f"{IN_TRANSLATION}={_surroundings(tokens, places[0])}"])
        words.append(word)
    return replace(sentence, words=words)


def translation_hint(word: Word) -> str:
    return (misc_value(word.misc, IN_TRANSLATION) or "") if word.misc else ""


def _is_form_of(token: str, stem: str) -> bool:
    if len(stem) < _STEM_LETTERS:
        return token in (stem, f"{stem}s", f"{stem}ed", f"{stem}ing")
    return token.startswith(stem[: max(_STEM_LETTERS, len(stem) - 1)])


def _surroundings(tokens: list[str], place: int) -> str:
    neighbours = [f"-2 {tokens[place - 2]}", f"-1 {tokens[place - 1]}", f"+1 {tokens[place + 1]}"]
    neighbours.append(f"ending {tokens[place][-2:]}")
    hashes = [str(hash_text(neighbour) % _BUCKETS) for neighbour in neighbours]
    return " ".join([f"part{6 * (place - 2) // (len(tokens) - 3)}", *hashes])
