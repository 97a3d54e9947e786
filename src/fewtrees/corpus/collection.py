"""A list of sentences that a notebook shows as trees."""

from typing import Any, SupportsIndex

from fewtrees.corpus.sentence import Sentence, count_words

_SHOWN = 10


class Sentences(list[Sentence]):
    """A plain list of sentences, apart from how it is shown. A slice of it is one too."""

    def __getitem__(self, index: SupportsIndex | slice) -> Any:
        return Sentences(super().__getitem__(index)) if isinstance(index, slice) else super().__getitem__(index)

    def _repr_html_(self) -> str:
        return "".join([*(sentence._repr_html_() for sentence in self[:_SHOWN]), f"<p>{self._caption()}</p>"])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Give IPython the text that a notebook stores beside the drawings."""
        printer.text("\n".join([*(sentence.text for sentence in self[:_SHOWN]), self._caption()]))

    def _caption(self) -> str:
        noun = "sentence" if len(self) == 1 else "sentences"
        caption = f"{len(self):,} {noun}, {count_words(self):,} words."
        return f"{caption} The first {_SHOWN} are shown." if len(self) > _SHOWN else caption
