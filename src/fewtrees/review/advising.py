"""Asking a language model for advice from the review page: by a server, or by copying and pasting.

A plan is made first, and sends nothing. It is held here whole, so what goes later is what the page has shown.
"""

import secrets
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from fewtrees.annotation.advising.asking import Asking, Progress
from fewtrees.annotation.advising.examples import Examples
from fewtrees.annotation.advising.replies import CHAT, Reply, read_reply, with_answers
from fewtrees.annotation.advising.requests import Briefing, Request
from fewtrees.annotation.advising.server import KEY_VARIABLE, Server
from fewtrees.corpus.sentence import Sentence
from fewtrees.errors import InputError, require_extra
from fewtrees.review.editor import Editor
from fewtrees.review.language_file import LanguageFile
from fewtrees.review.store.memory import Memory
from fewtrees.utils.settings import Count, Settings
from fewtrees.utils.terminal import counted

Json = dict[str, Any]

# In the memory: how advice was last asked for. The key and the choice to show forms are never kept.
_FACTS = {"way": "advice way", "url": "advice url", "llm": "advice llm"}
# Each change in the dialog makes a plan, and any tab may still be showing one of the latest.
_KEPT_PLANS = 10


class Order(Settings, frozen=True):
    """What the dialog asks for: advice on the next `count` sentences, from the one with this `key` on."""

    way: Literal["chat", "server"]
    count: Count
    key: str = ""
    show_forms: bool = False
    again: bool = False
    url: str = ""
    llm: str = ""


class _Plan(NamedTuple):
    """The requests that were shown, and the job that would send them, if they are for a server."""

    requests: list[Request]
    asking: Asking | None


class Consultation:
    """Plans requests, runs one job of asking in a thread, and puts the answers into the treebank.

    Callers hold `turn`. `on_advice` is called after advice has been saved, and takes `turn` if it needs it.
    """

    def __init__(
        self,
        editor: Editor,
        language_file: LanguageFile,
        memory: Memory,
        turn: AbstractContextManager[object],
        on_advice: Callable[[], None],
    ):
        self._editor = editor
        self._language_file = language_file
        self._memory = memory
        self._turn = turn
        self._on_advice = on_advice
        self._plans: dict[str, _Plan] = {}
        self._thread = threading.Thread()
        # The latest job, its plan's token, what it last reported, and the fault that ended it.
        self._asking: Asking | None = None
        self._token = ""
        self._note = ""
        self._failure = ""
        # The replies that have arrived and are not in the file yet, each with its adviser's name.
        self._unsaved: list[tuple[Reply, str]] = []
        self._outdated = 0

    def form_view(self) -> Json:
        """Return what the dialog starts with."""
        remembered = {field: self._memory.fact(fact) or "" for field, fact in _FACTS.items()}
        has_advice = any(card.advice_key for card in self._editor.catalogue.cards)
        return remembered | {"has_advice": has_advice, "key_variable": KEY_VARIABLE}

    def plan(self, order: Order) -> Json:
        """Make the requests for an order, and return them for the page to show. Nothing is sent."""
        server = None
        if order.way == "server" and order.url.strip() and order.llm.strip():
            server = Server.at(order.url, order.llm)
            require_extra("advice", "openai")
        self._editor.refresh()
        sentences = self._editor.file.sentences
        start = self._editor.catalogue.places.get(order.key, 0)
        adviser = server.llm if server else None
        briefing = Briefing(self._examples(), self._language_file.language, order.show_forms)
        wanted = briefing.wanted(sentences[start:] + sentences[:start], order.count, order.again, adviser)
        asking = Asking(server, briefing, wanted) if server else None
        requests = asking.requests if asking else briefing.requests(wanted)
        token = secrets.token_hex(8)
        self._plans[token] = _Plan(requests, asking)
        if len(self._plans) > _KEPT_PLANS:
            del self._plans[next(iter(self._plans))]
        return {
            "token": token,
            "parts": [{"text": request.text, "sentences": len(request.sentences)} for request in requests],
            "disclosure": asking.consent_text() if asking else briefing.disclosure(requests),
            "tokens": sum(request.tokens + request.answer_tokens for request in requests),
            "server": server
            and {"host": _host(server), "is_local": server.is_local, "has_key": bool(server.key_variable)},
        }

    def start(self, token: str, agreed_host: str) -> None:
        """Start sending a plan. One for another machine needs the name of the host that the user has agreed to."""
        if self._thread.is_alive():
            raise InputError("advice is being asked for already. Wait for that to end, or press Stop.")
        asking = self._plans[token].asking if token in self._plans else None
        if not asking:
            raise InputError("this request is out of date, so nothing was sent. Close this, and press Advice again.")
        server = asking.server
        if not server.is_local and agreed_host != _host(server):
            raise InputError(f"nothing was sent. To send this to {_host(server)}, tick the box that says so.")
        self._remember(way="server", url=server.url, llm=server.llm)
        del self._plans[token]
        self._asking = asking
        self._token = token
        self._note = ""
        self._failure = ""
        self._outdated = 0
        self._thread = threading.Thread(target=self._ask, args=[asking])
        self._thread.start()

    def stop(self) -> None:
        """End the job soon. The answers that have arrived stay."""
        if self._asking:
            self._asking.stop()

    def wait(self) -> None:
        """Return when the job has ended. The caller must not hold `turn`."""
        if self._thread.is_alive():
            self._thread.join()

    def take_pasted(self, text: str, token: str) -> Json:
        """Keep the answers in a chat's reply. Return what was read, and how many of each part's sentences it covers."""
        reply = read_reply(text, self._editor.file.sentences, Examples(self._examples()).relations)
        if self._save(reply, CHAT):
            self._on_advice()
            self._remember(way="chat")
        requests = self._plans[token].requests if token in self._plans else []
        covered = [[label.checksum for label in part.labels if label.checksum in reply.answers] for part in requests]
        return {"read": len(reply.answers), "unfit": len(reply.unfit), "foreign": len(reply.foreign), "parts": covered}

    def save_waiting(self) -> None:
        """Save the replies that have arrived. While the file cannot be read or written, they wait here."""
        saved = 0
        with self._turn, suppress(InputError):
            while self._unsaved:
                reply, adviser = self._unsaved[0]
                sentences = self._save(reply, adviser)
                del self._unsaved[0]
                saved += sentences
                self._outdated += max(len(reply.answers) - sentences, 0)
        if saved:
            self._on_advice()

    def job_view(self) -> Json | None:
        """Describe the latest job. This needs no `turn`."""
        if not self._asking:
            return None
        is_running = self._thread.is_alive()
        lines = [str(self._asking.progress), self._note if is_running else ""]
        if self._asking.progress.given_up:
            lines.append(f"No usable answer came for {counted(self._asking.progress.given_up, 'sentence')}.")
        if self._outdated:
            answers = counted(self._outdated, "answer")
            lines.append(f"{answers} came for words that you have changed since, and could not be kept.")
        if self._unsaved and not is_running:
            lines.append("Some advice waits to be saved, until the treebank's file can be read and written again.")
        return {
            "token": self._token,
            "is_running": is_running,
            "text": " ".join(filter(None, lines)),
            "failure": self._failure,
            "has_key": bool(self._asking.server.key_variable),
        }

    def _ask(self, asking: Asking) -> None:
        def keep(reply: Reply) -> None:
            self._unsaved.append((reply, asking.server.llm))
            self.save_waiting()

        def report(progress: Progress) -> None:
            self._note = progress.note

        try:
            asking.run(keep, report)
        except InputError as error:
            self._failure = str(error)

    def _save(self, reply: Reply, adviser: str) -> int:
        """Put a reply's answers into the file as it now stands, and return how many sentences got one."""
        editor = self._editor
        editor.refresh()
        # Edits wait for this, so it does not go through the words of the whole treebank for each answer.
        places = [place for place, card in enumerate(editor.catalogue.cards) if card.checksum in reply.answers]
        advised = with_answers(list(map(editor.sentence, places)), reply, adviser)
        if advised:
            editor.replace_advice({places[number]: sentence for number, sentence in advised.items()})
        return len(advised)

    def _examples(self) -> list[Sentence]:
        cards = (*self._editor.learner.further.cards, *self._editor.catalogue.cards)
        return [card.sentence for card in cards if not card.unchecked]

    def _remember(self, **values: str) -> None:
        for field, value in values.items():
            self._memory.set_fact(_FACTS[field], value)


def _host(server: Server) -> str:
    """Return the name of whoever gets the requests, as the user is to agree to it."""
    return urlsplit(server.url).hostname or ""
