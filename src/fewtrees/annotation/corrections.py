"""A person's changes to the values of one word, in an opened sentence."""

import unicodedata

from fewtrees.annotation.checks import checked, confirm, release
from fewtrees.corpus.drafts import ARC
from fewtrees.corpus.sentence import Sentence, Word
from fewtrees.corpus.spacing import nfc
from fewtrees.errors import InputError


def typed(text: str) -> str:
    """What a person typed or pasted, fit for a cell."""
    text = nfc(" ".join(text.split()))
    if any(unicodedata.category(character) == "Cc" for character in text):
        raise InputError("that holds an invisible control character. Type it again.")
    return text


def set_head(sentence: Sentence, word: Word, head: int, root_relation: str) -> None:
    """An arc that would now make a cycle or a second root gives way: a guessed one, if there is a choice."""
    words = sentence.words
    if head == word.id or not 0 <= head <= len(words):
        raise InputError("a word's head is another word of the sentence, or the root. Choose one of those.")
    path: list[Word] = []
    ancestor = head
    while 0 < ancestor <= len(words) and ancestor != word.id and len(path) < len(words):
        path.append(words[ancestor - 1])
        ancestor = path[-1].head or 0
    if ancestor == word.id:
        release(next((other for other in reversed(path) if "head" not in checked(other)), path[-1]), ARC)
    for other in words:
        if head == other.head == 0 and other is not word:
            release(other, ARC)
    word.head = head
    confirm(word, ["head"])
    if head == 0:
        set_value(sentence, word, "deprel", root_relation, root_relation)
    elif word.deprel == root_relation:
        release(word, ["deprel"])


def set_value(sentence: Sentence, word: Word, field: str, text: str, root_relation: str) -> None:
    """Any label may be new. A relation confirms the head that it is on."""
    value: str | None = typed(text)
    if value in ("", "_"):
        value = "" if field == "feats" else None
    if value and field != "lemma" and " " in value:
        raise InputError(f"'{value}' holds a space, which only a lemma may. Remove it.")
    if value and field == "feats":
        features = value.split("|")
        if not all(feature.partition("=")[0] and not feature.endswith("=") for feature in features):
            raise InputError(f"'{value}' is no list of features. Write them as in Case=Nom|Number=Sing.")
        # UD's are sorted. CoNLL-X's have no names, and their order may matter.
        value = "|".join(sorted(features, key=str.lower)) if "=" in value else value
    if field == "deprel":
        if value == root_relation and word.head != 0:
            return set_head(sentence, word, 0, root_relation)
        if word.head == 0 and value != root_relation:
            raise InputError(f"the root's relation is '{root_relation}'. Give the word another head first.")
    setattr(word, field, value)
    return confirm(word, ARC if field == "deprel" else [field])
