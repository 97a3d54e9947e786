"""`fewtrees.update`: bring a new export into a treebank, keeping its trees."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fewtrees.annotation.updating.deletions import find_deleted
from fewtrees.annotation.updating.matching import match_sentences
from fewtrees.annotation.updating.sentences import Outcome, merge_passage
from fewtrees.corpus.formats.registry import format_of
from fewtrees.corpus.identifiers import identified
from fewtrees.corpus.outputs import keep_copy
from fewtrees.corpus.sentence import Sentence, copied, is_bare
from fewtrees.corpus.source_base import BASE, bases_of, set_bases
from fewtrees.corpus.treebank_file import TreebankFile
from fewtrees.errors import InputError
from fewtrees.language.applying import applied
from fewtrees.language.file import find_language, read_language
from fewtrees.language.statements import Language
from fewtrees.reading.conversion import choices_from
from fewtrees.reading.reader import Reader
from fewtrees.utils.files import StrPath, check_exists
from fewtrees.utils.terminal import counted

_OPENINGS = ("# newdoc", "# title")
_NAMED = 20


@dataclass
class Updated:
    """The sent_ids of the sentences that an update added, changed, or found gone from the source.

    `clashing` gives, for each sentence that has new clashes, what the source says there. `lost` gives the confirmed
    words and arcs that went with the source's changes, and `copy` is where the treebank was kept with them. `deleted`
    names the source's sentences that were left out, because a person had deleted them from the treebank.
    """

    new: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    clashing: dict[str, list[str]] = field(default_factory=dict)
    vanished: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    lost: dict[str, list[str]] = field(default_factory=dict)
    copy: Path | None = None

    def counts(self) -> str:
        """Return the four counts as a phrase."""
        return (
            f"{len(self.new):,} new, {len(self.changed):,} changed, "
            f"{len(self.clashing):,} clashing and {len(self.vanished):,} vanished sentences"
        )

    def notices(self) -> list[str]:
        """Return what a person must be told besides the counts: what was left out or lost, and the way back."""
        notices = []
        if self.deleted:
            named = ", ".join(self.deleted[:_NAMED]) + (", and more" if len(self.deleted) > _NAMED else "")
            notices.append(
                f"Left out {counted(len(self.deleted), 'sentence')} that you had deleted from the treebank: {named}. "
                "To get one back, run fewtrees update with --restore ID, or with --restore all."
            )
        if self.lost:
            way_back = f"The treebank as it was is in {self.copy}." if self.copy else "A copy would be kept first."
            notices.append(
                f"Confirmed words or arcs go with the source's changes in {counted(len(self.lost), 'sentence')}. "
                + way_back
            )
        return notices


def update(
    treebank: StrPath,
    *sources: StrPath,
    dry_run: bool = False,
    restore: Collection[str] = (),
    input_format: str | None = None,
    encoding: str | None = None,
    roles: Mapping[str, str | Sequence[str]] | None = None,
    tags: Mapping[str, str] | StrPath | None = None,
    writing_system: str | None = None,
    language: StrPath | None = None,
    progress: bool = True,
) -> Updated:
    """Bring new exports into the treebank's file, and return what they changed. With `dry_run`, write nothing.

    What changed only in a source arrives, and what changed only in the treebank stays. Where both changed, the
    treebank's value stays, and the sentence is queued on the review page. A sentence that was deleted from the treebank
    stays out, unless `restore` holds its sent_id or "all". The other arguments are those of `convert`.
    With no `language`, the file beside the treebank is read, if there is one.
    """
    file = open_for_update(Path(treebank), sources)
    stated = read_language(find_language(language, treebank))
    reader = Reader(output=treebank, is_conversion=True, progress=progress, language=stated, as_exported=True)
    export = reader.files(sources, input_format, encoding, choices_from(roles, tags, writing_system))
    return update_file(
        file, export, stated, dry_run=dry_run, restore=[restore] if isinstance(restore, str) else restore
    )


def open_for_update(path: Path, sources: Sequence[StrPath]) -> TreebankFile:
    """Open the treebank, and refuse the arguments if they are missing or the wrong way round."""
    for needed in (path, *sources):
        check_exists(needed)
    if not sources or any(Path(source).resolve() == path.resolve() for source in sources):
        raise InputError("cannot be updated from itself or from nothing. Name a new export after it.", path)
    if path.is_dir() or (path.stat().st_size and format_of(path, None) != "conllu"):
        raise InputError("is not a CoNLL-U file. Name the treebank first, and then the new export.", path)
    return TreebankFile(path, None)


def update_file(
    file: TreebankFile,
    export: Iterable[Sentence],
    language: Language | None = None,
    *,
    dry_run: bool = False,
    restore: Collection[str] = (),
) -> Updated:
    """Merge the export into the file, in one step. The lines that do not change stay byte for byte.

    The export has been read `as_exported`. What it adds or changes gets the language's clitics and guesses.
    """
    stated = language or Language()
    sentences, report = updated_sentences(file.sentences, list(identified(export)), stated, restore)
    if not dry_run:
        arrived = {*report.new, *report.changed}
        for place, sentence in enumerate(sentences):
            if sentence.sent_id in arrived and sentence.comment(BASE):
                sentences[place] = applied(sentence, stated)
        if report.lost:
            report.copy = keep_copy(file.path, "update")
        file.replace_all(sentences)
    return report


def updated_sentences(
    treebank: list[Sentence], export: list[Sentence], language: Language, restore: Collection[str] = ()
) -> tuple[list[Sentence], Updated]:
    """Return the treebank with the export merged into it, and the report. An unchanged sentence is the same object."""
    matches = match_sentences(treebank, export)
    deleted, bases = find_deleted(treebank, export, matches)
    deleted = _without_restored(deleted, export, restore)
    outcomes = {place: [Outcome(sentence, False, [])] for place, sentence in enumerate(treebank)}
    for passage in matches.passages:
        stored = [outcomes.pop(place)[0].sentence for place in passage.in_treebank]
        fresh = [export[place] for place in passage.in_export]
        fresh_bases = [bases[place] for place in passage.in_export]
        outcomes[passage.in_treebank[0]] = merge_passage(stored, fresh, fresh_bases, language)

    additions: defaultdict[int, list[Sentence]] = defaultdict(list)
    # The sentences of new documents go last, after any that are new at the end of the last one.
    for place, before in sorted(matches.new.items(), key=lambda item: item[1] is None):
        if place in deleted:
            continue
        sentence = export[place]
        if not bases_of(sentence) and all(map(is_bare, sentence.words)):
            set_bases(sentence, [bases[place]])
        additions[len(treebank) if before is None else before].append(sentence)
        if before in outcomes and sentence.comment("newdoc id") is not None:
            _hand_over_opening(outcomes[before][0], sentence)

    result: list[Sentence] = []
    for place in range(len(treebank) + 1):
        result += additions[place]
        result += [outcome.sentence for outcome in outcomes.get(place, ())]
    new = [sentence for sentences in additions.values() for sentence in sentences]
    merged = [outcome for place in sorted(outcomes) for outcome in outcomes[place]]
    _name_apart(treebank, [outcome.sentence for outcome in merged if outcome.is_new_part] + new)
    names = {id(sentence): sentence.sent_id or f"number {number}" for number, sentence in enumerate(result, 1)}
    report = Updated(
        new=[names[id(sentence)] for sentence in new],
        changed=[names[id(outcome.sentence)] for outcome in merged if outcome.is_changed],
        clashing={
            names[id(outcome.sentence)]: list(map(str, outcome.clashes)) for outcome in merged if outcome.clashes
        },
        vanished=[names[id(treebank[place])] for place in matches.vanished],
        deleted=[export[place].sent_id or "" for place in sorted(deleted)],
        lost={names[id(outcome.sentence)]: outcome.losses for outcome in merged if outcome.losses},
    )
    return result, report


def _without_restored(deleted: set[int], export: list[Sentence], restore: Collection[str]) -> set[int]:
    """Return the places of the deleted sentences that are to stay out, and refuse an ID that the export lacks."""
    if unknown := set(restore) - {"all", *(sentence.sent_id for sentence in export)}:
        raise InputError(f"the source has no sentence '{min(unknown)}' to restore. Use --dry-run to see the IDs.")
    return set() if "all" in restore else {place for place in deleted if export[place].sent_id not in restore}


def _hand_over_opening(former_first: Outcome, new_first: Sentence) -> None:
    """Let a new first sentence open its document, under the name that the treebank has for it."""
    opening = [line for line in former_first.sentence.comments if line.startswith(_OPENINGS)]
    new_first.comments = opening + [line for line in new_first.comments if not line.startswith(_OPENINGS)]
    former_first.sentence = copied(former_first.sentence)
    former_first.sentence.comments = [line for line in former_first.sentence.comments if line not in opening]


def _name_apart(treebank: list[Sentence], added: list[Sentence]) -> None:
    """Give a suffix to each added sentence whose sent_id the treebank has already."""
    taken = [sentence.sent_id for sentence in treebank if sentence.sent_id]
    for _ in identified(added, taken=taken):
        pass
