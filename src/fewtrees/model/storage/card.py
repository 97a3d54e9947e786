"""A model described for people: in a terminal, and on the card in its folder."""

import textwrap
from pathlib import Path

from fewtrees.model.storage.manifest import HeldOutScores, Manifest
from fewtrees.utils.files import write_text
from fewtrees.utils.receipts import keep_receipt
from fewtrees.utils.terminal import table

CARD = "MODEL_CARD.md"

_FEW_SENTENCES = 50
_TERMS = (
    "The model lists its treebank's words and lemmas, so share it only as far as that treebank's licence allows, "
    "and credit the people who annotated it. Its scores and confidences hold for text like the treebank's."
)
_STARTER_TERMS = "The model holds a copy of any lexicon that it was given, and no other list of words."
_INHERITED_TERMS = " Its weights come from the fewtrees starter, whose NOTICE gives their licence, CC BY-SA 4.0."
_TEMPLATE = """\
# A fewtrees model

It turns raw text into dependency trees (CoNLL-U), with the probability of each arc.

## Data and training

```
{facts}```

{terms}
## Scores

```
{scores}```

## Use

With fewtrees installed, and MODEL standing for this folder:

```sh
fewtrees parse MODEL story.txt -o story.conllu
```

```python
import fewtrees

sentences = fewtrees.load("MODEL").parse("Your text.")
```
"""


def write_card(folder: Path, manifest: Manifest) -> None:
    """Write the Markdown card that tells whoever receives a model what it is and how it may be shared."""
    terms = _STARTER_TERMS if manifest.is_starter else _TERMS
    if manifest.has_starter():
        terms += _INHERITED_TERMS
    card = _TEMPLATE.format(facts=facts_text(manifest), terms=_paragraph(terms), scores=scores_text(manifest))
    write_text(folder / CARD, [card])
    keep_receipt(folder / CARD, [])


def facts_text(manifest: Manifest, *first_rows: list[str]) -> str:
    """Return a table of how the model was made."""
    rows = [
        *first_rows,
        ["Format", f"{manifest.format}, written by {manifest.written_by}"],
        ["Recipe", f"{manifest.recipe_name}, seed {manifest.seed}, {manifest.epochs} epochs"],
        ["Parser", f"{manifest.samples} samples of {manifest.parameters:,} weights, decoded by {manifest.decoder}"],
        ["Fills", ", ".join(manifest.columns)],
        *([s.role.title(), f"{s.name}: {s.sentences:,} sentences, {s.words:,} words"] for s in manifest.trained_on),
    ]
    if manifest.encoder:
        rows.append(["Encoder", f"{manifest.encoder.name}, revision {manifest.encoder.revision}"])
    rows += [["Also used", resource] for resource in manifest.resources]
    return table(rows, "<<")


def scores_text(manifest: Manifest) -> str:
    """Return the model's held-out scores, or why it has none."""
    if manifest.is_starter:
        return _paragraph(
            "The model has seen no tree of your language, so it has no scores for it. Its confidences were fitted on "
            "other languages that it had not seen."
        )
    return held_out_text(manifest.held_out)


def held_out_text(scores: HeldOutScores | None) -> str:
    """Return the table of held-out scores with its notes, or why there is none."""
    if scores is None:
        return _paragraph(
            "No trees were held out, so there are no scores, and the confidences rest on defaults: trust neither "
            "far. Scores need a --dev file, or at least ten trees that stand only once and that no starter, earlier "
            "model or teacher has learned."
        )
    ways = {"Given words": scores.given_words, "  with --fast": scores.fast, "Raw text": scores.raw_text}
    names = list(scores.raw_text or scores.given_words)
    rows = [["", *names]]
    rows += [
        [way, *(f"{100 * f1[name]:.1f}" if name in f1 else "" for name in names)] for way, f1 in ways.items() if f1
    ]
    low, high = scores.las_interval
    notes = f"The 95% interval of LAS from given words is {100 * low:.1f} to {100 * high:.1f}."
    if scores.rejoined:
        notes += " These sentences joined the training afterwards, so the model has learned from every tree."
    if scores.sentences < _FEW_SENTENCES:
        notes += " From so few sentences, the scores and the confidences are only a rough guide."
    title = f"Scores on {scores.sentences:,} held-out sentences ({scores.words:,} words):\n"
    return title + table(rows, "<" + ">" * len(names)) + _paragraph(notes)


def _paragraph(text: str) -> str:
    return textwrap.fill(text, 88) + "\n"
