"""The review page's form for the language file: what it lists, and a change that is made in it."""

from collections.abc import Mapping
from typing import Any, Literal

from fewtrees.language.glosses import normal_key
from fewtrees.language.inventory import Item
from fewtrees.language.statements import Language, Usage, tag_key
from fewtrees.language.template import STATED_ORDER
from fewtrees.review.language_file import LanguageFile
from fewtrees.review.store.history import History
from fewtrees.utils.settings import Settings


class Statement(Settings, frozen=True):
    """One entry of the language file, as `with_entry` takes it. A `value` of None removes the entry."""

    section: Literal["order", "tags", "features", "glosses", "clitics"] | None
    key: str
    value: str | bool | list[str] | dict[str, str] | None


def form_view(file: LanguageFile) -> dict[str, Any]:
    """Describe every part of the file, with the treebank's items that each can have an entry for."""
    # It may have been edited by hand.
    file.refresh()
    language = file.language
    inventory = file.inventory()
    usages = {normal_key(key): usage for key, usage in language.glosses.items()}

    def described(item: Item) -> dict[str, Any]:
        return item._asdict() | {"usage": usages.get(item.key, Usage())._asdict()}

    relations = STATED_ORDER | {relation: relation for relation in language.order if relation not in STATED_ORDER}
    return {
        "file": file.path.name,
        "name": language.name,
        "code": language.code,
        "order": [{"key": key, "note": note, "value": language.order.get(key)} for key, note in relations.items()],
        "tags": list(map(described, inventory.tags)),
        "features": list(map(described, inventory.features)),
        "glosses": list(map(described, inventory.glosses)),
        "clitics": list(map(described, inventory.clitics)),
        "split": language.clitics,
        "unmatched": file.unmatched(),
    }


def state(statement: Statement, file: LanguageFile, history: History, tab: str) -> str:
    """Write the statement into the file and apply it, as a step that this tab can undo. Return what to say."""
    restatement = file.set_entry(statement.section, _key_as_written(statement, file.language), statement.value)
    history.add_restatement(tab, restatement)
    notice = f"Saved in {file.path.name}."
    if restatement.changes:
        notice += f" Sentences that changed: {len(restatement.changes):,}."
    if statement.section:
        notice += " Each draft follows it when you open it."
    return notice


def _key_as_written(statement: Statement, language: Language) -> str:
    """Return the key of the entry that the file has for this item, which a person may have spelled another way."""
    sections: dict[str | None, Mapping[str, object]] = {
        "tags": language.tags,
        "features": language.features,
        "glosses": language.glosses,
    }
    spelling = tag_key if statement.section == "tags" else normal_key
    written = sections.get(statement.section, {})
    return next((key for key in written if spelling(key) == spelling(statement.key)), statement.key)
