"""The docs' commands, run as they are written."""

import re
import shlex
from pathlib import Path

import pytest
from helpers import TINY, as_text, sample, written

import fewtrees

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_first_week(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(tmp_path / "treebank.conllu", as_text(sample()[:30]))
    written(tmp_path / "pool.txt", " ".join(sentence.text for sentence in sample()))
    opened = []
    monkeypatch.setattr("fewtrees.web.hosting.listen", lambda app, *_: opened.append(app))
    quickly = {"train": ["--recipe", TINY, "--epochs", 2, "--set", "regime.chains=1"], "audit": ["--model", "model"]}
    week = (ROOT / "docs" / "annotation.md").read_text("utf-8").split("\n## ")[1]
    for line in re.findall(r"^fewtrees (.*)", week, re.MULTILINE):
        command, _, target = line.partition(" > ")
        result = cli(*shlex.split(command), *quickly.get(command.split()[0], ()))
        assert result.status == 0, (line, result.err)
        written(tmp_path / (target or "output"), result.out)
    batch = list(fewtrees.read("batch.conllu"))
    assert len(opened) == 3 and batch and not any(s.comment("draft") or s.confidence for s in batch)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_flag_exists(cli, page):
    text = page.read_text("utf-8")
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]
    for command, rest in re.findall(r"^fewtrees (\w+) (.*--.*)", text, re.MULTILINE):
        assert set(re.findall(r" (--[\w-]+)", " " + rest)) <= set(re.findall(r"--[\w-]+", cli(command, "--help").out))
