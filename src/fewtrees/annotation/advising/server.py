"""A server that speaks the chat-completions protocol: where it is, which key it gets, and what its errors mean.

A request goes to the address that the user named and nowhere else, with no header from the environment but its key.
"""

import ipaddress
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from time import time
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import SplitResult, urlsplit

from fewtrees.errors import InputError, require_extra

if TYPE_CHECKING:
    from openai import APIStatusError

KEY_VARIABLE = "FEWTREES_API_KEY"
# A laptop may need minutes for one answer.
TIMEOUT_SECONDS = 600.0

_CONNECT_SECONDS = 15.0
_HEADERS = ("accept", "accept-encoding", "connection", "content-length", "content-type", "host", "user-agent")
_EXAMPLE = "such as http://localhost:11434/v1 for Ollama or http://localhost:8080/v1 for llama.cpp"
# The protocol has no one code for these faults, and each server has its own words for them.
_TOO_LARGE = re.compile(
    r"context[ _](size|length|window)|(request|prompt|input|payload)( is)? too (large|long)|too many tokens"
    r"|maximum (prompt length|number of tokens)|input token count|max_new_tokens",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(r"insufficient[ _](quota|balance|credits|funds)|credit balance", re.IGNORECASE)
_FILTERED = re.compile(r"content[ _](filter|policy|management)|moderation|invalid_prompt", re.IGNORECASE)
_WRONG_KEY = re.compile(r"api[ _]key", re.IGNORECASE)
_UNKNOWN_MODEL = re.compile(r"model.*(not[ _]found|not exist)|(invalid|unknown|not a valid) model", re.IGNORECASE)
_THOUGHTS = re.compile(r"(?s)\A.*</think(ing)?>|<think(ing)?>.*\Z")
_QUOTED_CHARACTERS = 300


class BusyError(InputError):
    """A fault that may pass. `seconds` is how long the server asks us to wait, if it says."""

    def __init__(self, message: str, seconds: float | None = None, *, is_unreachable: bool = False):
        super().__init__(message)
        self.seconds = seconds
        self.is_unreachable = is_unreachable


class TooLargeError(InputError):
    """The request does not fit the model's context."""


class TooSlowError(InputError):
    """The answer did not come in time."""


class Completion(NamedTuple):
    """A model's answer without its thinking, and the tokens used, if the server has counted them."""

    text: str
    is_cut_off: bool = False
    is_refusal: bool = False
    tokens: int | None = None


@dataclass(frozen=True)
class Server:
    """The address of a server, and the name of the model to ask there. `Server.at` makes one from what a user typed."""

    url: str
    llm: str

    @classmethod
    def at(cls, url: str, llm: str) -> "Server":
        """Return the server at this address, which may lack its scheme and /v1, or may end in /chat/completions."""
        url = url.strip()
        try:
            parts = urlsplit(url if "://" in url else f"//{url}")
            is_sound = bool(parts.hostname) and parts.port != 0 and not re.search(r"[\s\\]", url) and url.isprintable()
        except ValueError:
            is_sound = False
        # The address is not repeated, since it may hold a key.
        if not is_sound or parts.scheme not in ("", "http", "https"):
            raise InputError(f"that is not a server's address. Give one {_EXAMPLE}.")
        if "@" in parts.netloc or parts.query:
            raise InputError(f"the address holds a password or a '?'. Leave that out, and put a key in {KEY_VARIABLE}.")
        if not llm.strip():
            raise InputError("no language model is named. Give its name, as the server lists it.")
        scheme = parts.scheme or ("http" if _is_loopback(parts) else "https")
        path = parts.path.rstrip("/").removesuffix("/chat/completions") if parts.path.strip("/") else "/v1"
        return cls(f"{scheme}://{parts.netloc}{path}", llm.strip())

    @property
    def is_local(self) -> bool:
        """Whether requests stay on this machine. Ollama passes those for its cloud models on."""
        return _is_loopback(urlsplit(self.url)) and not self.llm.endswith((":cloud", "-cloud"))

    @property
    def is_encrypted(self) -> bool:
        return self.url.startswith("https:")

    @property
    def key_variable(self) -> str | None:
        """The variable that holds this server's key. OpenAI's own goes only to the service that it is meant for."""
        if os.environ.get(KEY_VARIABLE, "").strip():
            return KEY_VARIABLE
        with suppress(ValueError):
            meant_for = urlsplit(os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com")
            if os.environ.get("OPENAI_API_KEY", "").strip() and meant_for[:2] == urlsplit(self.url)[:2]:
                return "OPENAI_API_KEY"
        return None

    def description(self) -> str:
        """Say in full sentences who gets a request, and how."""
        place = "this machine" if self.is_local else "another machine"
        lines = [f"It goes to {self.llm} on {place}, by way of {self.url}."]
        if not (self.is_encrypted or _is_loopback(urlsplit(self.url))):
            lines.append("That address is not encrypted, so others on the network can read it.")
        if self.key_variable:
            lines.append(f"The key in {self.key_variable} goes with it.")
        return " ".join(lines)


class Connection:
    """Sends one request at a time to a server, and sorts its faults into those that call for different remedies."""

    def __init__(self, server: Server):
        require_extra("advice", "openai")
        import openai

        self._server = server
        self._key = os.environ[server.key_variable].strip() if server.key_variable else ""
        if not re.fullmatch("[!-~]*", self._key):
            raise InputError(f"{server.key_variable} holds a space or a letter that no key has. Copy the key again.")
        # The optional parameters that this server has refused.
        self._refused: set[str] = set()
        # A proxy could read an unencrypted request, and has no business with one that stays on this machine.
        may_use_proxy = server.is_encrypted and not _is_loopback(urlsplit(server.url))
        transport = openai.DefaultHttpxClient(
            follow_redirects=False, trust_env=may_use_proxy, event_hooks={"request": [self._set_headers]}
        )
        timeout = openai.Timeout(TIMEOUT_SECONDS, connect=_CONNECT_SECONDS)
        # The client's own retries can be neither shown nor cancelled, and would wait for a quota that is used up.
        self._client = openai.OpenAI(
            base_url=server.url, api_key="none", http_client=transport, timeout=timeout, max_retries=0
        )

    def close(self) -> None:
        self._client.close()

    def complete(self, text: str, grammar: str | None = None, max_tokens: int | None = None) -> Completion:
        """Return the model's answer. A `grammar` in llama.cpp's notation holds it to a shape, where a server can."""
        import openai

        wanted = {"temperature": 0.2, "grammar": grammar, "max_tokens": max_tokens}
        optional = {name: value for name, value in wanted.items() if value and name not in self._refused}
        try:
            response = self._client.chat.completions.create(
                model=self._server.llm, messages=[{"role": "user", "content": text}], extra_body=optional
            )
        except openai.APIStatusError as error:
            said = error.response.text
            refused = {name for name in optional if name in said.lower()} if error.status_code in (400, 422) else None
            if refused:
                self._refused |= refused
                return self.complete(text, grammar, max_tokens)
            if _FILTERED.search(said):
                return Completion(self._said(error.body), is_refusal=True, tokens=0)
            raise self._explained(error) from None
        except openai.APIConnectionError as error:
            # The class is known only by its name, because the client's versions use different HTTP libraries.
            if isinstance(error, openai.APITimeoutError) and type(error.__cause__).__name__ != "ConnectTimeout":
                raise TooSlowError(f"{self._server.url} gave no answer in {TIMEOUT_SECONDS:.0f} seconds.") from None
            cause = f"{self._server.url} cannot be reached ({self.quoted(str(error.__cause__ or error))})"
            raise BusyError(
                f"{cause}. Check the address, and that the server is running.", is_unreachable=True
            ) from None
        except ValueError:
            # The body claimed to be JSON, and was not.
            response = None
        return self._completion(response)

    def quoted(self, text: str) -> str:
        """Return the start of something that the server said, on one line, without any telling part of the key."""
        pieces = {self._key[start : start + 8] for start in range(max(len(self._key) - 7, 1))} - {""}

        def is_secret(word: str) -> bool:
            # Some servers show a key's two ends, with stars between them.
            return bool(pieces) and ("***" in word or any(piece in word for piece in pieces))

        words = text.split()[:_QUOTED_CHARACTERS]
        return " ".join("[the key]" if is_secret(word) else word for word in words)[:_QUOTED_CHARACTERS]

    def _set_headers(self, request: Any) -> None:
        """Drop what the client takes from the environment, such as the user's organisation at OpenAI."""
        for name in [name for name in request.headers if name.lower() not in _HEADERS]:
            del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"

    def _completion(self, response: Any) -> Completion:
        """Read a response that the client has not checked, and that may be anything."""
        # Some gateways report a fault with the status of a success.
        if fault := getattr(response, "error", None):
            raise BusyError(f"{self._server.url} reported a fault: {self._said(fault)}")
        try:
            choice = response.choices[0]
            content = choice.message.content or ""
            if isinstance(content, list):
                content = "".join(part.get("text", "") for part in content)
            refusal = str(choice.message.refusal or "")
            tokens = getattr(response.usage, "total_tokens", None)
            return Completion(
                refusal or _THOUGHTS.sub("", content),
                is_cut_off=choice.finish_reason == "length",
                is_refusal=bool(refusal) or choice.finish_reason == "content_filter",
                tokens=tokens if isinstance(tokens, int) else None,
            )
        except (AttributeError, LookupError, TypeError):
            cause = f"{self._server.url} answered, but not as a chat-completions server does"
            raise InputError(f"{cause}. Give the address of its API, {_EXAMPLE}.") from None

    def _explained(self, error: "APIStatusError") -> InputError:
        """Return the error that says what this status means for the user."""
        url = self._server.url
        status = error.status_code
        text = error.response.text
        said = f"It said: {status} {self._said(error.body)}"
        if 300 <= status < 400:
            elsewhere = self.quoted(error.response.headers.get("location", "another address"))
            return InputError(f"{url} points on to {elsewhere}. Nothing was sent there. To use it, name that address.")
        if status == 402 or _NO_CREDIT.search(text):
            return InputError(f"the account at {url} has no credit or quota left. Add some, and ask again. {said}")
        if status == 413 or _TOO_LARGE.search(text):
            return TooLargeError(said)
        if status in (408, 409, 429) or status >= 500:
            cause = "limits how much may be asked" if status == 429 else "is busy or has a fault"
            return BusyError(f"{url} {cause}. {said}", _seconds(error.response.headers.get("retry-after", "")))
        if status == 404 or _UNKNOWN_MODEL.search(text):
            return InputError(f"{self._what_is_missing()} {said}")
        if status in (401, 403) or _WRONG_KEY.search(text):
            if variable := self._server.key_variable:
                return InputError(f"{url} refused the key in {variable}. Check that it is this service's. {said}")
            return InputError(f"{url} wants a key. Put it in the environment variable {KEY_VARIABLE}. {said}")
        return InputError(f"{url} refused the request. {said}")

    def _what_is_missing(self) -> str:
        """Say whether it is the model or the address that the server does not know."""
        import openai

        server = self._server
        with suppress(openai.OpenAIError, AttributeError, TypeError, ValueError):
            names = sorted(model.id for model in self._client.models.list(timeout=_CONNECT_SECONDS).data)
            if names and server.llm not in names:
                return f"{server.url} has no model '{server.llm}'. Name one of these: {self.quoted(', '.join(names))}."
        return f"{server.url} has no model '{server.llm}', or is not the address of an API. Check both."

    def _said(self, body: object) -> str:
        message = body.get("message", body) if isinstance(body, dict) else body
        return self.quoted(str(message or ""))


def _is_loopback(parts: SplitResult) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(parts.hostname or "").is_loopback
    return parts.hostname == "localhost"


def _seconds(retry_after: str) -> float | None:
    """Return how long a Retry-After header asks us to wait. It holds a number of seconds or a date."""
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", retry_after):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(retry_after).timestamp() - time(), 0)
    return None
