"""spaCy imports this whenever any pipeline is made, so it must stay light."""

from typing import Any

from spacy.language import Language


@Language.factory(
    "fewtrees",
    default_config={"fast": False, "device": "cpu"},
    assigns=["token.pos", "token.tag", "token.morph", "token.lemma", "token.head", "token.dep", "token.is_sent_start"],
)
def make_component(nlp: Language, name: str, model: str, fast: bool, device: str) -> Any:
    from fewtrees.integrations.spacy_component import Component

    return Component(model, fast, device)
