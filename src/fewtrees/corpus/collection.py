"""A list of sentences that a notebook shows as trees."""

from typing import Any, SupportsIndex

from fewtrees.corpus.sentence import Sentence, count_words

_SHOWN = 10


class Sentences(list[Sentence]):
    def __getitem__(self, index: SupportsIndex | slice) -> Any:
        return Sentences(super().__getitem__(index)) if isinstance(index, slice) else super().__getitem__(index)

    def _repr_html_(self) -> str:
        return "".join([*(sentence._repr_html_() for sentence in self[:_SHOWN]), f"<p>{self._caption()}</p>"])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """IPython's text, which a notebook stores beside the drawings."""
        printer.text("\n".join([*(sentence.text for sentence in self[:_SHOWN]), self._caption()]))

    def _caption(self) -> str:
        shown = f" The first {_SHOWN} are shown." * (len(self) > _SHOWN)
        return f"{len(self):,} sentence{'s' * (len(self) != 1)}, {count_words(self):,} words.{shown}"
