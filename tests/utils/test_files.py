"""Lines of any ending, and files that appear whole or not at all."""

import errno
import gzip
import os
import random
import re
import signal
import subprocess
import sys
from itertools import chain, repeat
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import GRAPH, SAMPLE, written

from fewtrees import InputError, InputWarning
from fewtrees.corpus.formats.tokenized import read_horizontal, read_vertical
from fewtrees.utils import replacing
from fewtrees.utils.files import lines_with_ends, read_chunks, split_lines, write_text

posix_only = pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals, links or permissions")


def test_lines_do_not_depend_on_where_the_chunks_end():
    chance = random.Random(0)
    for _ in range(2000):
        text = "".join(chance.choices("a\r\r\n\u2028", k=chance.randrange(12)))
        cuts = sorted(chance.choices(range(len(text) + 1), k=3))
        chunks = [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
        *ended, last = re.split("\r\r\n|\r\n|\n|\r", text)
        assert list(split_lines(chunks)) == ended + [last] * bool(last)
        assert "".join(lines_with_ends(chunks)) == text


@pytest.mark.parametrize("reader", [read_horizontal, read_vertical])
def test_endless_lines_and_sentences_are_refused_without_being_read(reader):
    with pytest.raises(InputError, match=r"a.txt, line 2: the line has more than 1,000,000 characters"):
        list(reader(chain(["first\n"], repeat("a " * 30_000)), "a.txt", False))
    with pytest.raises(InputError, match=r"a.txt, line 1: .*more than 1,000 words"):
        next(reader(repeat("a " * 2000 + "\n"), "a.txt", False))


def test_given_words_come_back_from_a_spreadsheet_and_from_joined_files():
    text = 'Yes\tINTJ\r\n","\r\n""""\r\n"no"\r\n\t\t\r\n\ufeffa\u2028b\u202fc\r\n'
    assert [[word.form for word in sentence.words] for sentence in read_vertical([text], None, False)] == [
        ["Yes", ",", '"', '"no"'],
        ["a b\u202fc"],
    ]


def test_a_line_with_only_unusual_spaces_is_one_word_and_that_is_said():
    with pytest.warns(InputWarning, match="line 2: .*read as one word") as said:
        sentences = list(read_horizontal(["New\xa0York\n" + "It\xa0is\xa0so\xa0.\n" * 2], None, False))
    assert len(said) == 1 and sentences[1].words[0].form == "It is so ."


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    path = written(tmp_path / "a", "old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        write_text(path, ["new"])
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


@posix_only
def test_writing_follows_links_keeps_permissions_and_compresses(tmp_path):
    target, link = written(tmp_path / "a", ""), tmp_path / "link"
    target.chmod(0o600)
    link.symlink_to(target)
    write_text(link, ["new"])
    assert (link.is_symlink(), target.stat().st_mode & 0o777, target.read_text()) == (True, 0o600, "new")
    write_text(tmp_path / "a.gz", ["new"])
    assert gzip.decompress((tmp_path / "a.gz").read_bytes()) == b"new"


def test_a_read_only_file_is_refused_before_any_work(tmp_path):
    path = written(tmp_path / "a", "old")
    path.chmod(0o444)
    with pytest.raises(InputError, match="it is read-only"):
        write_text(path, map(pytest.fail, ["the work was begun"]))
    assert path.read_text() == "old"


def test_a_file_that_another_program_holds_as_on_windows(tmp_path, monkeypatch):
    path, replace, refusals = written(tmp_path / "a", "old"), Path.replace, [1, 1]

    def held(*arguments):
        if refusals and refusals.pop():
            raise PermissionError(13, "Access is denied")
        replace(*arguments)

    monkeypatch.setattr(Path, "replace", held)
    monkeypatch.setattr(replacing, "_PAUSES", [0] * 3)
    write_text(path, ["new"])
    refusals += [1] * 3
    write_text(path, ["new"])
    refusals += [1] * 4
    with pytest.raises(InputError, match=r"another program holds it. Close"):
        write_text(path, ["newer"])
    assert (path.read_text(), list(tmp_path.iterdir())) == ("new", [path])


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_to_end_leaves_no_partial_file(name, tmp_path):
    path = written(tmp_path / "a", "old")
    program = (
        f"import sys; from signal import *; from fewtrees.utils.files import write_text; signal({name}, SIG_DFL);"
        f"write_text(sys.argv[1], map(raise_signal, [{name}]))"
    )
    assert subprocess.run([sys.executable, "-c", program, path]).returncode == -getattr(signal, name)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


@posix_only
def test_a_killed_commands_partial_file_goes_at_the_next_write_and_a_living_ones_stays(tmp_path):
    path = tmp_path / "a[1].conllu"
    program = (
        "import sys, signal; from fewtrees.utils.files import write_text;"
        "write_text(sys.argv[1], map(signal.raise_signal, [signal.SIGKILL]))"
    )
    subprocess.run([sys.executable, "-c", program, path], check=False)
    assert [left.suffix for left in tmp_path.iterdir()] == [".partial"]

    def written_meanwhile():
        yield "first"
        write_text(path, ["second"])

    write_text(path, written_meanwhile())
    assert (path.read_text(), list(tmp_path.iterdir())) == ("first", [path])


def test_a_pipe_that_is_closed_as_on_windows_is_no_fault(cli, monkeypatch):
    def closed(*_):
        raise OSError(errno.EINVAL, "Invalid argument")

    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", SimpleNamespace(buffer=SimpleNamespace(write=closed), flush=lambda: None))
        result = cli("convert", SAMPLE)
    assert (result.status, result.err) == (0, "")


@pytest.mark.parametrize(
    "command",
    [
        ("convert", SAMPLE),
        ("parse", GRAPH, SAMPLE),
        ("suggest", GRAPH, SAMPLE, "--words", 1),
        ("compare", SAMPLE, SAMPLE),
        ("split", SAMPLE, "--name", "en_own"),
        ("train", SAMPLE),
        ("distill", GRAPH),
    ],
    ids=lambda command: command[0],
)
def test_a_place_that_cannot_be_written_gets_one_plain_message(cli, tmp_path, command):
    output = written(tmp_path / "a file", "") / "out"
    result = cli(*command, "-o", output)
    assert result.status == 1
    assert re.fullmatch(f"Error: {re.escape(str(output))}: cannot be written: [^[\n]*\n", result.err)


@pytest.mark.parametrize(
    ("encoding", "message"),
    [
        (None, r"line 2: byte 0xFC, the \? in 'in Z\?rich', is not valid utf-8, though .* retype that one"),
        ("cp1252", r"line 1: byte 0x81, .* is not valid cp1252. Leave out --encoding"),
    ],
)
def test_a_stray_byte_is_shown_with_a_remedy_that_works(tmp_path, encoding, message):
    path = written(tmp_path / "a.txt", "Пёс лаял\r\n".encode() + "in Zürich\r\n".encode("cp1252"))
    with pytest.raises(InputError, match=message) as refusal:
        list(read_chunks(path, encoding))
    assert "--encoding cp1252" not in str(refusal.value)
