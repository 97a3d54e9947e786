"""What the review page can ask to have done, and the answer that shows the outcome."""

import math
from typing import Annotated, Literal

import msgspec

from fewtrees.corpus.sentence import Sentence
from fewtrees.errors import warnings_into
from fewtrees.review import hits, language_form, views
from fewtrees.review.editing.edits import Edit
from fewtrees.review.editing.rebasing import GoneError, followed_ids, rebased
from fewtrees.review.recovery import Recovery
from fewtrees.review.session import Review
from fewtrees.review.store.history import Restatement
from fewtrees.review.undoing import take_step
from fewtrees.utils.settings import Count, Settings

# How many of the sentences that were last shown are remembered, for the edits that may still come from them.
_REMEMBERED = 1000
# These draft their sentence again, and would repeat at every edit what was said of it at the first.
_REDRAFTING = ("show", "open", "edit")


class Command(Settings, frozen=True):
    """A request from the page. The answer shows the sentence with this `key`, or else the one numbered `show`.

    `version` is the file's and `stamp` is the sentence's, as the page saw them, and `word` is the selected word's ID.
    An edit that was refused once names as `overruled` the stamp of the version that its author was then shown.
    """

    name: Literal[
        "show",
        "open",
        "edit",
        "bulk",
        "undo",
        "redo",
        "recover",
        "leave-lost",
        "state",
        "suggest",
        "audit",
        "retrain",
        "ask",
        "stop-asking",
        "reply",
    ]
    tab: str
    version: str = ""
    show: int = 0
    key: str | None = None
    stamp: str = ""
    word: int = 1
    width: Annotated[int, msgspec.Meta(ge=200)] | None = None
    edit: Edit | None = None
    overruled: str = ""
    revision: hits.Revision | None = None
    ticked: list[str] = []
    statement: language_form.Statement | None = None
    words: Count = 100
    # The token of the requests for advice that the page shows, the host that the user agreed to, and a pasted reply.
    plan: str = ""
    agreed_host: str = ""
    reply: str = ""


class Commands:
    """Carries out the commands of all tabs, one at a time."""

    def __init__(self, review: Review):
        self._review = review
        self._editor = review.editor
        self._recovery = Recovery(review.editor)
        # The sentences that the page has been shown, by their stamps, the latest last.
        self._seen: dict[str, Sentence] = {}
        self._warned_of: set[str] = set()

    def answer(self, command: Command) -> views.Json:
        """Carry out a command, and return what the page is to show, with any warnings in its notice."""
        messages: list[str] = []
        with warnings_into(messages):
            self._recovery.look()
            try:
                self._review.consultation.save_waiting()
                view = self._answer(command)
            finally:
                self._recovery.settle()
        if command.name in _REDRAFTING:
            messages = [message for message in messages if message not in self._warned_of]
        self._warned_of.update(messages)
        if messages:
            view["notice"] = " ".join([view.get("notice", ""), *(f"Note: {message}" for message in messages)]).strip()
        return view

    def _answer(self, command: Command) -> views.Json:
        editor = self._editor
        is_in_step = command.version == editor.file.version
        keys = editor.catalogue.keys
        told = self._carry_out(command)
        show = max(min(told.pop("index", self._place_of(command)), len(editor.file.entries) - 1), 0)
        if editor.file.entries and command.name in ("open", "bulk", "recover", "state", "reply"):
            editor.freshen(show)
        view = views.sentence_view(self._review, show, command.tab, command.width or math.inf) | told
        view["loss"] = self._recovery.loss and self._recovery.loss._asdict()
        if editor.file.entries:
            editor.shown[command.tab] = editor.catalogue.keys[show]
            self._remember(view["sentence"]["stamp"], editor.sentence(show))
        if not command.version and "notice" not in told:
            view["notice"] = " ".join(self._review.notices)
        # An edit within one sentence is answered in a time that does not grow with the treebank.
        is_local = is_in_step and command.name in _REDRAFTING and keys is editor.catalogue.keys
        if not is_local:
            view["summaries"] = views.summaries(editor.catalogue)
            view["suspects"] = views.suspects(self._review)
        return view

    def _carry_out(self, command: Command) -> views.Json:
        """Do what the command asks. Return the `index`, the `word` or the `notice` to show, if it calls for one."""
        editor = self._editor
        match command.name:
            case "show":
                return self._followed(command)
            case "edit" if command.edit:
                edit = self._aimed(command, command.edit)
                editor.edit(edit, command.tab)
                return {"index": edit.sentence, "word": edit.word}
            case "bulk" if command.revision:
                return {"notice": hits.apply(command.revision, set(command.ticked), editor, command.tab)}
            case "undo" | "redo":
                return self._stepped(command)
            case "recover" if loss := self._recovery.loss:
                self._recovery.restore()
                return {
                    "index": editor.catalogue.places.get((loss.edited + loss.deleted + loss.advised)[0], command.show)
                }
            case "leave-lost":
                self._recovery.dismiss()
            case "state" if command.statement:
                notice = language_form.state(command.statement, self._review.language_file, editor.history, command.tab)
                self._review.upkeep.fit_trust()
                return {"notice": notice}
            case "suggest":
                end = len(editor.file.entries)
                self._review.suggest(command.words, command.tab)
                return {"index": end}
            case "audit":
                return {"notice": self._review.audit()}
            case "retrain":
                self._review.retrain()
            case "ask":
                self._review.consultation.start(command.plan, command.agreed_host)
            case "stop-asking":
                self._review.consultation.stop()
            case "reply":
                return {"reply": self._review.consultation.take_pasted(command.reply, command.plan)}
        return {}

    def _stepped(self, command: Command) -> views.Json:
        """Undo or redo, and return the place of the change, or else what to say of it."""
        language_file = self._review.language_file
        step = take_step(self._editor, language_file, command.tab, command.name)
        if isinstance(step, Restatement):
            self._review.upkeep.fit_trust()
            if command.key in self._editor.catalogue.places:
                self._editor.freshen(self._place_of(command))
            return {"notice": f"{command.name.title()}: {language_file.path.name} is as it was."}
        if len(step) > 1:
            return {"notice": f"{command.name.title()}: {len(step):,} sentences are as they were."}
        return {"index": step[0].start, "word": step[0].word}

    def _place_of(self, command: Command) -> int:
        return self._editor.catalogue.places.get(command.key or "", command.show)

    def _followed(self, command: Command) -> views.Json:
        """Return where the page's selected word now is, or else say that its sentence is gone."""
        seen = self._seen.get(command.stamp)
        index = self._editor.catalogue.places.get(command.key or "")
        if seen and index is not None:
            return {"word": followed_ids(seen, self._editor.sentence(index)).get(command.word, command.word)}
        if seen and not self._recovery.loss:
            return {"notice": f"The sentence {seen.sent_id or seen.text} was deleted, renamed or joined elsewhere."}
        return {}

    def _aimed(self, command: Command, edit: Edit) -> Edit:
        """Return the edit, aimed at the sentence and the word that its author saw, wherever those now stand."""
        index = self._editor.catalogue.places.get(command.key or "")
        if index is None:
            raise GoneError
        edit = msgspec.structs.replace(edit, sentence=index)
        stamp = views.stamp_of(self._editor.file.entries[index])
        if command.stamp == stamp:
            return edit
        if command.stamp not in self._seen:
            raise GoneError
        return rebased(edit, self._seen[command.stamp], self._editor.sentence(index), command.overruled == stamp)

    def _remember(self, stamp: str, sentence: Sentence) -> None:
        self._seen.pop(stamp, None)
        self._seen[stamp] = sentence
        if len(self._seen) > _REMEMBERED:
            del self._seen[next(iter(self._seen))]
