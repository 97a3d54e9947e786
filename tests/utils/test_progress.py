"""The last thing that progress says is true."""

from itertools import count
from types import SimpleNamespace

import pytest

from fewtrees.utils import progress
from fewtrees.utils.progress import Reporter

SENTENCES = [SimpleNamespace(words="x" * size) for size in (6, 30, 41)]


@pytest.fixture
def slow_clock(monkeypatch):
    """Each look at the clock takes 15 seconds, so every second step is logged."""
    monkeypatch.setattr(progress, "_LOG_SECONDS", 20)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=count(step=15).__next__))


def test_a_log_that_counted_some_words_ends_with_them_all(slow_clock, capsys):
    assert list(Reporter().counted(SENTENCES, False)) == SENTENCES
    assert capsys.readouterr().err.splitlines() == ["Parsed 36 words so far.", "Parsed 77 words in all."]


def test_quick_work_logs_no_count(capsys):
    assert list(Reporter().counted(SENTENCES, False)) == SENTENCES and not capsys.readouterr().err


def test_a_log_that_said_some_work_is_left_says_when_it_is_done(slow_clock, capsys):
    with Reporter().bar("Training") as advance:
        for share in (0, 0.25, 0.5, 0.75):
            advance(share)
    assert capsys.readouterr().err.splitlines() == ["Training.", "   50%, about 0:00:30 left", "  100%"]


def test_work_that_fails_is_not_called_done(slow_clock, capsys):
    with pytest.raises(OSError), Reporter().bar("Training") as advance:
        for share in (0, 0.25, 0.5):
            advance(share)
        raise OSError
    assert "100%" not in capsys.readouterr().err


def test_a_terminals_bar_ends_full(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    with Reporter().bar("Training") as advance:
        advance(0.9)
    assert "100%" in capsys.readouterr().err
