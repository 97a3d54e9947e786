"""One sitting at a treebank: its editor, and the loop of suggesting, retraining and auditing around it."""

import gc
import json
import threading
from dataclasses import dataclass, field
from pathlib import Path

from fewtrees.annotation.suggest import suggest_words
from fewtrees.corpus.treebank import read_treebanks
from fewtrees.errors import InputError
from fewtrees.features.counts.corpus import CorpusSample
from fewtrees.model.drafting import given_part
from fewtrees.model.learning import read_twice
from fewtrees.model.model import Model
from fewtrees.patterns.graph import Graph
from fewtrees.review import likeliest
from fewtrees.review.advising import Consultation
from fewtrees.review.auditing import audit_into
from fewtrees.review.editor import Editor, load_drafting_model
from fewtrees.review.language_file import LanguageFile
from fewtrees.review.learner import identity_of
from fewtrees.review.retraining import Retrainer
from fewtrees.review.scheme import Scheme
from fewtrees.review.search import prepare
from fewtrees.review.store.memory import Memory
from fewtrees.review.upkeep import Upkeep

# Retraining is advised from this many new arcs on, if they are also this share of those already learned.
_HELPFUL_ARCS = 100
_HELPFUL_SHARE = 0.25
# Advice teaches less, so more of it is needed.
_HELPFUL_ADVISED_WORDS = 500
# In the memory: how many confirmed arcs and advised words the retrained model learned, in which sentences the arcs
# were, and which model it replaced.
TRAINED_ADVICE = "trained advice"
TRAINED_ARCS = "trained arcs"
TRAINED_SENTENCES = "trained sentences"
REPLACED_MODEL = "replaced model"


@dataclass
class Review:
    """All that the server of one review holds.

    `others` are further treebanks, which are learned from and never suggested from. `folders` hold recordings.
    """

    editor: Editor
    retrainer: Retrainer
    memory: Memory
    pool: Path | None = None
    others: list[Path] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)
    encoding: str | None = None
    device: str = "cpu"
    # What the page should say when it opens.
    notices: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        # Whoever reads or changes the treebank or its model holds this.
        self.turn = threading.RLock()
        self.upkeep = Upkeep(self.editor, self.retrainer.model.with_name("curve.json"), self.turn)
        self.language_file = LanguageFile(self.editor, self.memory)
        self.consultation = Consultation(
            self.editor, self.language_file, self.memory, self.turn, self.upkeep.take_in_advice
        )
        self.upkeep.fit_trust()
        if self.is_retrained:
            self.upkeep.trained_on = self._trained_sentences()

    @property
    def is_retrained(self) -> bool:
        return bool(self.editor.model and self.editor.model.options.folder.resolve() == self.retrainer.model.resolve())

    @property
    def model_name(self) -> str | None:
        if not self.editor.model:
            return None
        return "the retrained model" if self.is_retrained else self.editor.model.options.folder.resolve().name

    def scheme(self) -> Scheme:
        model = self.editor.model
        return Scheme(self.editor.catalogue, model.parser.ensemble.vocabularies.items if model else {})

    def searchables(self) -> list[Graph]:
        return [card.graph for card in self.editor.catalogue.cards]

    def likeliest_labels(self, index: int, word_id: int, column: likeliest.Column) -> list[str]:
        """Return the model's likeliest tags or relations for a word, or none if there is no model."""
        editor = self.editor
        if not editor.model:
            return []
        editor.learner.prepare_for(editor.catalogue.cards[index])
        return likeliest.likeliest_labels(editor.model.parser, editor.sentence(index), word_id, column)

    def prepare_search(self) -> None:
        """Do the work that the first search would otherwise wait for."""
        for card in self.editor.catalogue.cards:
            card.prepare()
            prepare(card.graph)
        # The collector would walk the whole treebank in the middle of a search.
        gc.freeze()

    def update_drafts(self) -> int:
        """Bring the drafts up to date for a search, as far as that is quick, and return how many are still old."""
        return self.upkeep.redrafter.update()

    def suggest(self, words: int, tab: str) -> None:
        """Append drafts from the pool."""
        if not self.pool:
            raise InputError("there is no pool to choose from. Start the review again with --pool FILE.")
        model = self._needed_model()
        learner = self.editor.learner
        learner.catch_up()
        parser = model.parser
        pool = model.reader().files([self.pool], None, self.encoding)
        if model.reads_corpus:
            first_pass, pool = read_twice(pool)
            sample = CorpusSample(given_part(sentence, ["checked"]) for sentence in first_pass)
            parser = learner.with_corpus(parser, sample.sentences())
        annotated = self.editor.file.sentences + read_treebanks(self.others, self.encoding)
        id_prefix = "-".join(self.pool.stem.split()) + "-"
        chosen = suggest_words(parser, pool, words, annotated, prefix=id_prefix)
        if not chosen:
            raise InputError("the pool holds no new sentence. Start the review again with another --pool.")
        self.editor.append(chosen, tab)

    def audit(self) -> str:
        """Add to the suspects, and return what to tell the user."""
        self._needed_model()
        # The retrained model learned these trees, even those that have since been respelled or split.
        outsider = None if self.is_retrained else self.editor.learner.untaught
        return audit_into(self.editor, outsider, self.device)

    def retrain(self) -> None:
        """Start training on the confirmed values and the advice. The new model drafts as soon as it is done."""
        editor = self.editor
        arcs = editor.catalogue.arcs
        advised_words = self._advised_words()
        replaced = identity_of(editor.model.manifest) if editor.model and not self.is_retrained else None
        names = {card.name for card in (*editor.catalogue.cards, *editor.learner.further.cards) if card.arcs}

        def adopt(folder: Path) -> None:
            self.memory.set_fact(TRAINED_ARCS, str(arcs))
            self.memory.set_fact(TRAINED_ADVICE, str(advised_words))
            self.memory.set_fact(TRAINED_SENTENCES, json.dumps(sorted(names)))
            if replaced:
                self.memory.set_fact(REPLACED_MODEL, replaced)
            model = load_drafting_model(folder, self.device)
            with self.turn:
                editor.use(model)
                editor.learner.catch_up()
                self.upkeep.fit_trust()
                self.upkeep.trained_on = names
                self.upkeep.redrafter.is_wanted = True

        self.retrainer.start([editor.file.path, *self.others], adopt)

    def stop(self) -> None:
        """End the work in the background."""
        self.consultation.stop()
        self.consultation.wait()
        self.retrainer.stop()
        self.upkeep.stop()

    def unlearned_arcs(self) -> int:
        """Return how many confirmed arcs the model has not learned, or 0 if too few for retraining to help."""
        recorded = self.memory.fact(TRAINED_ARCS) if self.is_retrained else None
        # Words that the model learned from a file that retraining would not read must first be made up for.
        repeated = {path.name for path in self.others}
        learned = int(recorded or sum(words for name, words in self._learned().items() if name not in repeated))
        new = self.editor.catalogue.arcs - learned
        return new if new >= max(_HELPFUL_ARCS, _HELPFUL_SHARE * learned) else 0

    def unlearned_advice(self) -> int:
        """Return how many words' advice the model has not learned, or 0 if that could not help many other drafts."""
        advised_words = self._advised_words()
        if not advised_words or all(card.advice_key for card in self.editor.catalogue.cards if card.unchecked):
            return 0
        learned = int(self.memory.fact(TRAINED_ADVICE) or 0) if self.is_retrained else 0
        new = advised_words - learned
        return new if new >= max(_HELPFUL_ADVISED_WORDS, _HELPFUL_SHARE * learned) else 0

    def _advised_words(self) -> int:
        return sum(len(card.sentence.words) for card in self.editor.catalogue.cards if card.advice_key)

    def _learned(self) -> dict[str, int]:
        """Return the size in words of each treebank that the model learned. A starter's are of other languages."""
        manifest = self.editor.model.manifest if self.editor.model else None
        sources = manifest.trained_on if manifest and not manifest.is_starter else []
        return {source.name: source.words for source in sources if source.role == "train"}

    def _trained_sentences(self) -> set[str]:
        """Return the names of the sentences that the retrained model learned arcs from."""
        if not (recorded := self.memory.fact(TRAINED_SENTENCES)):
            # An earlier version trained it, and may have had any tree that there is so far.
            recorded = json.dumps([card.name for card in self.editor.catalogue.cards if card.arcs])
            self.memory.set_fact(TRAINED_SENTENCES, recorded)
        return set(json.loads(recorded))

    def _needed_model(self) -> Model:
        if not self.editor.model:
            raise InputError("this needs a model. Press Retrain, or start the review again with --model.")
        return self.editor.model
