"""`ud:` names, against a local server."""

import io
import socket
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from helpers import GRAPH, as_text, sample, written

import fewtrees
from fewtrees import InputError, InputWarning
from fewtrees.corpus.treebank import find_files
from fewtrees.experiments.grid import plan_runs, read_experiment
from fewtrees.experiments.results import Result, fingerprint, write_result
from fewtrees.experiments.results import TestResult as Scores
from fewtrees.experiments.tables import collect_cells, format_tables

FILES = {
    "top/xx-ud-train.conllu": as_text(sample()[:5]),
    "top/xx-ud-test.conllu": as_text(sample()[5:8]),
    "top/README.md": "License: CC BY-SA 4.0\n",
    "top/not-to-release/old.conllu": "",
    "top/../escaped.conllu": "",
}
OTHER_TAGS = {
    "r2.0": {f"top/xx-ud-train-{part}.conllu": as_text(sample()[n : n + 2]) for part, n in (("b", 2), ("a", 0))},
    "r2.0-test": {"top/xx-ud-test.conllu": FILES["top/xx-ud-test.conllu"], "top/xx-ud-train-a.conllu": ""},
}


def archive(files):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w:gz") as packed:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            packed.addfile(member, io.BytesIO(text.encode()))
    return stream.getvalue()


@pytest.fixture
def asked(monkeypatch, tmp_path):
    """The paths that the server is asked for."""
    paths = []

    class Repository(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            name = self.path.split("/")[1]
            files = OTHER_TAGS.get(self.path.rpartition("/")[2].removesuffix(".tar.gz"), FILES)
            body = b"<html>Log in</html>" if name == "UD_Portal" else archive(files)
            is_busy = name == "UD_Swamped" or (name == "UD_Busy" and len(paths) < 3)
            self.send_response(404 if name == "UD_Missing" else 429 if is_busy else 200)
            self.send_header("Retry-After", "0")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: 200 if name == "UD_Cut" else None])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Repository) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("FEWTREES_UD_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("FEWTREES_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "*")
        yield paths
        server.shutdown()


def test_a_treebank_is_fetched_once_and_serves_every_command(asked, cli, tmp_path):
    parsed = cli("parse", GRAPH, "ud:Toy-X@2.9/test", "-o", tmp_path / "out.conllu")
    assert "CC BY-SA 4.0" in parsed.err and cli("evaluate", "ud:Toy-X@2.9/test", tmp_path / "out.conllu").status == 0
    assert [path.name for path in find_files(["ud:Toy-X@2.9"]).train] == ["xx-ud-train.conllu"]
    assert list(fewtrees.read("ud:UD_Toy-X@2.9/train")) == sample()[:5]
    assert asked == ["/UD_Toy-X/archive/refs/tags/r2.9.tar.gz"]
    assert sorted(p.name for p in (tmp_path / "cache").glob("ud-*/**/*") if p.is_file()) == [
        "README.md",
        "xx-ud-test.conllu",
        "xx-ud-train.conllu",
    ]


def test_a_busy_server_is_asked_again(asked):
    assert list(fewtrees.read("ud:Busy/test")) == sample()[5:8] and len(asked) == 3


def test_release_2_0_has_its_test_file_and_training_files_in_parts_are_one(asked):
    for _ in range(2):
        assert list(fewtrees.read("ud:Toy@2.0/test")) == sample()[5:8]
        assert list(fewtrees.read("ud:Toy@2.0/train")) == sample()[:4]
    assert [path.rpartition("/")[2] for path in asked] == ["r2.0.tar.gz", "r2.0-test.tar.gz"]
    assert len(find_files(["ud:Toy@2.0"]).train) == 2


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Missing", "Check the treebank's name"),
        ("Swamped", "answered 429.*Try again later"),
        ("Cut", "download broke"),
        ("Portal", "download broke"),
        ("../x", "Write it as"),
    ],
)
def test_a_failed_download_leaves_nothing(asked, tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        find_files([f"ud:{name}"])
    assert not list(tmp_path.glob("cache/*/*"))


def test_being_offline_is_said_plainly(asked, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("FEWTREES_UD_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(InputError, match=r"out of reach.*Go online"):
            find_files(["ud:Toy-X"])


def test_experiments_download_when_there_is_no_data_folder(asked, monkeypatch, tmp_path):
    monkeypatch.delenv("FEWTREES_DATA", raising=False)
    grid = """
        rows.a = { recipe = "default", published = { x = 12.34 } }
        treebanks.x = { train = ["$FEWTREES_DATA/ud-2.0/UD_Toy-X"], tests = ["x"] }
        tests.x.gold = "$FEWTREES_DATA/ud-2.0/UD_Toy-X/xx-ud-test.conllu"
        tests.x.input = "$FEWTREES_DATA/conll17/x.conllu"
    """
    experiment = read_experiment(written(tmp_path / "grid.toml", grid))
    with pytest.warns(InputWarning, match="gold words stand in"):
        [run] = plan_runs(experiment, tmp_path)
    assert list(fewtrees.read(run.tests["x"].input)) == sample()[5:8] and len(asked) == 2

    tests = {"x": Scores({"LAS": 0.5}, None, ([1], [2], [2]))}
    result = Result(fingerprint=fingerprint(run), training_words=1, dev_losses=[], dev_las=None, tests=tests)
    write_result(result, run, tmp_path)
    table = format_tables(experiment, collect_cells([run], tmp_path))
    assert "| Row | x, from gold words |" in table and "| a | 50.00 |" in table
