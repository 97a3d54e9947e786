"""A person's changes to the values of one word, or to the comments, in an opened sentence."""

import re
import unicodedata
from collections.abc import Collection

from fewtrees.corpus.advice import ADVICE, ADVICE_COMMENTS
from fewtrees.corpus.drafts import ARC, CONFIDENCE_ITEMS, without_marks
from fewtrees.corpus.open_drafts import checked, confirm, release
from fewtrees.corpus.sentence import Sentence, Word, misc_value, misc_without, with_item
from fewtrees.corpus.spacing import nfc
from fewtrees.errors import InputError

GLOSS_ITEMS = ("Gloss", "MSeg", "MGloss")
# The comments that fewtrees itself keeps, and that a person neither sees nor edits on the page.
_OWN_COMMENT = re.compile(
    r"#\s*((?i:draft)\s*(=|$)|(highlight (tokens|deprels)|source_(base|clash))\s*=|confidence\s*=\s*[01]\.\d+$"
    rf"|({'|'.join(ADVICE_COMMENTS)})\s*=)"
)


def typed(text: str) -> str:
    """Return what a person typed or pasted, made fit for a cell."""
    text = nfc(" ".join(text.split()))
    if any(unicodedata.category(character) == "Cc" for character in text):
        raise InputError("that holds an invisible control character. Type it again.")
    return text


def set_head(sentence: Sentence, word: Word, head: int, root_relation: str) -> None:
    """Confirm a new head. An arc that would make a cycle or a second root gives way, if possible a guessed one."""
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
    """Confirm a typed lemma or label, which may be a new one. A relation confirms the head that it is on."""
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
            set_head(sentence, word, 0, root_relation)
            return
        if word.head == 0 and value != root_relation:
            raise InputError(f"the root's relation is '{root_relation}'. Give the word another head first.")
    setattr(word, field, value)
    confirm(word, ARC if field == "deprel" else [field])


def notes_of(word: Word) -> list[str]:
    """Return the word's MISC without the items that fewtrees itself keeps there."""
    return misc_without(without_marks(word.misc), ADVICE, *CONFIDENCE_ITEMS)


def set_notes(word: Word, text: str) -> None:
    """Replace the word's MISC with what was typed, and keep fewtrees' own items."""
    earlier = notes_of(word)
    given = [item.strip() for item in typed(text).split("|") if item.strip() not in ("", "_")]
    if notes_of(Word(0, "", misc=given)) != given:
        raise InputError("fewtrees keeps Checked, Advice and the probabilities itself. Leave them out.")
    word.misc = given + [item for item in word.misc if item not in earlier]


def set_gloss(word: Word, name: str, text: str) -> None:
    """Set one of `GLOSS_ITEMS`. Gloss and MGloss change together where they said the same."""
    value = typed(text)
    if "|" in value:
        raise InputError(f"'{value}' holds a |, which parts the items of MISC. Write / or . in its place.")
    is_shared = name != "MSeg" and misc_value(word.misc, "Gloss") == misc_value(word.misc, "MGloss") is not None
    for item in ("Gloss", "MGloss") if is_shared else (name,):
        word.misc = with_item(word.misc, item, None if value == "_" else value)


def comments_of(sentence: Sentence) -> list[str]:
    """Return the comments as a person edits them: without their #, and without those that fewtrees itself keeps."""
    return [line[1:].strip() for line in sentence.comments if not _OWN_COMMENT.match(line)]


def set_comments(sentence: Sentence, lines: list[str], taken_ids: Collection[str | None]) -> None:
    """Replace the comments with these lines, and keep fewtrees' own where they stand."""
    old_id = sentence.sent_id
    as_written = {line[1:].strip(): line for line in sentence.comments}
    given = [as_written.get(line) or f"# {typed(line).lstrip('# ')}" for line in lines if line.strip("# \t")]
    if any(map(_OWN_COMMENT.match, given)):
        raise InputError("fewtrees keeps the comments on drafts, advice and confidence itself. Leave them out.")
    kept = [(place, line) for place, line in enumerate(sentence.comments) if _OWN_COMMENT.match(line)]
    for place, line in kept:
        given.insert(place, line)
    sentence.comments = given
    if sentence.sent_id not in (old_id, None) and sentence.sent_id in taken_ids:
        raise InputError(f"another sentence has the ID {sentence.sent_id}. Choose a new one.")
