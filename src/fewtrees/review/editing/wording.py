"""Changes to what an opened sentence says: respelling, adding and deleting words. `# text` follows them."""

from fewtrees.corpus.advice import follow_advice
from fewtrees.corpus.open_drafts import renumbered
from fewtrees.corpus.sentence import Sentence, Word, has_space_after, misc_without
from fewtrees.errors import InputError
from fewtrees.review.editing.corrections import typed
from fewtrees.review.editing.reshaping import multiword_of


def respell(sentence: Sentence, word: Word, form: str) -> None:
    """Correct a word's form. Its annotation stays."""
    earlier_text = sentence.text
    word.form = _form(form)
    follow_text(sentence, earlier_text)


def add_word(sentence: Sentence, after: int, form: str) -> Sentence:
    """Return the sentence with a new word after the one with this ID, or with 0 at the start."""
    if any(token.first <= after < token.last for token in sentence.multiwords):
        raise InputError("that place is inside a multiword token. Use 'Make it a multiword token' to change its words.")
    new_ids = {word.id: word.id + 1 if word.id > after else word.id for word in sentence.words}
    result = renumbered(sentence, new_ids.get)
    word = Word(after + 1, _form(form))
    result.words.insert(after, word)
    follow_advice(sentence, result, new_ids.get)
    if after:
        # Punctuation that clung to the word before now clings to the new one.
        previous = multiword_of(result, result.words[after - 1]) or result.words[after - 1]
        if not has_space_after(previous):
            word.misc.append("SpaceAfter=No")
            previous.misc = misc_without(previous.misc, "SpaceAfter")
        if not any(map(str.isalnum, word.form)):
            previous.misc = [*previous.misc, "SpaceAfter=No"]
    follow_text(result, sentence.text)
    return result


def delete_word(sentence: Sentence, word: Word) -> Sentence:
    """Return the sentence without the word. The arcs of its dependents become guesses."""
    if len(sentence.words) == 1:
        raise InputError("a sentence needs a word. Join this one to the next sentence first.")
    if multiword_of(sentence, word):
        raise InputError("this word is part of a multiword token. Join that token first.")
    if word.id in sentence.empty_nodes or (word.id == 1 and 0 in sentence.empty_nodes):
        raise InputError("an empty node stands beside this word. Delete it in a text editor.")
    staying = [other.id for other in sentence.words if other is not word]
    result = renumbered(sentence, {old: new for new, old in enumerate(staying, 1)}.get)
    if word.id > 1:
        previous = multiword_of(result, result.words[word.id - 2]) or result.words[word.id - 2]
        # A space stays between the neighbours if there was one, unless punctuation clung to the deleted word.
        is_clinging = not has_space_after(word) and any(map(str.isalnum, word.form))
        if has_space_after(word):
            previous.misc = misc_without(previous.misc, "SpaceAfter")
        elif is_clinging and has_space_after(previous):
            previous.misc = [*previous.misc, "SpaceAfter=No"]
    follow_text(result, sentence.text)
    return result


def _form(text: str) -> str:
    if not (form := typed(text)):
        raise InputError("a word needs a form. To remove the word, choose 'Delete the word' under More.")
    return form


def follow_text(sentence: Sentence, earlier_text: str) -> None:
    """Make `# text` spell the words, if it did before. One that did not may be what the words are corrected to."""
    written = sentence.comment("text")
    if written is not None and "".join(written.split()) == "".join(earlier_text.split()):
        sentence.set_comment("text", sentence.text)
