"""The dependency parser for languages with few trees. What `__all__` lists is public; the rest is not."""

from importlib import import_module
from typing import TYPE_CHECKING

from fewtrees.corpus.formats.conllu import read
from fewtrees.corpus.outputs import write
from fewtrees.corpus.sentence import MultiwordToken, Sentence, Word
from fewtrees.errors import InputError, InputWarning

if TYPE_CHECKING:
    from fewtrees.annotation.advising.advise import advise
    from fewtrees.annotation.comparison import compare
    from fewtrees.annotation.updating.update import update
    from fewtrees.corpus.formats.table import to_dataframe
    from fewtrees.language.releasing import split
    from fewtrees.metrics.calibration import Calibration
    from fewtrees.metrics.evaluation import Evaluation, Score, evaluate
    from fewtrees.metrics.significance import Comparison
    from fewtrees.model.decoding.posterior import Posterior
    from fewtrees.model.model import Model, load
    from fewtrees.patterns.rewriting import rewrite
    from fewtrees.patterns.searching import search
    from fewtrees.reading.conversion import convert
    from fewtrees.reading.describing import describe_language
    from fewtrees.training.api import crossval, train
    from fewtrees.ud.check import check

__version__ = "0.3.0"

__all__ = [
    "Calibration",
    "Comparison",
    "Evaluation",
    "InputError",
    "InputWarning",
    "Model",
    "MultiwordToken",
    "Posterior",
    "Score",
    "Sentence",
    "Word",
    "advise",
    "check",
    "compare",
    "convert",
    "crossval",
    "describe_language",
    "evaluate",
    "load",
    "read",
    "rewrite",
    "search",
    "split",
    "to_dataframe",
    "train",
    "update",
    "write",
]

# These wait until they are used, because torch takes seconds to import.
_LAZY = {
    "to_dataframe": "corpus.formats.table",
    "Calibration": "metrics.calibration",
    "Comparison": "metrics.significance",
    "Evaluation": "metrics.evaluation",
    "Score": "metrics.evaluation",
    "evaluate": "metrics.evaluation",
    "rewrite": "patterns.rewriting",
    "search": "patterns.searching",
    "convert": "reading.conversion",
    "describe_language": "reading.describing",
    "Model": "model.model",
    "load": "model.model",
    "Posterior": "model.decoding.posterior",
    "train": "training.api",
    "crossval": "training.api",
    "advise": "annotation.advising.advise",
    "compare": "annotation.comparison",
    "update": "annotation.updating.update",
    "split": "language.releasing",
    "check": "ud.check",
}


def _draw_in_notebook(sentence: Sentence) -> str:
    """Return the sentence's tree as HTML, which is how a notebook shows a `Sentence`."""
    from fewtrees.render.pages import section

    return section(sentence)


Sentence._repr_html_ = _draw_in_notebook


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'fewtrees' has no attribute '{name}'")
    return getattr(import_module(f"fewtrees.{_LAZY[name]}"), name)
