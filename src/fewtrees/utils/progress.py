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
            yield self._logger()
            return
        columns = title, BarColumn(), TaskProgressColumn(), TimeRemainingColumn(elapsed_when_finished=True)
        with Progress(*columns, console=self._console, refresh_per_second=2) as progress:
            task = progress.add_task(title, total=1)
            yield lambda share: progress.update(task, completed=share)

    def reading(self, sentences: Iterable[S]) -> Iterator[S]:
        """Pass sentences on while showing a count of their words, during a first pass that parses none."""
        return self.counted(sentences, False, "Read")

    def counted(self, sentences: Iterable[S], to_terminal: bool, verb: str = "Parsed") -> Iterator[S]:
        """Pass sentences on while showing a count of their words, unless they are being printed to the terminal."""
        hidden = not self._console.is_terminal or (to_terminal and sys.stdout.isatty())
        columns = SpinnerColumn(), verb + " {task.completed:,.0f} words"
        logged_at = time.monotonic()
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
                    self.say(f"{verb} {words:,} words.")
                yield sentence

    def _logger(self) -> Callable[[float], None]:
        """Return a function that takes the share done, and now and then prints it with the time that is left."""
        # Speed counts from the last line or the first report, so start-up and resumed work do not skew it.
        last: tuple[float, float] | None = None

        def log(share: float) -> None:
            nonlocal last
            now = time.monotonic()
            last = last or (now, share)
            last_time, last_share = last
            seconds = now - last_time
            gained = share - last_share
            if seconds > _LOG_SECONDS and gained > 0:
                last = now, share
                self.say(f"  {share:4.0%}, about {timedelta(seconds=round((1 - share) * seconds / gained))} left")

        return log
