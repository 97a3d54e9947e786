"""The labels of Universal Dependencies, version 2."""

UPOS_TAGS = frozenset(
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
)
RELATIONS = frozenset(
    "acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det discourse "  # noqa: SIM905
    "dislocated expl fixed flat goeswith iobj list mark nmod nsubj nummod obj obl orphan parataxis punct "
    "reparandum root vocative xcomp".split()
)


def universal(relation: str) -> str:
    """Return a relation without its subtype: "obl" for "obl:tmod"."""
    return relation.partition(":")[0]
