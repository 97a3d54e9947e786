"""`fewtrees.advise`: get advice for a file's sentences, in one of three ways, and keep it in the file."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from fewtrees.annotation.advising import treebanks
from fewtrees.annotation.advising.asking import Asking
from fewtrees.annotation.advising.examples import has_confirmed_tree
from fewtrees.annotation.advising.other_parser import advice_from, learned_trees
from fewtrees.annotation.advising.replies import CHAT, Reply, check_has_answers, read_reply, text_of, with_answers
from fewtrees.annotation.advising.requests import Briefing, joined
from fewtrees.annotation.advising.server import Server
from fewtrees.annotation.advising.treebanks import InMemory, InPlace, Treebank
from fewtrees.corpus.advice import forget_advice, give_advice, has_advice, has_advice_items
from fewtrees.corpus.example_trees import read_examples
from fewtrees.corpus.identifiers import identified
from fewtrees.corpus.outputs import Output, keep_copy
from fewtrees.corpus.sentence import Sentence, copied, has_arcs
from fewtrees.errors import InputError, require_extra, warn
from fewtrees.language.file import find_language, read_language
from fewtrees.reading.conversion import choices_from
from fewtrees.reading.reader import Reader
from fewtrees.utils.files import STANDARD_STREAM, StrPath, check_exists
from fewtrees.utils.progress import Reporter
from fewtrees.utils.terminal import counted


@dataclass(frozen=True)
class Advised:
    """What `advise` did. It has `changed` so many sentences, and so many unfinished ones are still `missing` advice.

    `parts` is the number of parts in the request that it wrote, and `tokens` the number that a server used.
    """

    changed: int
    missing: int
    parts: int = 0
    tokens: int = 0


def advise(
    file: StrPath,
    output: StrPath | None = None,
    *,
    url: str | None = None,
    llm: str | None = None,
    request: StrPath | None = None,
    reply: StrPath | Sequence[StrPath] | None = None,
    drafts: StrPath | None = None,
    forget: bool = False,
    examples: StrPath | Sequence[StrPath] = (),
    language: StrPath | None = None,
    show_forms: bool = False,
    limit: int | None = None,
    again: bool = False,
    yes: bool | Callable[[str], bool] = False,
    overwrite: bool = False,
    input_format: str | None = None,
    encoding: str | None = None,
    roles: Mapping[str, str | Sequence[str]] | None = None,
    tags: Mapping[str, str] | StrPath | None = None,
    writing_system: str | None = None,
    progress: bool = True,
) -> Advised:
    """Put advice into a CoNLL-U file, or with an `output` into a treebank that is made from any file.

    Give one of these: the `url` of a server with the name of its `llm`; a file to write a `request` to; the `reply` to
    one; another parser's `drafts`; or `forget`, which removes all advice. Nothing goes to another machine unless `yes`
    is True, or is a function that returns True when it is told what will go.
    """
    replies = _paths(reply)
    if [url is not None, request is not None, bool(replies), drafts is not None, forget].count(True) != 1:
        raise InputError("give just one of url, request, reply, drafts and forget.")
    if limit is not None and limit < 1:
        raise InputError("the limit must be 1 or more.")
    server = Server.at(url, llm or "") if url is not None else None
    if server:
        require_extra("advice", "openai")
    for path in filter(None, [file, drafts, *replies]):
        check_exists(path)
    if output is not None and str(output) != STANDARD_STREAM and Path(output).resolve() == Path(file).resolve():
        output = None
    if output is None and str(file) == STANDARD_STREAM and request is None:
        output = STANDARD_STREAM
    if request is not None and Path(request).resolve() in [Path(path).resolve() for path in (file, output) if path]:
        raise InputError("is the treebank. Name another file for the request, such as request.txt.", request)
    if drafts is not None and Path(drafts).resolve() == Path(file).resolve():
        raise InputError("cannot advise itself. Name the file that the other parser wrote.", drafts)

    stated = read_language(find_language(language, output or file, file))
    further_trees = read_examples(_paths(examples))
    is_conllu = input_format in (None, "conllu") and treebanks.is_conllu(file, encoding)
    if output is None and request is None:
        if not is_conllu:
            raise InputError("is not a CoNLL-U file, so it cannot hold advice. Name a treebank for it with -o.", file)
        treebank: Treebank = InPlace(Path(file), encoding)
    elif output is None and is_conllu:
        treebank = InMemory(treebanks.sentences_in(file, encoding))
    else:
        reader = Reader(output=output, is_conversion=True, progress=progress and not is_conllu, language=stated)
        choices = choices_from(roles, tags, writing_system)
        sentences = list(identified(reader.files([file], input_format, encoding, choices)))
        if output is None or (request is not None and str(output) == STANDARD_STREAM):
            treebank = InMemory(sentences)
        else:
            treebank = treebanks.treebank_at(output, sentences, file, not is_conllu, overwrite)

    job = _Job(treebank, Briefing([*further_trees, *treebank.sentences], stated, show_forms), Reporter(progress))
    if server:
        job.ask(server, limit, again, yes)
    elif request is not None:
        job.write_request(Output(request, [file], overwrite=overwrite), limit, again, llm)
    elif replies:
        job.take_replies(replies, llm or CHAT)
    elif drafts is not None:
        job.take_drafts(Path(drafts), llm or Path(drafts).name, again)
    else:
        job.forget(Path(file) if output is None else None)
    if request is None:
        treebank.finish()
    missing = sum(not (has_advice(sentence) or has_confirmed_tree(sentence)) for sentence in treebank.sentences)
    return Advised(job.changed, missing, job.parts, job.tokens)


class _Job:
    """The ways of changing a treebank's advice. Each says what it did, and counts it."""

    def __init__(self, treebank: Treebank, briefing: Briefing, reporter: Reporter):
        self._treebank = treebank
        self._briefing = briefing
        self._say = reporter.say
        self.changed = 0
        self.parts = 0
        self.tokens = 0

    def write_request(self, target: Output, limit: int | None, again: bool, adviser: str | None) -> None:
        requests = self._briefing.requests(self._wanted(limit, again, adviser))
        if requests:
            target.write_text([joined(requests)])
            self.parts = len(requests)
            self._say(f"If you paste this request into a chat: {self._briefing.disclosure(requests)}")

    def take_replies(self, paths: list[Path], adviser: str) -> None:
        for path in paths:
            reply = read_reply(text_of(path), self._treebank.sentences, self._briefing.examples.relations)
            check_has_answers(reply, path)
            self._keep(reply, adviser)

    def ask(self, server: Server, limit: int | None, again: bool, yes: bool | Callable[[str], bool]) -> None:
        wanted = self._wanted(limit, again, server.llm)
        if not wanted:
            return
        asking = Asking(server, self._briefing, wanted)
        consent_text = asking.consent_text()
        if server.is_local or yes is True:
            self._say(consent_text)
        elif not callable(yes):
            raise InputError(f"nothing was sent. To agree to this, give --yes (from Python, yes=True).\n{consent_text}")
        elif not yes(consent_text):
            raise InputError("nothing was sent.")
        self._say(f"Asking {server.llm}. Each answer is kept as it arrives, and Ctrl-C stops.")
        try:
            done = asking.run(lambda reply: self._keep(reply, server.llm), lambda progress: self._say(str(progress)))
        except (InputError, KeyboardInterrupt):
            if self.changed:
                with suppress(BrokenPipeError):
                    self._treebank.finish()
                self._say(f"The advice for {counted(self.changed, 'sentence')} is kept. Run this again to go on.")
            raise
        self.tokens = done.tokens
        if not done.answered:
            raise InputError(
                f"{server.llm} gave no advice that could be used. Try a larger model, or a larger context."
            )

    def take_drafts(self, path: Path, adviser: str, again: bool) -> None:
        if not treebanks.is_conllu(path, None):
            raise InputError("is not a CoNLL-U file. Have the other parser write one.", path)
        drafts = treebanks.sentences_in(path)
        if not any(map(has_arcs, drafts)):
            raise InputError("holds no arcs. Name the file that the other parser wrote.", path)

        def advised(sentences: Sequence[Sentence]) -> dict[int, Sentence]:
            found = advice_from(drafts, sentences)
            if not found:
                cause = "has none of the treebank's sentences"
                raise InputError(f"{cause}. Give the other parser the treebank's own words to parse.", path)
            learned = learned_trees(found, sentences)
            changed = {place: copied(sentences[place]) for place in found if again or not has_advice(sentences[place])}
            for place, sentence in changed.items():
                give_advice(sentence, found[place], adviser, 0, place in learned)
            if learned & changed.keys():
                cause = f"repeats nearly every arc of {len(learned):,} confirmed trees, so its parser has learned them"
                warn(f"{cause}. They will not count towards trust in its advice.", path)
            if partial := sum(None in found[place] for place in changed):
                cause = f"has other words, or lacks arcs, in {counted(partial, 'sentence')}"
                warn(f"{cause}. There, only the arcs between the same words were taken.", path)
            if spared := len(found) - len(changed):
                self._say(f"The earlier advice for {counted(spared, 'sentence')} stays. To replace it, give --again.")
            return changed

        self.changed = self._treebank.change(advised)

    def forget(self, edited: Path | None) -> None:
        def unadvised(sentences: Sequence[Sentence]) -> dict[int, Sentence]:
            changed = {place: copied(each) for place, each in enumerate(sentences) if has_advice_items(each)}
            for sentence in changed.values():
                forget_advice(sentence)
            return changed

        if edited and any(map(has_advice_items, self._treebank.sentences)):
            self._say(f"The file as it was is kept as {keep_copy(edited, 'advise').name}.")
        self.changed = self._treebank.change(unadvised)

    def _wanted(self, limit: int | None, again: bool, adviser: str | None) -> list[Sentence]:
        wanted = self._briefing.wanted(self._treebank.sentences, limit, again, adviser)
        if not wanted and again:
            self._say("There is nothing to ask again: that needs more confirmed trees, or another --llm.")
        elif not wanted:
            self._say("There is nothing to ask: every sentence has advice or a confirmed tree. See --again.")
        return wanted

    def _keep(self, reply: Reply, adviser: str) -> None:
        self.changed += self._treebank.change(lambda sentences: with_answers(sentences, reply, adviser))


def _paths(given: StrPath | Sequence[StrPath] | None) -> list[Path]:
    return [Path(path) for path in ([given] if isinstance(given, str | PathLike) else given or ())]
