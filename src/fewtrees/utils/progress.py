"""Notes and progress on standard error: a bar in a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from datetime import timedelta
from typing import Protocol, TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TimeRemainingColumn

from fewtrees.utils.terminal import printable

_LOG_SECONDS = 20


class _HasWords(Protocol):
    @property
    def words(self) -> Sized: ...


S = TypeVar("S", bound=_HasWords)


class Reporter:
    """Shows notes and progress on standard error. One that is not `enabled` shows nothing."""

    def __init__(self, enabled: bool = True):
        self._console = Console(stderr=True, quiet=not enabled, markup=False, highlight=False, emoji=False)

    def say(self, message: str) -> None:
        self._console.print("\n".join(map(printable, message.split("\n"))), soft_wrap=True)

    @contextmanager
    def bar(self, title: str) -> Iterator[Callable[[float], None]]:
        """Show a bar during the block, and yield a function to call with the share of the work that is done."""
        if not (self._console.is_terminal or self._console.is_jupyter):
            self.say(f"{title}.")
            log = _BarLog(self.say)
            yield log.advance
            log.finish()
            return
        columns = title, BarColumn(), TaskProgressColumn(), TimeRemainingColumn(elapsed_when_finished=True)
        with Progress(*columns, console=self._console, refresh_per_second=2) as progress:
            task = progress.add_task(title, total=1)
            yield lambda share: progress.update(task, completed=share)
            progress.update(task, completed=1)

    def reading(self, sentences: Iterable[S]) -> Iterator[S]:
        """Pass sentences on while showing a count of their words, during a first pass that parses none."""
        return self.counted(sentences, False, "Read")

    def counted(self, sentences: Iterable[S], to_terminal: bool, verb: str = "Parsed") -> Iterator[S]:
        """Pass sentences on while showing a count of their words, unless they are being printed to the terminal."""
        hidden = not self._console.is_terminal or (to_terminal and sys.stdout.isatty())
        columns = SpinnerColumn(), verb + " {task.completed:,.0f} words"
        logged_at = time.monotonic()
        has_logged = False
        words = 0
        with Progress(
            *columns, console=self._console, transient=True, disable=hidden, redirect_stdout=False
        ) as progress:
            task = progress.add_task("", total=None)
            for sentence in sentences:
                words += len(sentence.words)
                progress.update(task, completed=words)
                if not self._console.is_terminal and time.monotonic() - logged_at > _LOG_SECONDS:
                    logged_at = time.monotonic()
                    has_logged = True
                    self.say(f"{verb} {words:,} words so far.")
                yield sentence
        if has_logged:
            self.say(f"{verb} {words:,} words in all.")


class _BarLog:
    """What a log has in place of a bar: now and then a line with the share that is done and the time that is left."""

    def __init__(self, say: Callable[[str], None]):
        self._say = say
        # Speed counts from the last line or the first report, so start-up and resumed work do not skew it.
        self._last: tuple[float, float] | None = None
        self._has_logged = False

    def advance(self, share: float) -> None:
        now = time.monotonic()
        self._last = self._last or (now, share)
        last_time, last_share = self._last
        seconds = now - last_time
        gained = share - last_share
        if seconds > _LOG_SECONDS and gained > 0 and share < 1:
            self._last = now, share
            self._has_logged = True
            self._say(f"  {share:4.0%}, about {timedelta(seconds=round((1 - share) * seconds / gained))} left")

    def finish(self) -> None:
        """Say that the work is done, if the last line says that some is left."""
        if self._has_logged:
            self._say("  100%")
