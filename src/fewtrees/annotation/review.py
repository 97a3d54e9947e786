"""One sitting at a treebank: its file, the model that drafts for it, and what is queued for a look."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from fewtrees.annotation.audit import audit
from fewtrees.annotation.edits import Edit, apply_edit
from fewtrees.annotation.retraining import Retrainer
from fewtrees.annotation.suggest import suggest_words
from fewtrees.annotation.suspects import Arc, Suspect
from fewtrees.annotation.treebank_file import ConflictError, TreebankFile
from fewtrees.corpus.drafts import forget_unchecked
from fewtrees.corpus.sentence import MAX_WORDS, Sentence, copied
from fewtrees.corpus.treebank import read_treebanks
from fewtrees.corpus.validity import tree_fault
from fewtrees.errors import InputError
from fewtrees.pipeline.pipeline import Pipeline, load_pipeline

# The rest of an audit's list is mostly the model's own errors.
_QUEUED_SUSPECTS = 200


@dataclass
class Review:
    """`others` are further treebanks, which are trained on and never suggested from."""

    file: TreebankFile
    retrainer: Retrainer
    pipeline: Pipeline | None = None
    pool: Path | None = None
    others: list[Path] = field(default_factory=list)
    suspects: list[Suspect] = field(default_factory=list)
    encoding: str | None = None
    device: str = "cpu"

    def edit(self, version: str, edit: Edit) -> None:
        self.check(version)
        replaced, sentences = apply_edit(edit, self.file.sentences, self.pipeline)
        self.file.replace(version, edit.sentence, edit.sentence + replaced, sentences)

    def check(self, version: str) -> None:
        self.file.refresh()
        if version != self.file.version:
            raise ConflictError

    def suggest(self, version: str, words: int) -> int:
        """Append drafts from the pool, and return the index of the first."""
        self.check(version)
        if not self.pool:
            raise InputError("there is no pool to choose from. Start the review again with --pool FILE.")
        pipeline, own = self._needed_pipeline(), self.file.sentences
        pool = pipeline.reader().files([self.pool], None, self.encoding)
        prefix = "-".join(self.pool.stem.split()) + "-"
        if not (
            chosen := suggest_words(
                pipeline, pool, words, own + read_treebanks(self.others, self.encoding), False, prefix
            )
        ):
            raise InputError("the pool holds no new sentence. Start the review again with another --pool.")
        self.file.replace(version, len(own), len(own), chosen)
        return len(own)

    def audit(self) -> None:
        confirmed = list(map(copied, self.file.sentences))
        for sentence in confirmed:
            forget_unchecked(sentence)
        sound = [s for s in confirmed if len(s.words) <= MAX_WORDS and not tree_fault([w.head for w in s.words])]
        self.suspects = audit(self._needed_pipeline().annotator, sound)

    def retrain(self) -> None:
        def adopt(folder: Path) -> None:
            self.pipeline = load_pipeline(folder, device=self.device)

        self.retrainer.start([self.file.path, *self.others], adopt)

    def open_suspects(self) -> list[tuple[int, Suspect]]:
        """Each with its sentence's index. One whose arc has been changed since is dropped."""
        sentences, found = self.file.sentences, []
        places: dict[str | None, list[int]] = {}
        for index, sentence in enumerate(sentences if self.suspects else ()):
            places.setdefault(sentence.sent_id or sentence.text, []).append(index)
        for suspect in self.suspects[:_QUEUED_SUSPECTS]:
            found += [
                (i, suspect) for i in places.get(suspect.sent_id or suspect.text, ()) if _stands(suspect, sentences[i])
            ]
        return found

    def labels(self) -> dict[str, list[str]]:
        """What the treebank and the model know for each column, the commonest first."""
        words = [word for sentence in self.file.sentences for word in sentence.words]
        known = self.pipeline.annotator.ensemble.vocabularies.items if self.pipeline else {}
        labels = {}
        for column in ("deprel", "upos", "xpos", "feats"):
            own = Counter(getattr(word, column) for word in words).most_common()
            labels[column] = [label for label in dict.fromkeys([*dict(own), *known.get(column, ())]) if label]
        return labels

    def _needed_pipeline(self) -> Pipeline:
        if not self.pipeline:
            raise InputError("this needs a model. Press Retrain, or start the review again with --model.")
        return self.pipeline


def _stands(suspect: Suspect, sentence: Sentence) -> bool:
    if not (1 <= suspect.word <= len(sentence.words) and 0 <= suspect.proposed.head <= len(sentence.words)):
        return False
    word = sentence.words[suspect.word - 1]
    return word.form == suspect.form and word.head is not None and Arc(word.head, word.deprel) == suspect.annotated
