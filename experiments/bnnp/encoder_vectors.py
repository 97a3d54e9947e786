"""Word vectors from XLM-R, to stand in for those of the CoNLL 2017 shared task.

    python experiments/bnnp/encoder_vectors.py OUTPUT FILE.conllu...

Each form of the files is read by itself, so that no context and no label can leak. The mean of the middle layers'
states is reduced to the paper's 100 dimensions by its principal components.
"""

import sys
from pathlib import Path

import torch

import fewtrees
from fewtrees.features.encoder.pretrained import Encoder
from fewtrees.features.encoder.source import Passage
from fewtrees.features.forms import fold

SIZE = 100


def main(output: str, *files: str) -> None:
    forms = sorted({fold(word.form) for file in files for sentence in fewtrees.read(file) for word in sentence.words})
    encoder = Encoder.open("FacebookAI/xlm-roberta-base", [0.25, 0.5], "cpu")
    with torch.no_grad():
        states = torch.cat(encoder.read([Passage.of([form], [False]) for form in forms])).mean(1)
    states = (states - states.mean(0)) / states.std(0)
    vectors = states @ torch.linalg.svd(states, full_matrices=False).Vh[:SIZE].T
    # A form such as "b .52" would be read as a word and one number too many.
    kept = {form: row for form, row in zip(forms, vectors.tolist(), strict=True) if " ." not in form}
    # Results know a file by its size, which must not depend on how this processor rounds.
    rows = (" ".join([form, *(f"{x:+07.2f}" for x in row)]) for form, row in kept.items())
    Path(output).write_text("\n".join([f"{len(kept)} {SIZE}", *rows, ""]), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
