"""Undo and redo on the review page, whatever other tabs and programs have done to the file since."""

from fewtrees.corpus.advice import adviser_of, examples_shown, follow_advice, has_advice, regroup_advice
from fewtrees.corpus.sentence import Sentence, copied
from fewtrees.corpus.treebank_file import Entry
from fewtrees.errors import InputError, warn
from fewtrees.model.model import Model
from fewtrees.review.catalogue import name_of
from fewtrees.review.editing.rebasing import followed_ids
from fewtrees.review.editing.replaying import replayed
from fewtrees.review.editor import Editor
from fewtrees.review.language_file import LanguageFile
from fewtrees.review.store.history import Change, Restatement, Step


def take_step(editor: Editor, language_file: LanguageFile, tab: str, step: str) -> Step:
    """Undo or redo, as `step` says, this tab's latest step, and return the one that did it."""
    latest = editor.history.latest(tab, step)
    reversal: Step
    if isinstance(latest, Restatement):
        reversal = language_file.take_back(latest) or []
    else:
        reversal = _reverse_one(editor, latest[0]) if len(latest) == 1 else _reverse_each(editor, latest)
        if reversal and (left := len(latest) - len(reversal)):
            cause = "the same values have been changed since, and they stay"
            warn(f"in {left:,} of the {len(latest):,} sentences, {cause}.")
    editor.history.turn_over(tab, step, reversal)
    if not reversal:
        cause = "what that edit touched has been changed elsewhere since, so it is left as it is"
        raise InputError(f"{cause}. Press {step.title()} again for the next one.")
    _give_back_advice(editor, reversal)
    return reversal


def _give_back_advice(editor: Editor, reversal: Step) -> None:
    """Give the restored sentences any advice that came after the step, which the ones that they replaced had."""
    mended: dict[int, Sentence] = {}
    for change in reversal.changes if isinstance(reversal, Restatement) else reversal:
        replaced = [entry.sentence for entry in change.old]
        restored = [copied(entry.sentence) for entry in change.new]
        sources = {_source_of_advice(sentence) for sentence in replaced if has_advice(sentence)}
        if not restored or sources <= set(map(_source_of_advice, restored)):
            continue
        if len(replaced) == len(restored) == 1:
            follow_advice(replaced[0], restored[0], followed_ids(replaced[0], restored[0]).get)
        else:
            regroup_advice(replaced, restored)
        mended |= dict(enumerate(restored, change.start))
    if mended:
        editor.replace_advice(mended)


def _source_of_advice(sentence: Sentence) -> object:
    return has_advice(sentence), adviser_of(sentence), examples_shown(sentence)


def _reverse_one(editor: Editor, change: Change) -> list[Change]:
    """Reverse one change, which may have split, joined or added sentences."""
    start = change.place(editor.file.entries)
    if start is not None:
        stop = start + len(change.new)
        reversals = [Change(start, editor.file.entries[start:stop], editor.file.restore(start, stop, change.old))]
        editor.refresh()
    else:
        reversals = editor.replace_each(_taken_back(editor, change, editor.model), is_drafted=True)
    if reversals and change.cleared:
        editor.suspects.toggle(change.cleared)
    return [reversal._replace(word=change.word, cleared=change.cleared) for reversal in reversals]


def _reverse_each(editor: Editor, changes: list[Change]) -> list[Change]:
    """Reverse changes to many single sentences. Those that are as a change left them get their old lines back."""
    entries = editor.file.entries
    intact: dict[int, Entry] = {}
    merged: dict[int, Sentence] = {}
    for change in changes:
        index = change.place(entries)
        if index is None:
            merged |= _taken_back(editor, change, model=None)
        else:
            [intact[index]] = editor.file.entries_for([change.old[0].sentence], change.old)
    editor.file.replace_entries(intact)
    editor.refresh()
    restored = [Change(index, [entries[index]], [editor.file.entries[index]]) for index in intact]
    return sorted(restored + editor.replace_each(merged), key=lambda reversal: reversal.start)


def _taken_back(editor: Editor, change: Change, model: Model | None) -> dict[int, Sentence]:
    """Return the sentence without this change but with later ones, by its index. Empty if they cannot be parted."""
    if not len(change.old) == len(change.new) == 1:
        return {}
    before, after = change.old[0].sentence, change.new[0].sentence
    copies = editor.catalogue.copies.get(name_of(after.sent_id, after.text))
    if not copies:
        return {}
    index = min(copies, key=lambda place: abs(place - change.start))
    current = editor.sentence(index)
    if model:
        editor.learner.prepare_for(editor.catalogue.cards[index])
    result = replayed(current, after, before)
    return {index: result.finished(model)} if result and result.is_whole else {}
