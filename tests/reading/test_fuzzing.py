"""Mangled files: each is read, or refused with a message."""

import random
import shutil
from contextlib import suppress
from functools import partial

import pytest
from helpers import GRAPH, TINY, as_text, sample, written

import fewtrees
from fewtrees import InputError
from fewtrees.corpus.formats.conllu import format_sentences, parse_block, split_blocks
from fewtrees.corpus.formats.tokenized import read_horizontal, read_vertical
from fewtrees.corpus.identifiers import identified
from fewtrees.corpus.treebank import TreebankReader
from fewtrees.corpus.treebank_file import TreebankFile
from fewtrees.features.lexicon import collect_lexicon_items, read_lexicon
from fewtrees.features.vectors import read_vectors
from fewtrees.model.storage.card import facts_text, held_out_text
from fewtrees.model.storage.manifest import read_manifest, read_stored
from fewtrees.render.svg import draw
from fewtrees.training.recipes.recipe import load_recipe
from fewtrees.utils.files import read_chunks, split_lines

SCRAPS = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"#-.0159:=[]{}_|,;'\\\xff"),
    *(
        text.encode()
        for text in (
            "\ufeff",
            "\u2028",
            "\xa0",
            "²",
            "٣",
            "9" * 5000,
            "nan",
            "inf",
            "1e999",
            "false",
            "null",
            "[" * 2000,
        )
    ),
    b"\\ud800",
    b'\nextends = ["", 1, "\\u0000"]\n',
]


def mangled(content, chance):
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(content) + 1)
        end = start + chance.choice([0, 1, 1, 3, 40])
        content = content[:start] + chance.choice([*SCRAPS, b"", b"", content[start:end] * 2]) + content[end:]
    return content


def read_treebank(path):
    TreebankReader(None, False).read(path)
    for sentence in TreebankFile(path, None, path.with_name("lock")).sentences:
        draw(sentence)
    as_text(fewtrees.read(path))


def read_model(path):
    manifest = read_manifest(path.parent)
    facts_text(manifest), held_out_text(manifest.held_out)
    for role in manifest.files:
        read_stored(path.parent, manifest, role)


def read_and_use_lexicon(path):
    lexicon = read_lexicon(path)
    collect_lexicon_items(lexicon, lexicon)


def read_and_write_again(path, reader=fewtrees.read):
    """Whatever is read can be written, and then reads as the same words."""
    sentences = list(identified(reader(path)))
    again = map(parse_block, split_blocks(split_lines(format_sentences(sentences)), None))
    try:
        assert [len(sentence.words) for sentence in again] == [len(sentence.words) for sentence in sentences]
    except InputError as error:
        pytest.fail(f"{path.read_bytes()}: {error}")


def given_words(reader):
    return partial(read_and_write_again, reader=lambda path: reader(read_chunks(path), None, True))


READERS = {
    "a.conllup": (
        b"# global.columns = FORM ID MY:GLOSS HEAD\nIt's\t1-2\t*\t_\nIt\t1\ta|b\t2\n's\t2\t_\t0\n\nNo\t1\tNEG\t0\n",
        read_and_write_again,
    ),
    "header.conllu": (b'ID\tForm\tGloss\tHead\n1\tNo\tNEG\t0\n\n1\t","\t\t0\n', read_and_write_again),
    "horizontal": ("We saw New\xa0York .\r\n\nNo\n".encode(), given_words(read_horizontal)),
    "vertical": (b'New York\tPROPN\n","\n\nNo\n', given_words(read_vertical)),
    "a.csv": (b'sep=,\nTitle\nform,lemma,note\n\'-ak,"a ""b""","two\nlines"\n', read_and_use_lexicon),
    "plain.tsv": (b"went\tgo\tVERB\tTense=Past\noxen\tox\n", read_and_use_lexicon),
    "a.conllu": (
        as_text(sample()[20:22]).encode() + (GRAPH.parent / "graph.conllu").read_bytes().split(b"\n\n")[0],
        read_treebank,
    ),
    "a.vec": (b"2 3\nthe 0.1 -1 2e3\nNew York 1 2 3\n", lambda path: read_vectors(path, ())),
    "a.tsv": (b'lemma\tform\tfeats\ngo\twent\t"V;PST"\nox\toxen\n', read_and_use_lexicon),
    "a.toml": (TINY.read_bytes(), load_recipe),
    "manifest.json": ((GRAPH / "manifest.json").read_bytes(), read_model),
}


@pytest.mark.filterwarnings("ignore::fewtrees.InputWarning")
@pytest.mark.parametrize("name", READERS)
def test_a_mangled_file_is_read_or_refused(name, tmp_path):
    shutil.copytree(GRAPH, tmp_path, dirs_exist_ok=True)
    (content, reader), chance, read = READERS[name], random.Random(0), 0
    for _ in range(500):
        # Writing over a file waits for the disk.
        (tmp_path / name).unlink(missing_ok=True)
        with suppress(InputError):
            reader(written(tmp_path / name, mangled(content, chance)))
            read += 1
    assert 0 < read < 500
