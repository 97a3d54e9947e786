"""What a starter says when its input gives it little to go on."""

from collections.abc import Sequence

from fewtrees.features.hints import Hint

# Below this mean share of the votes for its heads, the encoder does not seem to know the language.
_FAMILIAR = 0.7
_REMEDY = (
    "Parts of speech help most (--keep upos), and then glosses. Without either, tag the commonest words: "
    "'fewtrees suggest starter TEXT --words 300 --word-list -o words.tsv' lists them, and "
    "'fewtrees train --lexicon words.tsv -o MODEL' makes a model of the corrected list."
)


def bare_forms_warning(hints: Sequence[Hint | None], head_shares: Sequence[float], has_encoder: bool) -> str | None:
    """Return a warning if most sentences are bare forms that the starter cannot read, and otherwise None.

    `hints` has each sentence's main hint, and `head_shares` the mean share of the votes for its heads.
    """
    bare = [share for hint, share in zip(hints, head_shares, strict=True) if hint is None]
    if 2 * len(bare) <= len(hints):
        return None
    if not has_encoder:
        cause = "the starter is given little but bare forms, which it cannot read, so most arcs will be wrong."
        return f"{cause} For a widely written language, use starter-xlmr. {_REMEDY}"
    if sum(bare) < _FAMILIAR * len(bare):
        return f"the encoder does not seem to know this language, so most arcs will be wrong. {_REMEDY}"
    return None
