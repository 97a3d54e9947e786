"""UDPipe 1 and spaCy as commands, for speed.py. Each imports only its own library, so that start-up is its own.

python benchmarks/peers.py udpipe|spacy train TREEBANK MODEL
python benchmarks/peers.py udpipe|spacy parse MODEL TEXT OUTPUT
"""

import random
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

# The options of UDPipe's published Irish 2.0 model, without its vectors, and with its schedule cut from 100 and 30.
UDPIPE_TOKENIZER = "epochs=12;dimension=64;initialization_range=0.1;batch_size=50;learning_rate=0.005;dropout=0.2"
UDPIPE_PARSER = (
    "iterations=10;embedding_upostag=20;embedding_feats=20;embedding_xpostag=0;embedding_form=50;embedding_lemma=0;"
    "embedding_deprel=20;learning_rate=0.02;learning_rate_final=0.001;l2=0.5;hidden_layer=200;batch_size=10;"
    "transition_system=projective;transition_oracle=dynamic;structured_interval=8"
)
UDPIPE_TAGGERS = {
    "templates": ("tagger", "lemmatizer"),
    "guesser_suffix_rules": (12, 8),
    "guesser_enrich_dictionary": (6, 6),
    "guesser_prefixes_max": (0, 4),
    **dict.fromkeys(("use_lemma", "provide_lemma"), (0, 1)),
    **dict.fromkeys(("use_xpostag", "provide_xpostag", "use_feats", "provide_feats", "prune_features"), (1, 0)),
}
SPACY_STEPS = 2400


def train_udpipe(treebank: Path, model: Path, tokenizer: str = UDPIPE_TOKENIZER) -> None:
    from ufal import udpipe

    reader, sentences, error = udpipe.InputFormat.newConlluInputFormat(), udpipe.Sentences(), udpipe.ProcessingError()
    reader.setText(treebank.read_text(encoding="utf-8"))
    while reader.nextSentence(sentence := udpipe.Sentence()):
        sentences.append(sentence)
    taggers = [
        f"{key}_{number}={value}" for key, pair in UDPIPE_TAGGERS.items() for number, value in enumerate(pair, 1)
    ]
    options = tokenizer, ";".join(["models=2", *taggers]), UDPIPE_PARSER
    trained = udpipe.Trainer.train("morphodita_parsito", sentences, udpipe.Sentences(), *options, error)
    if error.occurred():
        sys.exit(error.message)
    model.mkdir(exist_ok=True)
    stored = trained if isinstance(trained, bytes) else trained.encode(errors="surrogateescape")
    (model / "model.udpipe").write_bytes(stored)


def parse_udpipe(model: Path, text: Path, output: Path) -> None:
    from ufal import udpipe

    loaded = udpipe.Model.load(str(model / "model.udpipe"))
    pipeline = udpipe.Pipeline(loaded, "tokenize", udpipe.Pipeline.DEFAULT, udpipe.Pipeline.DEFAULT, "conllu")
    output.write_text(pipeline.process(text.read_text(encoding="utf-8")), encoding="utf-8")


def train_spacy(treebank: Path, model: Path) -> None:
    """Train spaCy's efficiency preset, with a tenth of the trees held out."""
    trees = treebank.read_text(encoding="utf-8").strip().split("\n\n")
    random.Random(0).shuffle(trees)
    with TemporaryDirectory() as scratch:

        def spacy(command: str) -> None:
            subprocess.run([sys.executable, "-m", "spacy", *command.split()], cwd=scratch, check=True)

        for name, part in {"dev": trees[: len(trees) // 10], "train": trees[len(trees) // 10 :]}.items():
            Path(scratch, f"{name}.conllu").write_text("\n\n".join(part) + "\n\n", encoding="utf-8")
            spacy(f"convert {name}.conllu . --n-sents 10")
        spacy("init config config.cfg --lang ga --pipeline morphologizer,trainable_lemmatizer,parser")
        paths = "--paths.train train.spacy --paths.dev dev.spacy"
        spacy(f"train config.cfg --output . {paths} --training.max_steps {SPACY_STEPS}")
        shutil.copytree(Path(scratch, "model-best"), model, dirs_exist_ok=True)


def parse_spacy(model: Path, text: Path, output: Path) -> None:
    # Its library would import torch where that is installed, and a spaCy user need not have it.
    sys.modules["torch"] = None
    import spacy

    paragraphs = (" ".join(paragraph.split()) for paragraph in text.read_text(encoding="utf-8").split("\n\n"))
    with output.open("w", encoding="utf-8") as stream:
        for document in spacy.load(model).pipe(paragraphs, batch_size=64):
            for sentence in document.sents:
                for token in sentence:
                    head = 0 if token.head == token else token.head.i - sentence.start + 1
                    tags = token.lemma_, token.pos_, "", str(token.morph)
                    cells = str(token.i - sentence.start + 1), token.text, *tags, str(head), token.dep_.lower(), "", ""
                    stream.write("\t".join([cell or "_" for cell in cells]) + "\n")
                stream.write("\n")


if __name__ == "__main__":
    peer, action, *paths = sys.argv[1:]
    commands = {
        "udpipe": {"train": train_udpipe, "parse": parse_udpipe},
        "spacy": {"train": train_spacy, "parse": parse_spacy},
    }
    commands[peer][action](*map(Path, paths))
