"""Aiming an edit at a sentence that has changed since its author saw it.

An edit names its word, and its new values, in terms of the sentence that was on the screen. Here it is restated for the
sentence as it stands, so that it lands on the same word and carries only its own change.
"""

from msgspec.structs import replace

from fewtrees.annotation.updating.alignment import aligned
from fewtrees.corpus.drafts import confirmed_by_word
from fewtrees.corpus.sentence import FIELDS, Sentence, Word, misc_value
from fewtrees.corpus.source_base import clashes_of
from fewtrees.errors import InputError
from fewtrees.review.editing.corrections import GLOSS_ITEMS, comments_of, notes_of
from fewtrees.review.editing.edits import Edit

_NAMES = {"deprel": "relation", "upos": "UPOS", "xpos": "XPOS", "Gloss": "gloss", "feats": "features"}


class ChangedError(InputError):
    """Somebody else has changed the very value that an edit changes. Its author may overrule them."""

    def __init__(self, what: str, value: object):
        super().__init__(f"{what} was changed elsewhere, to '{value}'. Make your edit again to overrule that.")


class GoneError(InputError):
    """What an edit is about is no longer as its author saw it, so the edit cannot be made."""

    def __init__(self, what: str = "this sentence"):
        super().__init__(f"{what} was changed elsewhere. Here is the file as it now stands.")


def followed_ids(seen: Sentence, present: Sentence) -> dict[int, int]:
    """Map the IDs of the words that were seen to those that they have now. A word that is gone is left out."""
    places = aligned(*([{"form": word.form} for word in version.words] for version in (seen, present)))
    return {0: 0} | {old + 1: new + 1 for old, new in places.items()}


def rebased(edit: Edit, seen: Sentence, present: Sentence, overrules: bool) -> Edit:
    """Return the edit as it must be made to the `present` sentence. If it `overrules`, it wins over others' changes."""
    ids = followed_ids(seen, present)
    if edit.action == "comments":
        wanted = [line.strip() for line in edit.comments if line.strip()]
        comments = merged_items(comments_of(seen), wanted, comments_of(present), overrules)
        return replace(edit, word=ids.get(edit.word, 1), comments=comments)
    if not 1 <= edit.word <= len(seen.words) or (edit.head is not None and not 0 <= edit.head <= len(seen.words)):
        raise GoneError
    for word_id in (edit.word, edit.head or 0):
        if word_id not in ids:
            raise GoneError(f"the word '{seen.words[word_id - 1].form}'")
    moved = replace(edit, word=ids[edit.word], head=edit.head and ids[edit.head])
    old, new = seen.words[edit.word - 1], present.words[moved.word - 1]
    is_same_head = new.head == (old.head and ids.get(old.head, -1))
    if edit.action == "set":
        confirmed = confirmed_by_word(present)[moved.word - 1]
        if not (is_same_head or overrules or new.head == moved.head):
            # A relation confirms the head that it stands on, so that head must have been seen.
            is_unseen = edit.head is None and "deprel" in edit.values
            if is_unseen or (edit.head is not None and "head" in confirmed):
                raise ChangedError(f"the head of '{old.form}'", new.head)
        return _with_merged_values(moved, old, new, confirmed, overrules)
    if edit.action == "confirm":
        if not is_same_head or (old.deprel, old.upos) != (new.deprel, new.upos):
            raise GoneError(f"the word '{old.form}'")
    elif edit.action in ("accept", "take-source", "keep-mine"):
        if _analysis(seen) != _analysis(present):
            raise GoneError
    elif [word.form for word in seen.words] != [word.form for word in present.words]:
        raise GoneError
    return moved


def _with_merged_values(edit: Edit, old: Word, new: Word, confirmed: set[str], overrules: bool) -> Edit:
    """Return the edit with others' changes to FEATS and MISC in it. Refuse it if they changed a value that it sets."""
    values = dict(edit.values)
    for field, wanted in edit.values.items():
        if field in FIELDS and field not in confirmed:
            continue
        seen, present = _value(old, field), _value(new, field)
        if field in ("feats", "misc"):
            values[field] = "|".join(merged_items(_items(seen), _items(wanted), _items(present), overrules))
        elif present not in (seen, wanted) and not overrules:
            raise ChangedError(f"the {_NAMES.get(field, field)} of '{old.form}'", present)
    return replace(edit, values=values)


def merged_items(seen: list[str], wanted: list[str], present: list[str], overrules: bool = False) -> list[str]:
    """Make to the `present` items the change that leads from `seen` to `wanted`. An item is `key=value` or plain."""
    if present == seen:
        return wanted
    removed = [item for item in seen if item not in wanted]
    added = [item for item in wanted if item not in seen and item not in present]
    changed_keys = set(map(_key, removed + added))
    merged = []
    for item in present:
        is_rival = _key(item) in changed_keys and item not in seen and item not in wanted
        if is_rival and not overrules:
            raise ChangedError(_key(item), item.partition("=")[2].strip())
        if not is_rival and item not in removed:
            merged.append(item)
        elif successor := next((new for new in added if _key(new) == _key(item)), None):
            merged.append(successor)
            added.remove(successor)
    return merged + added


def _key(item: str) -> str:
    return item.partition("=")[0].strip()


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split("|") if item.strip() not in ("", "_")]


def _value(word: Word, field: str) -> str:
    if field == "misc":
        return "|".join(notes_of(word))
    return (misc_value(word.misc, field) if field in GLOSS_ITEMS else getattr(word, field)) or ""


def _analysis(sentence: Sentence) -> object:
    """Return all that accepting the sentence would confirm or clear."""
    values = [[getattr(word, field) for field in ("form", *FIELDS)] for word in sentence.words]
    return values, clashes_of(sentence)
