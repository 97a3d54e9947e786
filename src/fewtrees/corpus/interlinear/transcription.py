"""What transcribers write among the words though nobody said it: pauses, zeros, clause marks, labels and styles."""

import re

# As conversation analysts and forced aligners write them: (0.5), (.), <p:>, [pause].
_PAUSE = re.compile(r"\((\d*[.,]\d+|\.+|-+)\)|<p:?>|[<\[({]+(pause|sil|silence)[>\])}]+", re.IGNORECASE)
# An unspoken argument or particle, and the edges of a clause in the GRAID scheme.
_UNSPOKEN = re.compile(r"[0Øø∅]|ZERO|#+|%")
# DoReCo marks a filled pause, a false start or a loan as in <<fp>eh>, and may leave out what was said.
_EVENT = re.compile(r"<<[a-z]+>([^<>]*)>")
# Toolbox sets part of a field in another font with |fv{word}.
_STYLE = re.compile(r"\|[a-z]+\{([^{}]*)\}")


def is_pause(form: str) -> bool:
    """Tell whether a form stands for a pause, or is only the label of a sound that was not transcribed."""
    return bool(_PAUSE.fullmatch(form)) or (bool(form) and not without_event_label(form))


def is_unspoken(form: str, text: str) -> bool:
    """Tell whether a form is a zero or a clause mark that the analysis has added to the sentence's text."""
    if not text or not _UNSPOKEN.fullmatch(form):
        return False
    return not re.search(rf"(?<!\w){re.escape(form)}(?!\w)", text, re.IGNORECASE)


def without_event_label(form: str) -> str:
    """Return what was said in a form such as `<<fp>eh>`, and any other form as it is."""
    return _EVENT.sub(r"\1", form)


def without_styles(text: str) -> str:
    """Return the text without Toolbox's codes for character styles."""
    return _STYLE.sub(r"\1", text)
