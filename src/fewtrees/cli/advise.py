"""`fewtrees advise`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from fewtrees.cli.common import (
    EncodingOption,
    InputFormatOption,
    LanguageOption,
    MapOption,
    TagsOption,
    WritingSystemOption,
    choices,
)
from fewtrees.cli.output import OverwriteOption
from fewtrees.utils.files import STANDARD_STREAM
from fewtrees.utils.terminal import counted, printable


def advise(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A CoNLL-U file, changed in place. With -o, any that 'convert' reads.")
    ],
    url: Annotated[
        str | None, typer.Option("--url", metavar="URL", help="Ask the chat-completions server at this address.")
    ] = None,
    llm: Annotated[
        str | None, typer.Option(metavar="NAME", help="The language model to ask, or the name to record for a reply.")
    ] = None,
    request: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write a request, to paste into any chat.")
    ] = None,
    reply: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Read the chat's answers. It may be repeated.")
    ] = None,
    drafts: Annotated[
        Path | None, typer.Option("--from", metavar="DRAFTS", help="Take another parser's CoNLL-U as advice.")
    ] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Remove all advice.")] = False,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="OUT", help="Write here, and leave FILE as it is.")
    ] = None,
    overwrite: OverwriteOption = False,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Ask about the next N sentences only.")] = None,
    again: Annotated[
        bool, typer.Option("--again", help="Replace advice that had fewer examples, has gaps, or is another model's.")
    ] = False,
    examples: Annotated[
        list[Path] | None,
        typer.Option("--examples", metavar="TREEBANK", help="Confirmed trees to show, besides the file's own."),
    ] = None,
    show_forms: Annotated[bool, typer.Option("--show-forms", help="Send the forms of glossed words too.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before sending to another machine.")] = False,
    language: LanguageOption = None,
    input_format: InputFormatOption = None,
    maps: MapOption = None,
    tags: TagsOption = None,
    writing_system: WritingSystemOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Get advice on the trees from a language model or another parser, which makes the drafts better.

    Nothing leaves this machine unless you name a server or paste a request yourself. A server's key is read from the
    environment variable FEWTREES_API_KEY.
    """
    if [url is not None, request is not None, bool(reply), drafts is not None, forget].count(True) != 1:
        raise typer.BadParameter("give just one of --url, --request, --reply, --from and --forget.")
    if url is not None and not llm:
        raise typer.BadParameter("name the language model too, with --llm.", param_hint="--url")
    if limit and url is None and request is None:
        raise typer.BadParameter("it is for --url and --request.", param_hint="--limit")

    from fewtrees.annotation.advising import advise as advising
    from fewtrees.language.file import find_language

    has_terminal = sys.stdin.isatty() and file != STANDARD_STREAM
    with suppress(BrokenPipeError):
        result = advising.advise(
            file,
            output,
            url=url,
            llm=llm,
            request=request,
            reply=reply,
            drafts=drafts,
            forget=forget,
            examples=examples or (),
            language=language,
            show_forms=show_forms,
            limit=limit,
            again=again,
            yes=_agrees if has_terminal and not yes else yes,
            overwrite=overwrite,
            input_format=input_format,
            encoding=encoding,
            roles=choices(maps, None, None).roles,
            tags=tags,
            writing_system=writing_system,
        )
        if request is not None:
            # The reply is matched to the words, so the file must be read just as it was for the request.
            reading = {"--language": language, "--input-format": input_format, "--tags": tags, "--encoding": encoding}
            options = [*reading.items(), ("--writing-system", writing_system), *(("--map", m) for m in maps or ())]
            command = [file, *(str(part) for option in options if option[1] for part in option)]
            _tell(_after_request(request, result.parts, command, output))
        elif forget:
            staying = " Drafts that were made with it stay until they are drafted again." if result.changed else ""
            _tell([f"Removed the advice of {counted(result.changed, 'sentence')}.{staying}"])
        else:
            stated = find_language(language, output or file)
            _tell(_after_advice(result.changed, result.missing, output or file, stated, is_pasted=bool(reply)))


def _agrees(consent_text: str) -> bool:
    _tell(consent_text.split("\n"))
    return typer.confirm("Send it?", err=True)


def _after_request(request: str, parts: int, command: list[str], output: str | None) -> list[str]:
    if not parts:
        return []
    if parts == 1:
        step = "Paste it into a chat, and save the answer in a text file."
    else:
        step = f"Paste each of its {parts:,} parts into a chat by itself, and save the answers in one text file."
    if output is None and Path(command[0]).suffix.lower() != ".conllu":
        output = "treebank.conllu"
    arguments = " ".join(map(_argument, [*command, "-o", output] if output else command))
    written = "The request is above." if request == STANDARD_STREAM else f"Wrote {request}."
    return [f"{written} {step} Then run:", f"  fewtrees advise {arguments} --reply reply.txt"]


def _after_advice(changed: int, missing: int, treebank: str, language: Path | None, is_pasted: bool) -> list[str]:
    name = _argument(treebank)
    given = f"{name} --language {_argument(str(language))}" if language else name
    lines = [f"Kept advice for {counted(changed, 'sentence')}."] if changed else []
    if missing:
        lines.append(f"Advice is still missing for {counted(missing, 'unfinished sentence')}.")
    if missing and is_pasted and treebank != STANDARD_STREAM:
        lines += ["To ask about just those, run:", f"  fewtrees advise {given} --request request.txt"]
    if changed and treebank != STANDARD_STREAM:
        lines.append("To draft with the advice, run one of these:")
        lines += [f"  fewtrees review {given}", f"  fewtrees parse starter {given} --keep checked -o {name}"]
    return lines


def _argument(path: str) -> str:
    return f'"{path}"' if " " in path else path


def _tell(lines: list[str]) -> None:
    for line in lines:
        typer.echo(printable(line), err=True)
