"""One sitting at a treebank: its editor, and the loop of suggesting, retraining and auditing around it."""

import gc
from dataclasses import dataclass, field
from pathlib import Path

from fewtrees.annotation.audit import audit
from fewtrees.annotation.suggest import suggest_words
from fewtrees.corpus.drafts import forget_unchecked
from fewtrees.corpus.sentence import MAX_WORDS, copied, has_arcs
from fewtrees.corpus.treebank import read_treebanks
from fewtrees.corpus.validity import tree_fault
from fewtrees.errors import InputError
from fewtrees.model.model import Model
from fewtrees.patterns.graph import Graph
from fewtrees.review.editor import Editor, identity_of, load_drafting_model
from fewtrees.review.retraining import Retrainer, tree_of
from fewtrees.review.scheme import Scheme
from fewtrees.review.search import prepare
from fewtrees.review.store.memory import Memory
from fewtrees.training.data.held_out import checksum

# Retraining is advised from this many new arcs on, if they are also this share of those already learned.
_HELPFUL_ARCS, _HELPFUL_SHARE = 100, 0.25
# In the memory: how many confirmed arcs the retrained model learned, and the model that it took the place of.
TRAINED_ARCS, REPLACED_MODEL = "trained arcs", "replaced model"


@dataclass
class Review:
    """`others` are further treebanks, which are trained on and never suggested from. `folders` hold recordings."""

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

    def prepare_search(self) -> None:
        """Work that the first search would otherwise wait for."""
        for graph in self.searchables():
            prepare(graph)
        # The collector would walk the whole treebank in the middle of a search.
        gc.freeze()

    def suggest(self, words: int, tab: str) -> None:
        """Append drafts from the pool."""
        if not self.pool:
            raise InputError("there is no pool to choose from. Start the review again with --pool FILE.")
        model, own = self._needed_model(), self.editor.file.sentences
        pool = model.reader().files([self.pool], None, self.encoding)
        annotated, prefix = own + read_treebanks(self.others, self.encoding), "-".join(self.pool.stem.split()) + "-"
        if not (chosen := suggest_words(model, pool, words, annotated, False, prefix)):
            raise InputError("the pool holds no new sentence. Start the review again with another --pool.")
        self.editor.append(chosen, tab)

    def audit(self) -> str:
        """Add to the suspects, and say how it went. A tree is judged by a model that never saw it, if there is one."""
        model, queue, verdicts = self._needed_model(), self.editor.suspects, self.retrainer.verdicts
        trees = list(map(copied, self.editor.file.sentences))
        for tree in trees:
            forget_unchecked(tree)
        trees = [s for s in trees if len(s.words) <= MAX_WORDS and not tree_fault([w.head for w in s.words])]
        if not (trees := list(filter(has_arcs, trees))):
            raise InputError("there is no confirmed arc to judge yet. Correct some drafts first.")
        before, others = len(queue.all()), [tree for tree in trees if tree_of(tree) not in verdicts]
        queue.add(suspect for tree in trees for suspect in verdicts.get(tree_of(tree), ()))
        queue.add(audit(model.parser, others))
        added = len(queue.all()) - before
        report = f"Audit added {added:,} suspect arc{'s' * (added != 1)}" + f" to the {before:,} waiting" * bool(before)
        if verdicts:
            return f"{report}. Each tree was judged by a model that never saw it."
        if self.editor.file.path.name in self._learned():
            remedy = "Press Retrain, and audit again when it has been scored: that uses models that never saw them."
            return f"{report}. This model learned from these trees, so it overlooks the errors in them. {remedy}"
        return f"{report}."

    def retrain(self) -> None:
        editor = self.editor
        arcs, replaced = (
            editor.catalogue.arcs,
            identity_of(editor.model.manifest) if editor.model and not self.is_retrained else None,
        )

        def adopt(folder: Path) -> None:
            self.memory.set_fact(TRAINED_ARCS, str(arcs))
            if replaced:
                self.memory.set_fact(REPLACED_MODEL, replaced)
            editor.model = load_drafting_model(folder, self.device)

        untouched = editor.guesses.untouched([card.sentence for card in editor.catalogue.cards if not card.unchecked])
        self.retrainer.start([editor.file.path, *self.others], adopt, set(map(checksum, untouched)))

    def unlearned_arcs(self) -> int:
        """How many confirmed arcs the model has not learned from, once they are enough for retraining to help."""
        recorded = self.memory.fact(TRAINED_ARCS) if self.is_retrained else None
        # Words that the model learned from a file that retraining would not read must first be made up for.
        repeated = {path.name for path in self.others}
        learned = int(recorded or sum(words for name, words in self._learned().items() if name not in repeated))
        new = self.editor.catalogue.arcs - learned
        return new if new >= max(_HELPFUL_ARCS, _HELPFUL_SHARE * learned) else 0

    def _learned(self) -> dict[str, int]:
        """The words of each treebank that the model was trained on. A starter's are of other languages."""
        manifest = self.editor.model.manifest if self.editor.model else None
        sources = manifest.trained_on if manifest and not manifest.is_starter else []
        return {source.name: source.words for source in sources if source.role == "train"}

    def _needed_model(self) -> Model:
        if not self.editor.model:
            raise InputError("this needs a model. Press Retrain, or start the review again with --model.")
        return self.editor.model
