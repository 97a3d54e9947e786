"""The commands, their output formats and their exit statuses."""

import json
import re
import subprocess
import sys
import tomllib
from html.parser import HTMLParser

import pytest
from helpers import SAMPLE, as_text, conllu, written

import fewtrees
from fewtrees.render.svg import draw, shade

COMMAND = [sys.executable, "-m", "fewtrees"]
HOSTILE = '<script>alert(1)</script> [bold]x[/bold] "><img/src=x> &amp; \x1b[31m'


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


def test_parse_reads_standard_input_and_writes_standard_output(cli, model, model_folder):
    assert cli("parse", model_folder, stdin=b"We ate bread.") == (0, as_text(model.parse("We ate bread.")), "")
    assert cli("parse", model_folder) == (0, "", "")


def test_json_holds_what_conllu_does(cli, model, model_folder):
    text = "We don't eat bread. They slept."
    objects = json.loads(cli("parse", model_folder, "--output-format", "json", stdin=text.encode()).out)
    for found, sentence in zip(objects, model.parse(text), strict=True):
        assert (found["text"], found["confidence"]) == (sentence.text, sentence.confidence)
        for name in ("id", "form", "lemma", "upos", "head", "deprel", "head_prob", "arc_prob"):
            assert [word[name] for word in found["words"]] == [getattr(word, name) for word in sentence.words]
    assert objects[0]["multiwords"] == [{"first": 2, "last": 3, "form": "don't", "misc": {}}]
    assert json.loads(cli("parse", model_folder, "--output-format", "json").out) == []


def test_the_terminal_tree_puts_each_word_under_its_head(cli, model_folder, tmp_path):
    path = written(tmp_path / "a.conllu", conllu("The/DET/2/det 猫/NOUN/3/nsubj sat/VERB/0/root ./PUNCT/3/punct"))
    result = cli("parse", model_folder, path, "--keep", "arc,upos", "--no-confidence", "--output-format", "tree")
    assert result.out.splitlines()[1:5] == [
        "3  sat        root   VERB",
        "2  ├─ 猫      nsubj  NOUN",
        "1  │  └─ The  det    DET",
        "4  └─ .       punct  PUNCT",
    ]


def test_user_text_stays_text(cli, model_folder):
    def output(kind):
        return cli(
            "parse", model_folder, "--input-format=horizontal", "--output-format", kind, stdin=HOSTILE.encode()
        ).out

    page = Page(output("html"))
    assert not {"script", "img", "link"} & {tag for tag, _ in page.tags}
    assert set(HOSTILE.split()[:-1]) <= set(page.texts)
    assert sum(attributes.get("class") == "arc" for _, attributes in page.tags) == 5
    assert "[bold]x[/bold]" in output("tree") and "\x1b" not in output("tree")


@pytest.mark.parametrize(("text", "leftwards"), [("one two three", False), ("אחת שתיים שלוש", True)])
def test_drawings_follow_the_script_and_are_shaded_by_confidence(model, text, leftwards):
    [sentence] = model.parse(text)
    drawing = draw(sentence)
    places = [int(re.search(rf'x="(\d+)"[^>]*>{form}<', drawing)[1]) for form in text.split()]
    assert places == sorted(set(places), reverse=leftwards)
    strokes = [attributes["stroke"] for _, attributes in Page(drawing).tags if attributes.get("class") == "arc"]
    assert strokes == [shade(word.arc_prob) for word in sentence.words]
    assert len({shade(1), shade(0.8), shade(0.5)}) == 3


def test_output_may_be_the_input_and_a_fault_leaves_it_whole(cli, model_folder, tmp_path):
    good = conllu("We/_/_/_ ate/_/_/_")
    path = written(tmp_path / "a.conllu", good + "1\tbroken\n")
    result = cli("parse", model_folder, path, "-o", path)
    assert result.status == 1 and re.fullmatch(r"Error: .*a\.conllu, line 5: .*\n", result.err)
    assert path.read_text() == good + "1\tbroken\n" and list(tmp_path.iterdir()) == [path]
    assert cli("parse", model_folder, written(path, good), "-o", path).status == 0
    assert [word.head for word in next(fewtrees.read(path)).words] == [2, 0]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("parse MODEL missing.txt", 1, "missing.txt: cannot be read"),
        ("parse MODEL --samples 99", 1, "has 4 samples"),
        ("parse MODEL --encoding klingon", 1, "unknown encoding"),
        ("parse MODEL -o missing/out.conllu", 1, "cannot be written"),
        ("parse missing", 1, "not a model"),
        ("info missing", 1, "not a model"),
        ("train missing -o out", 1, "missing: cannot be read"),
        ("train SAMPLE -o out --set regime.chain=3", 1, "unknown key `chain`"),
        ("recipes nothing", 1, "named recipes are: default"),
        ("parse MODEL --fast --samples 2", 2, "one or the other"),
        ("parse MODEL --keep head", 2, "cannot keep 'head'"),
        ("parse MODEL --output-format xml", 2, "conllu"),
        ("train SAMPLE -o out --set chains", 2, "KEY=VALUE"),
        ("train -o out", 2, "TREEBANK"),
    ],
)
def test_bad_input_exits_with_1_and_bad_usage_with_2(
    cli, model_folder, arguments, status, message, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    result = cli(*({"MODEL": model_folder, "SAMPLE": SAMPLE}.get(word, word) for word in arguments.split()))
    assert (result.status, result.out) == (status, "") and message in result.err
    assert not list(tmp_path.iterdir())


def test_a_closed_pipe_ends_quietly(model_folder, tmp_path):
    text = written(tmp_path / "text.txt", "The dog ate my bread. " * 1000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "parse", model_folder, text, "--fast"], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("--help", "torch"),
        ("evaluate SAMPLE SAMPLE", "torch"),
        ("convert -", "torch"),
        ("info MODEL", "training"),
        ("parse MODEL", "training"),
    ],
)
def test_commands_import_only_what_they_need(model_folder, arguments, unwanted):
    words = [{"MODEL": model_folder, "SAMPLE": SAMPLE}.get(word, word) for word in arguments.split()]
    command = [sys.executable, "-X", "importtime", "-m", "fewtrees", *words]
    imports = subprocess.run(command, input="We ate.", capture_output=True, text=True, check=True).stderr
    assert "fewtrees.cli" in imports and not re.search(rf"\| +(fewtrees\.)?{unwanted}\b", imports)


def test_info_and_recipes(cli, model, model_folder):
    text = cli("info", model_folder).out
    assert "english.conllu: 200 sentences, 1,935 words" in text and "95% interval" in text
    assert json.loads(cli("info", model_folder, "--json").out) == json.loads(json.dumps(model.info))
    assert cli("recipes").out.startswith("default  ")
    assert tomllib.loads(cli("recipes", "default").out)["regime"]["sampler"]["kind"] == "psgld"


def test_the_demo_trains_the_default_recipe_and_shows_trees(cli):
    result = cli("demo", "--epochs", 1)
    assert result.status == 0 and "model-labelled" in result.err
    assert len(re.findall(r"\(confidence 0\.\d\d\)", result.out.partition("New sentences")[2])) == 4
    assert "[swahili.1]" in result.out


def test_every_public_name_exists():
    assert all(getattr(fewtrees, name).__name__ == name for name in fewtrees.__all__)


def test_help_lists_every_command_under_its_task(cli):
    shown = cli("--help").out
    places = [shown.index(part) for part in ("Build a treebank:", "\n  review ", "models:", "\n  parse ", "research:")]
    assert places == sorted(places)
