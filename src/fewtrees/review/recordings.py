"""Finding a sentence's place in a recording on this machine."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from fewtrees.corpus.sentence import Sentence, misc_value

# Nothing else is served, whatever a treebank names.
_PLAYABLE = (".wav", ".mp3", ".ogg", ".oga", ".opus", ".flac", ".m4a", ".aac", ".mp4", ".webm")
_TIME = re.compile(r"[0-9]{1,10}(?:\.[0-9]+)?")


class Clip(NamedTuple):
    """A stretch of a recording, in seconds. `path` is None where the recording `name` was not found."""

    name: str
    path: Path | None
    start: float
    end: float


def clip_of(sentence: Sentence, folders: Sequence[Path]) -> Clip | None:
    """Return the sentence's clip, if it names a recording and two times.

    A recording that is named by a web address, or a path on another machine, is looked for in `folders` by its name.
    """
    address = (sentence.comment("sound_url") or "").replace("\\", "/")
    ends = misc_value(sentence.words[0].misc, "AlignBegin"), misc_value(sentence.words[-1].misc, "AlignEnd")
    times = _TIME.findall(sentence.comment("sent_timecode") or " ".join(filter(None, ends)))
    if not address or len(times) != 2:
        return None
    way = re.sub(r"^/(?=[A-Za-z]:)", "", unquote(re.sub("^file:(//)?", "", address)))
    name = PurePosixPath(way).name
    ways = [name, *(f"{inner}/{name}" for inner in ("audio", "media", "recordings"))]
    # A path that starts with two slashes would make Windows call another machine.
    if "//" not in way:
        ways.insert(0, way)
    places = (folder / relative for relative in ways for folder in folders)
    return Clip(name, next(filter(_is_playable, places), None), float(times[0]) / 1000, float(times[1]) / 1000)


def _is_playable(path: Path) -> bool:
    try:
        return path.suffix.lower() in _PLAYABLE and path.is_file()
    except OSError:
        return False
