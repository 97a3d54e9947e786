"""Asking a server about many sentences, part by part, until each is answered or is seen not to be answerable."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from threading import Event, Thread

from fewtrees.annotation.advising.examples import MOST_EXAMPLES
from fewtrees.annotation.advising.grammar import grammar_for
from fewtrees.annotation.advising.replies import Reply, read_reply
from fewtrees.annotation.advising.requests import Briefing, Request
from fewtrees.annotation.advising.server import BusyError, Completion, Connection, Server, TooLargeError, TooSlowError
from fewtrees.corpus.sentence import Sentence, count_words, stretches
from fewtrees.errors import InputError

# Parts are smaller than for a chat, since nobody has to paste them and a stop then loses less.
_PART_WORDS = 300
# A sentence that has more words than this is to blame itself if its request does not fit.
_LONG_SENTENCE = 60
# The seconds before each further try, where the server names none.
PAUSES = (1, 2, 5, 15, 40)
_LONGEST_PAUSE = 300
# The work ends after so many requests in a row that brought no answer, or that timed out.
_MOST_FRUITLESS = 8
_MOST_TIMEOUTS = 3
# A first answer may have so many tokens before it begins, and so many for each word of its first sentence.
_CHATTER_TOKENS = 150
_TOKENS_PER_WORD = 15
_MORE_ROOM = "A context of 16,000 tokens would be enough."


@dataclass(frozen=True)
class Progress:
    """How far the asking has come. `note` says why it is waiting or has changed its ways, just when that happens."""

    sentences: int
    answered: int = 0
    given_up: int = 0
    tokens: int = 0
    note: str = ""

    def __str__(self) -> str:
        return (
            self.note or f"Advice for {self.answered:,} of {self.sentences:,} sentences, {self.tokens:,} tokens used."
        )


@dataclass(frozen=True)
class _Part:
    sentences: list[Sentence]
    most_examples: int = MOST_EXAMPLES
    has_failed: bool = False


class _StoppedError(Exception):
    """Someone has called `stop`."""


class Asking:
    """One job of asking. Making it sends nothing, so `requests` and `consent_text` can be shown first."""

    def __init__(self, server: Server, briefing: Briefing, sentences: Sequence[Sentence]):
        self.server = server
        self.progress = Progress(len(sentences))
        self._parts = deque(_Part(part) for part in stretches(sentences, _PART_WORDS))
        # What goes unless something fails. A further try divides it otherwise, but shows no other tree.
        self.requests = [briefing.request(part.sentences) for part in self._parts]
        shown = (tree for request in self.requests for tree in request.examples)
        self._briefing = Briefing(shown, briefing.language, briefing.show_forms)
        self._relations = briefing.examples.relations
        self._planned = {tuple(map(id, request.sentences)): request for request in self.requests}
        self._stopping = Event()
        self._report: Callable[[Progress], object] = lambda progress: None
        # What the faults so far have taught.
        self._most_words = count_words(list(sentences))
        self._most_examples = MOST_EXAMPLES
        self._is_constrained = False
        # A small model may ramble until its context is full, so its answers are cut short until one can be read.
        self._is_capped = server.is_local
        self._fruitless = 0
        self._timeouts = 0
        self._last_note = ""

    def consent_text(self) -> str:
        """Say what will go, to whom, and about how many tokens that takes."""
        sent = sum(request.tokens for request in self.requests)
        received = sum(request.answer_tokens for request in self.requests)
        tokens = f"That is about {round(sent, -2):,} tokens, and {max(round(received, -2), 100):,} for the answers."
        thinking = "A model that thinks first uses several times more."
        return "\n".join([self._briefing.disclosure(self.requests), self.server.description(), f"{tokens} {thinking}"])

    def stop(self) -> None:
        """Make `run` return soon. Any thread may call this."""
        self._stopping.set()

    def run(self, keep: Callable[[Reply], object], report: Callable[[Progress], object] | None = None) -> Progress:
        """Ask, and hand each reply that has answers to `keep` as it arrives. The caller has seen to consent.

        A fault that no further try would mend is an `InputError`.
        """
        self._report = report or self._report
        with closing(Connection(self.server)) as connection, suppress(_StoppedError):
            while self._parts:
                self._ask(self._next_part(), connection, keep)
        return self.progress

    def _next_part(self) -> _Part:
        part = self._parts.popleft()
        while len(part.sentences) > 1 and count_words(part.sentences) > self._most_words:
            part, rest = _halves(part)
            self._parts.appendleft(rest)
        return part

    def _ask(self, part: _Part, connection: Connection, keep: Callable[[Reply], object]) -> None:
        """Ask about one part, and queue again whatever is left of it."""
        request = self._request_for(part)
        try:
            completion = self._patiently(connection, request)
        except TooLargeError as error:
            self._shrink(part, request, f"the model's context is too small. {error}")
            return
        except TooSlowError as error:
            self._timeouts += 1
            if self._timeouts == _MOST_TIMEOUTS:
                raise InputError(f"{error} Try a smaller or faster model, or try later.") from None
            self._most_words = count_words(part.sentences) // 2
            self._parts.appendleft(part)
            self._note(f"{error} Asking again, about less at a time.")
            return
        self._timeouts = 0
        tokens = request.tokens + request.answer_tokens if completion.tokens is None else completion.tokens
        self.progress = replace(self.progress, tokens=self.progress.tokens + tokens)
        reply = self._reply_in(completion, request)
        if not reply.answers:
            self._try_otherwise(part, request, completion, connection.quoted(completion.text))
            return
        keep(reply)
        pairs = zip(part.sentences, request.labels, strict=True)
        missing = [sentence for sentence, label in pairs if label.checksum not in reply.answers]
        self.progress = replace(self.progress, answered=self.progress.answered + len(part.sentences) - len(missing))
        self._last_note = ""
        self._report(self.progress)
        if missing and completion.is_cut_off and not self._is_capped:
            self._most_words = count_words(part.sentences) - count_words(missing)
        if missing:
            self._parts.appendleft(replace(part, sentences=missing))
        self._fruitless = 0
        self._is_capped = False

    def _request_for(self, part: _Part) -> Request:
        most_examples = min(part.most_examples, self._most_examples)
        planned = self._planned.get(tuple(map(id, part.sentences)))
        if planned and len(planned.examples) <= most_examples:
            return planned
        return self._briefing.request(part.sentences, most_examples)

    def _reply_in(self, completion: Completion, request: Request) -> Reply:
        # The last line of an answer that was cut off may end in half a relation.
        text = completion.text.rpartition("\n")[0] if completion.is_cut_off else completion.text
        reply = read_reply(text, request.sentences, self._relations)
        # The request is at hand here, so a label whose end was copied badly does not change what is recorded.
        for label in request.labels:
            if label.checksum in reply.answers:
                reply.answers[label.checksum] = reply.answers[label.checksum]._replace(label=label)
        return reply

    def _patiently(self, connection: Connection, request: Request) -> Completion:
        """Send a request, and send it again after a pause for as long as a fault may pass."""
        grammar = grammar_for(request, self._relations) if self._is_constrained else None
        cap = _CHATTER_TOKENS + _TOKENS_PER_WORD * len(request.sentences[0].words)
        send = partial(connection.complete, request.text, grammar, cap if self._is_capped else None)
        for earlier_tries, pause in enumerate(PAUSES):
            try:
                return self._stoppably(send)
            except BusyError as error:
                seconds = pause if error.seconds is None else error.seconds
                if seconds > _LONGEST_PAUSE:
                    raise InputError(f"{error} Ask again in {seconds / 60:.0f} minutes.") from None
                # A server that was never there is not worth a minute's wait.
                if error.is_unreachable and earlier_tries and not self.progress.tokens:
                    raise
                self._note(f"{error} Trying again in {seconds:.0f} s.")
                self._stopping.wait(seconds)
        return self._stoppably(send)

    def _stoppably(self, send: Callable[[], Completion]) -> Completion:
        """Send in another thread, so that neither `stop` nor Ctrl-C has to wait for a slow model."""
        future: Future[Completion] = Future()

        def run() -> None:
            try:
                future.set_result(send())
            except Exception as error:
                future.set_exception(error)

        if self._stopping.is_set():
            raise _StoppedError
        Thread(target=run, daemon=True).start()
        while not wait([future], timeout=0.1).done:
            if self._stopping.is_set():
                raise _StoppedError
        return future.result()

    def _shrink(self, part: _Part, request: Request, cause: str) -> None:
        """Ask again with half the examples or half the sentences, whichever take more room."""
        words = count_words(part.sentences)
        is_single = len(part.sentences) == 1
        if request.examples and (is_single or count_words(request.examples) > words):
            part = replace(part, most_examples=len(request.examples) // 2)
            if not (is_single and words > _LONG_SENTENCE):
                self._most_examples = part.most_examples
        elif not is_single:
            self._most_words = words // 2
        elif words > _LONG_SENTENCE or self.progress.answered:
            self._give_up(f"A sentence of {words:,} words does not fit, and is left out.")
            return
        else:
            raise InputError(f"{cause} {_MORE_ROOM}")
        self._parts.appendleft(part)
        self._note(f"The model has too little room, so it is shown fewer sentences and examples. {_MORE_ROOM}")

    def _try_otherwise(self, part: _Part, request: Request, completion: Completion, said: str) -> None:
        """Decide what to do after a reply that held no answer at all."""
        if completion.is_refusal:
            cause = f"{self.server.llm} refused to answer"
        elif completion.is_cut_off:
            cause = f"{self.server.llm} was cut off before it had answered"
        else:
            cause = f"{self.server.llm} gave no answer that can be read"
        self._fruitless += 1
        if self._fruitless == _MOST_FRUITLESS:
            ending = f" It last said: {said}" if said else ""
            remedy = "Try another model, or give this one a larger context."
            raise InputError(f"{cause}, {_MOST_FRUITLESS} times in a row. {remedy}{ending}")
        if completion.is_cut_off and self._is_capped and not said:
            # The model was still thinking, and may take as long as it needs.
            self._is_capped = False
            self._parts.appendleft(part)
        elif said and not (completion.is_refusal or self._is_constrained):
            self._is_constrained = True
            self._parts.appendleft(part)
            self._note(f"{cause}. Asking again, and holding it to the format where the server can.")
        elif completion.is_cut_off and (request.examples or len(part.sentences) > 1):
            self._shrink(part, request, cause)
        elif len(part.sentences) > 1:
            # One sentence may be to blame.
            self._parts.extend(_halves(part))
            self._note(f"{cause}. Those sentences will be asked about again, in two halves.")
        elif not part.has_failed:
            self._parts.append(replace(part, has_failed=True))
        else:
            self._give_up(f"{cause}, for one sentence, which is left out.")

    def _give_up(self, note: str) -> None:
        self.progress = replace(self.progress, given_up=self.progress.given_up + 1)
        self._note(note)

    def _note(self, note: str) -> None:
        if note != self._last_note:
            self._report(replace(self.progress, note=note))
        self._last_note = note


def _halves(part: _Part) -> tuple[_Part, _Part]:
    middle = len(part.sentences) // 2
    return replace(part, sentences=part.sentences[:middle]), replace(part, sentences=part.sentences[middle:])
