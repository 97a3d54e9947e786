"""Fetching and unpacking one release of a UD treebank.

`urllib` and `tarfile` do the work. pooch would add `requests` and `tqdm` to every install for this one download, and
its main service, checking a known hash, is of no use for archives that GitHub makes on request. It also ignores
`Retry-After` and unpacks a whole archive in place, so most of this module would remain.
"""

import http.client
import os
import re
import shutil
import tarfile
import time
import urllib.error
import urllib.request
import zlib
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress

from fewtrees.errors import InputError
from fewtrees.utils.files import check_can_create

_SERVER = "https://github.com/UniversalDependencies"
_WANTED = re.compile(r"[\w.-]+\.conllu|(README|LICENSE)(\.\w+)?", re.ASCII)
_TIMEOUT_SECONDS = 30
# "Too many requests", and the faults of a busy server.
_PASSING_FAULTS = (429, 502, 503, 504)
_RETRY_SECONDS = (2, 10, 30)
_LONGEST_WAIT_SECONDS = 120


def fetch(treebank: str, release: str, tag: str, folder: Path) -> None:
    """Download a release into a folder, which appears whole or not at all. An existing one gains what it lacks."""
    name = f"ud:{treebank}@{release}"
    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    server = os.environ.get("FEWTREES_UD_URL", _SERVER).rstrip("/")
    url = f"{server}/UD_{treebank}/archive/refs/tags/{tag}.tar.gz"
    console.print(f"Downloading {url}", soft_wrap=True)
    check_can_create(folder.parent, is_folder=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
            archive = Path(scratch, "archive")
            unpacked = Path(scratch, "files")
            _download(url, archive, console)
            _unpack(archive, unpacked)
            if not any(unpacked.glob("*.conllu")):
                raise InputError("that release holds no .conllu file. Try a later one.", name)
            if not folder.is_dir():
                unpacked.rename(folder)
            for path in unpacked.glob("*.conllu"):
                if not (folder / path.name).exists():
                    path.rename(folder / path.name)
    except urllib.error.HTTPError as error:
        remedy = "Check the treebank's name and the release." if error.code == 404 else "Try again later."
        raise InputError(f"the server answered {error.code} for {url}. {remedy}", name) from None
    except urllib.error.URLError as error:
        remedy = "Go online, or download the treebank elsewhere and name its folder."
        raise InputError(
            f"is not in the cache, and {server} is out of reach ({error.reason}). {remedy}", name
        ) from None
    except (OSError, EOFError, http.client.HTTPException, tarfile.TarError, zlib.error) as error:
        raise InputError(f"the download broke ({error}), and nothing was kept. Try again.", name) from None
    console.print(f"Saved in {folder}. Its licence: {_licence(folder)}", soft_wrap=True)


def _download(url: str, target: Path, console: Console) -> None:
    progress = Progress(BarColumn(), DownloadColumn(), console=console, disable=not console.is_terminal)
    with _open(url, console) as response, target.open("wb") as stream, progress:
        task = progress.add_task("", total=response.length)
        while chunk := response.read(1 << 16):
            progress.advance(task, stream.write(chunk))
        if response.length:
            raise EOFError(f"{response.length:,} bytes are missing")


def _open(url: str, console: Console) -> http.client.HTTPResponse:
    """Request the address, and wait for a busy server as long as it asks, within limits."""
    pauses = iter(_RETRY_SECONDS)
    while True:
        try:
            response: http.client.HTTPResponse = urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS)
            return response
        except urllib.error.HTTPError as error:
            usual = next(pauses, None)
            asked = error.headers.get("Retry-After", "")
            seconds = int(asked) if re.fullmatch("[0-9]{1,9}", asked) else usual or 0
            if error.code not in _PASSING_FAULTS or usual is None or seconds > _LONGEST_WAIT_SECONDS:
                raise
            console.print(f"The server is busy ({error.code}). Trying again in {seconds} seconds.")
        time.sleep(seconds)


def _unpack(archive: Path, folder: Path) -> None:
    """Unpack only the plain files at the top of the archive, under names that cannot lead out of the folder."""
    folder.mkdir()
    with tarfile.open(archive, "r:gz") as members:
        for member in members:
            parts = PurePosixPath(member.name).parts
            is_wanted = member.isfile() and len(parts) == 2 and _WANTED.fullmatch(parts[1])
            if is_wanted and (content := members.extractfile(member)):
                with (folder / parts[1]).open("wb") as stream:
                    shutil.copyfileobj(content, stream)


def _licence(folder: Path) -> str:
    readmes = "".join(path.read_text("utf-8", "replace") for path in folder.glob("README*"))
    stated = re.search(r"^Licen[sc]e: *([ -~]+)", readmes, re.MULTILINE)
    return f"{stated[1].strip() if stated else 'not stated in its README'} (see the LICENSE file there)."
