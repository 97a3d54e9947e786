"""What a release needs registered with UD before it passes the validator's levels 4 and 5, and how to register it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from fewtrees.corpus.sentence import Sentence
from fewtrees.ud.inventory import RELATIONS, universal
from fewtrees.utils.files import write_text

_FORMS = "https://quest.ms.mff.cuni.cz/udvalidator/cgi-bin/unidep/langspec"
_TEMPLATE = """\
# What to register with UD for {language}

UD's validator accepts only the relations, features and auxiliaries that are registered for a language. This release
uses those below, and `fewtrees split` writes this page anew each time. Read the lists first, since an entry that you
do not recognise is probably a slip in the treebank, which `fewtrees search` will find.

If UD has no treebank of the language yet, first ask for the language and a repository to be set up, as
<https://universaldependencies.org/release_checklist.html> describes. Each form below asks for your GitHub name.
A relation subtype, feature or value that UD does not define needs a page in the folder `_{code}` of
<https://github.com/UniversalDependencies/docs> before the form offers it.
"""


@dataclass(frozen=True)
class Registration:
    """All in a release that UD permits language by language.

    `features` has each `Name=Value` with the UPOS tags that bear it. `auxiliaries` and `copulas` are lemmas.
    """

    relations: list[str]
    features: dict[str, list[str]]
    auxiliaries: list[str]
    copulas: list[str]
    words_with_spaces: list[str]
    enhanced_relations: list[str]


def registration_of(sentences: Iterable[Sentence]) -> Registration:
    """List what these sentences use."""
    words = [word for sentence in sentences for word in sentence.words]
    features = defaultdict(set)
    for word in words:
        for feature in filter(None, (word.feats or "").split("|")):
            name, _, values = feature.partition("=")
            for value in values.split(","):
                features[f"{name}={value}"].add(word.upos or "X")
    relations = {word.deprel for word in words if word.deprel}
    edges = {edge.partition(":")[2] for word in words for edge in (word.deps or "").split("|")}
    return Registration(
        relations=sorted(relations),
        features={feature: sorted(features[feature]) for feature in sorted(features)},
        auxiliaries=sorted({word.lemma for word in words if word.lemma and word.upos == "AUX"}),
        copulas=sorted({word.lemma for word in words if word.lemma and universal(word.deprel or "") == "cop"}),
        words_with_spaces=sorted({text for word in words for text in (word.form, word.lemma) if text and " " in text}),
        enhanced_relations=sorted(edges - relations - RELATIONS - {"", "ref"}),
    )


def registration_path(folder: Path) -> Path:
    """Return the place of the lists. UD leaves a repository's `not-to-release` folder out of its releases."""
    return folder / "not-to-release" / "register.md"


def write_registration(folder: Path, registration: Registration, code: str, name: str | None) -> None:
    """Write the lists into a release's folder, each with the address of UD's form for it."""
    features = [f"`{feature}` with {', '.join(tags)}" for feature, tags in registration.features.items()]
    sections = [
        ("Relations", "Permit these", "deprel", _quoted(registration.relations)),
        ("Features", "Permit each value with these tags", "feature", features),
        ("Auxiliaries", "Give each lemma a function and an example", "auxiliary", _quoted(registration.auxiliaries)),
        ("Copulas", "Give these the function Copula. UD expects one", "auxiliary", _quoted(registration.copulas)),
        ("Words with spaces", "Permit these", "token_with_space", _quoted(registration.words_with_spaces)),
        ("Enhanced relations", "Permit their case markers", "edeprel", _quoted(registration.enhanced_relations)),
    ]
    pieces = [_TEMPLATE.format(language=f"{name} ({code})" if name else code, code=code)]
    for title, advice, form, items in sections:
        if items:
            pieces.append(f"\n## {title}\n\n{advice}, at <{_FORMS}/specify_{form}.pl?lcode={code}>.\n\n")
            pieces += [f"- {item}\n" for item in items]
    path = registration_path(folder)
    path.parent.mkdir(exist_ok=True)
    write_text(path, pieces)


def _quoted(items: list[str]) -> list[str]:
    return [f"`{item}`" for item in items]
