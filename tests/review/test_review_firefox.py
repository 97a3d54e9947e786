"""The review page's main path in Firefox, driven by its own Marionette protocol. It runs only on request."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest
from helpers import written
from reviewing import STORY, reviewing

import fewtrees

ENTER, SHIFT, RIGHT, HOME = "\ue007", "\ue008", "\ue014", "\ue011"


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self.call("NewSession")

    def call(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._receive()
        assert not error, error
        return result

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def value(self, script):
        return self.call("ExecuteScript", script=f"return {script}", args=[])["value"]

    def settle(self):
        wait_for(lambda: self.value("document.body.getAttribute('aria-busy') === 'false'"))

    def type(self, *chords):
        actions = [{"type": kind, "value": key} for chord in chords for kind in ("keyDown", "keyUp") for key in chord]
        self.call("PerformActions", actions=[{"type": "key", "id": "keys", "actions": actions}])
        self.settle()

    def click(self, selector):
        place = wait_for(lambda: self.value(f"document.querySelector({selector!r})"))
        self.call("ElementClick", id=next(iter(place.values())))

    def drag(self, *words):
        places = [self.value(f"document.querySelector('[data-id=\"{word}\"] .form')") for word in words]
        start, end = ({"type": "pointerMove", "origin": place, "x": 0, "y": 0} for place in places)
        actions = [start, {"type": "pointerDown", "button": 0}, end, {"type": "pointerUp", "button": 0}]
        self.call("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": actions}])
        self.settle()


@contextmanager
def firefox(program, profile):
    profile.mkdir()
    # Without names or a proxy, Firefox's own services can reach no other host.
    preferences = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0}
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
    written(profile / "user.js", "".join(lines))
    with subprocess.Popen([program, "--headless", "--marionette", "--profile", profile]) as process:
        try:
            port = wait_for(lambda: (path := profile / "MarionetteActivePort").exists() and path.read_text())
            with socket.create_connection(("127.0.0.1", int(port))) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            process.terminate()


@pytest.mark.skipif("FEWTREES_FIREFOX" not in os.environ, reason="FEWTREES_FIREFOX does not name the program")
def test_correct_undo_search_change_like_places_and_accept(tmp_path):
    bank = tmp_path / "bank.conllu"
    with reviewing(STORY, output=bank) as url, firefox(os.environ["FEWTREES_FIREFOX"], tmp_path / "profile") as page:
        page.call("Navigate", url=url)
        page.settle()
        page.type(*"/fish-1.2", ENTER)
        page.type(HOME, RIGHT, "0", HOME, *"2nsu", ENTER, *"gshe", ENTER, *"tx", ENTER, "z")
        page.drag(6, 2)
        page.click("#row-3 .upos")
        page.click('#options [data-value="PART"]')
        page.click("#offer:not([hidden])")
        page.click("#apply:enabled")
        wait_for(lambda: page.value("!dialog.open"))
        page.settle()
        page.type(SHIFT + ENTER)
    sentence = list(fewtrees.read(bank))[1]
    first = sentence.words[0]
    assert (first.head, first.deprel, first.upos, first.misc[0]) == (2, "nsubj", "PRON", "Gloss=she")
    assert {word.upos for other in fewtrees.read(bank) for word in other.words if word.form == "ta"} == {"PART"}
    assert sentence.words[5].head == 2 and not sentence.comment("draft")
