"""The docs' commands, run as they are written, and their lists, held against the code."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import msgspec
import pytest
import typer
from helpers import TINY, as_text, blocks, sample, written
from udtools import Validator

import fewtrees
from fewtrees.cli import app
from fewtrees.experiments.grid import Experiment, plan_runs, read_experiment
from fewtrees.training.recipes.recipe import Recipe, load_recipe

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]
QUICKLY = {
    "train": ["--recipe", TINY, "--epochs", 2, "--set", "regime.chains=1"],
    "distill": ["--epochs", 1, "--set", "raw.borrowing.source_words=100"],
    "crossval": ["--folds", 2, "--recipe", TINY, "--epochs", 1, "--set", "regime.chains=1"],
}


def follow(text, cli, skipping=()):
    """Run the commands in a text, and return all that they print."""
    printed = ""
    for line in re.findall(r"^fewtrees (.*)", text, re.MULTILINE):
        if not any(flag in line for flag in skipping):
            command, _, target = line.partition(" > ")
            result = cli(*shlex.split(command), *QUICKLY.get(command.split()[0], ()))
            assert result.status == 0, (line, result.err)
            written(Path(target or "output"), result.out)
            printed += result.out + result.err
    return printed


@pytest.fixture
def readers_files(tmp_path, monkeypatch):
    """Those that the pages take their reader to have."""
    monkeypatch.chdir(tmp_path)
    for name in ("gold.conllu", "other.conllu"):
        written(Path(name), as_text(sample()[30:35]))
    written(Path("treebank.conllu"), as_text(sample()[:12]))
    for name in ("story.txt", "stories.txt", "corpus.txt"):
        written(Path(name), "She saw the man with a telescope.")
    written(Path("forms.tsv"), blocks("training.md", "text")[0])


def test_the_tutorial_goes_from_an_export_to_a_release_that_the_validator_passes(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("fewtrees.utils.web.hosting.listen", lambda *_: None)
    export = Path(shutil.copy(ROOT / "tests" / "field" / "story.flextext", "."))
    for name, text in zip(("places.grs", "objects.req"), blocks("tutorial.md", "grew"), strict=True):
        written(Path(name), text)
    drafting, describing, reviewing, going_on, *later, counting, quoting = blocks("tutorial.md", "sh")

    printed = follow(drafting + describing, cli)
    written(Path("language.toml"), *blocks("tutorial.md", "toml"))
    printed += follow(reviewing + going_on, cli)
    words = next(fewtrees.read("treebank.conllu")).words
    assert [(word.form, word.deprel) for word in words[4:6]] == [("kesh", "obj"), ("li", "case")]

    # The reader accepts every sentence on the page, and then mends a gloss in FLEx.
    assert cli("accept", "treebank.conllu", "--yes").status == 0
    written(export, export.read_text("utf-8").replace(">woman<", ">lady<"))
    printed += follow("".join([*later, counting, quoting]), cli)
    released = Path("UD_Madeup-Stories/qaa_stories-ud-test.conllu")
    text = released.read_text("utf-8")
    assert "Gloss=lady" in text and "\tobl:lmod\t" in text
    state = Validator(lang="ud", level=3, output=None, max_store=0).validate_files([str(released)])
    assert [error.testid for error in state.error_tracker if error.get_type().name == "ERROR"] == []
    assert "\\textbf" in Path("examples.tex").read_text("utf-8")

    # The tutorial also shows a tree with an error, and the counts for the English sample.
    treebank = Path("treebank.conllu")
    written(Path("theirs.conllu"), treebank.read_text("utf-8").replace("\tobj\t", "\tnsubj\t", 1))
    assert "nsubj or obj" in follow("".join(blocks("release.md", "sh")), cli)
    shutil.copy("theirs.conllu", treebank)
    printed = printed.replace("\\", "/") + cli("check", treebank).out
    written(treebank, as_text(sample()))
    printed += follow(counting, cli)
    assert [block for block in blocks("tutorial.md", "text") if block not in printed] == []


def test_the_pages_on_training_and_parsing(cli, readers_files):
    for page in ("training.md", "parsing.md", "update.md"):
        # A cluster needs more processes, and has tests of its own.
        follow("".join(blocks(page, "sh")), cli, skipping=["--scheduler"])
    assert fewtrees.load("student").info["recipe_name"] == "student" and Path("new-model").is_dir()
    assert not any(sentence.comment("draft") for sentence in fewtrees.read("story.conllu"))


def test_the_python_examples(readers_files, model_folder, monkeypatch, capsys):
    monkeypatch.setattr(fewtrees, "train", lambda _, output: fewtrees.load(shutil.copytree(model_folder, output)))
    exec("".join(blocks("python.md", "python")), {})
    assert capsys.readouterr().out.startswith(blocks("python.md", "text")[0])


def test_the_examples_of_a_recipe_and_an_experiment(readers_files):
    assert "characters" not in load_recipe(written(Path("own.toml"), *blocks("recipes.md", "toml"))).network.inputs
    grid = written(Path("grid.toml"), *blocks("experiments.md", "toml"))
    assert len(list(plan_runs(read_experiment(grid), Path()))) == 4


def test_the_page_on_annotation(cli, readers_files, monkeypatch):
    written(Path("pool.txt"), " ".join(sentence.text for sentence in sample()))
    opened = []
    monkeypatch.setattr("fewtrees.utils.web.hosting.listen", lambda app, *_: opened.append(app))
    follow("".join(blocks("annotation.md", "sh")), cli)
    batch = list(fewtrees.read("batch.conllu"))
    assert len(opened) == 2 and batch and all(sentence.comment("highlight tokens") for sentence in batch)


def test_the_page_on_search(cli, readers_files):
    written(Path("treebank.conllu"), as_text(sample()))
    assert follow(*blocks("search.md", "sh"), cli).startswith(*blocks("search.md", "text"))


def test_the_page_of_commands_is_current():
    current = runpy.run_path(str(DOCS / "generate_commands.py"))["page"]()
    assert (DOCS / "commands.md").read_text("utf-8") == current, "Run: python docs/generate_commands.py"


@pytest.mark.parametrize(("page", "settings"), [("recipes.md", Recipe), ("experiments.md", Experiment)])
def test_every_key_is_documented(page, settings):
    tables = msgspec.json.schema(settings)["$defs"].values()
    keys = {key for table in tables for key in table.get("properties", ())}
    quoted = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", (DOCS / page).read_text("utf-8")))))
    # Only Retrain has a use for `like`.
    assert keys - quoted - {"like"} == set()


def test_every_public_name_is_documented():
    text = (DOCS / "python.md").read_text("utf-8")
    assert [name for name in fewtrees.__all__ if not re.search(rf"`(fewtrees\.)?{name}\b", text)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_flag_and_source_file_exists(page):
    text, commands = page.read_text("utf-8"), typer.main.get_command(app).commands
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]
    for command, rest in re.findall(r"^fewtrees ([a-z]+) (.*--.*)", text, re.MULTILINE):
        flags = {flag for parameter in commands[command].params for flag in parameter.opts}
        assert set(re.findall(r" (--[\w-]+)", " " + rest)) <= flags | {"--help"}, rest
    for name, path in re.findall(r"(?:`([\w.]+)` in )?`(\w+/[\w/]+\.py)`", text):
        [source] = [found for base in (ROOT, ROOT / "src" / "fewtrees") if (found := base / path).exists()] or [None]
        assert source and name.rpartition(".")[2] in source.read_text("utf-8"), (name, path)
