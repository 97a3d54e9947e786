"""One sentence in each of the forms that the pages offer for saving."""

from fewtrees.corpus.formats.conllu import format_sentence
from fewtrees.corpus.sentence import Sentence
from fewtrees.render.latex import format_latex
from fewtrees.render.svg import format_svg


def files_of(sentence: Sentence) -> dict[str, str]:
    """Return the text of each file that a sentence can be saved as, keyed by the file's suffix."""
    return {
        "conllu": format_sentence(sentence),
        "svg": "".join(format_svg([sentence])),
        "tex": "".join(format_latex([sentence])),
    }
