"""The entry point that registers the component. spaCy imports it for every pipeline, so it must stay light."""

from typing import Any

from spacy.language import Language

_OTHER_SCORES = ("dep_uas", "pos_acc", "tag_acc", "morph_acc", "lemma_acc", "sents_f")


@Language.factory(
    "fewtrees",
    default_config={"fast": False, "device": "cpu"},
    assigns=["token.pos", "token.tag", "token.morph", "token.lemma", "token.head", "token.dep", "token.is_sent_start"],
    default_score_weights={"dep_las": 1.0, **dict.fromkeys(_OTHER_SCORES, 0.0)},
)
def make_component(nlp: Language, name: str, model: str, fast: bool, device: str) -> Any:
    from fewtrees.integrations.spacy_component import Component

    return Component(model, fast, device)
