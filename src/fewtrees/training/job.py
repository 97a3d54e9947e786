"""A job: all that a chain needs to run. It is stored with the checkpoints, and chains read it from there."""

from functools import partial
from itertools import chain

import safetensors.numpy
import torch
from msgspec.structs import replace
from torch import Tensor

from fewtrees.corpus.sentence import TAG_COLUMNS, Sentence, count_words
from fewtrees.features.batch import Batcher, make_batch
from fewtrees.features.counts.corpus import Corpus, CorpusSample
from fewtrees.features.counts.examples import fingerprint
from fewtrees.features.counts.knowledge import Knowledge, Side
from fewtrees.features.encoder.source import EncoderSource
from fewtrees.features.encoder.states import attach_gloss_states, stems_in, with_states
from fewtrees.features.lexicon import Lexicon
from fewtrees.features.vocabulary import VECTORS, Vocabularies
from fewtrees.networks.joint import JointNetwork
from fewtrees.networks.spec import GlossEncoderSpec
from fewtrees.training.data.mixing import Kind
from fewtrees.training.loop import Phase
from fewtrees.training.optim.early_stopping import EarlyStoppingMetric
from fewtrees.training.optim.regimes import EarlyStopping
from fewtrees.training.recipes.recipe import Recipe
from fewtrees.utils.settings import Settings, digest

FORMAT = 3


class Job(Settings, frozen=True, kw_only=True):
    """All that a chain needs to run.

    `held_out` indexes `sentences`, and is empty where there are `dev` trees. `vectors` is in the safetensors format.
    """

    format: int = FORMAT
    recipe: Recipe
    seed: int
    epochs: int
    items: dict[str, list[str]]
    vectors: bytes | None
    sentences: list[Sentence]
    held_out: list[int]
    dev: list[Sentence]
    borrowed: dict[Kind, list[Sentence]] = {}
    lexicon: Lexicon = {}
    encoder: EncoderSource | None = None
    # The checksum of the weights that the chains start from.
    origin: str | None = None
    # What every step size is multiplied by.
    rate_share: float = 1.0
    # A further factor on the steps of the weights with these names.
    paces: dict[str, float] = {}
    # For a network that reads counts: sentences that are only counted, and an earlier model's encoded `Knowledge`.
    unparsed: list[Sentence] = []
    inherited: bytes | None = None
    order: dict[str, Side] = {}

    def knowledge(self, sentences: list[Sentence]) -> Knowledge | None:
        """Count these training sentences and the unparsed ones, if the network reads counts of one language."""
        if self.recipe.episodes or not self.recipe.network.reads_counts():
            return None
        earlier = Knowledge.decode(self.inherited) if self.inherited else Knowledge()
        counted = [*sentences, *self.unparsed]
        new = [sentence for sentence in counted if fingerprint(sentence) not in earlier.trained_on]
        examples = earlier.examples.changed(new)
        corpus = Corpus.of(CorpusSample([*counted, *self.borrowed.get("raw", ())]).sentences()).counted(examples)
        if earlier.corpus and earlier.corpus.words > 2 * corpus.words:
            corpus = earlier.corpus
        return Knowledge(examples, corpus, self.order or earlier.order, earlier.trained_on.union(map(fingerprint, new)))

    def texts(self) -> list[list[Sentence]]:
        """Return the lists of sentences that a chain reads: its trees, any watched dev trees, and borrowed ones."""
        return [self.sentences, self.dev if self.watch else [], *self.borrowed.values()]

    def stems(self) -> dict[str, Sentence]:
        """Return the stems of the texts' glosses, if the encoder is to read those too."""
        is_read = self.recipe.network.input_of(GlossEncoderSpec)
        return stems_in(sentence for text in self.texts() for sentence in text) if is_read else {}

    def encoded(self, states: Tensor) -> "Job":
        """Return the job with the encoder's states on its words.

        `states` is [words, layers, width], and has the words of `texts` and then those of `stems`.
        """
        lengths = [len(sentence.words) for text in self.texts() for sentence in text]
        stems = self.stems()
        parts = iter(states.split([*lengths, len(stems)]))
        sentences, dev, *borrowed = (
            [Sentence(with_states(s, next(parts)).words, s.comments) for s in text] for text in self.texts()
        )
        attach_gloss_states(chain(sentences, dev, *borrowed), dict(zip(stems, next(parts), strict=True)))
        by_kind = dict(zip(self.borrowed, borrowed, strict=True))
        return replace(self, sentences=sentences, dev=dev, borrowed=by_kind)

    def split(self, sentences: list[Sentence]) -> tuple[list[Sentence], list[Sentence]]:
        """Divide the job's sentences, or copies of them in the same order, into the held-out ones and the others."""
        held_out = set(self.held_out)
        others = [sentence for index, sentence in enumerate(sentences) if index not in held_out]
        return [sentences[index] for index in self.held_out], others

    def vocabularies(self) -> Vocabularies:
        vectors = safetensors.numpy.load(self.vectors)[VECTORS] if self.vectors else None
        return Vocabularies(self.items, vectors, self.lexicon, self.encoder)

    def hints(self) -> list[str]:
        """Return the names of the hints that the network reads and that the data has."""
        return [hint for hint in self.recipe.network.hints() if self.items.get(hint)]

    def batcher(self, device: str) -> Batcher:
        columns = [column for column in (*TAG_COLUMNS, "deprel") if column in self.items]
        return partial(make_batch, vocabularies=self.vocabularies(), columns=columns, device=device)

    def network(self, number: int) -> JointNetwork:
        """Return the untrained network of the chain with this number."""
        torch.manual_seed(self.chain_seed(number))
        return JointNetwork(self.recipe.network, self.vocabularies())

    def phases(self) -> list[Phase]:
        """Return the regime's phases, with their step sizes scaled by `rate_share`."""
        phases = self.recipe.regime.phases(self.epochs, count_words(self.sentences), bool(self.held_out))
        return [replace(phase, rule=replace(phase.rule, rate=phase.rule.rate * self.rate_share)) for phase in phases]

    @property
    def watch(self) -> EarlyStoppingMetric | None:
        """The metric that early stopping watches, or None under any other regime."""
        return self.recipe.regime.watch if isinstance(self.recipe.regime, EarlyStopping) else None

    def chain_seed(self, number: int) -> int:
        """Return a chain's seed. The members of an ensemble equal the runs of single chains with successive seeds."""
        return self.seed * self.recipe.regime.chains + number

    def fingerprint(self, number: int, phases: int) -> str:
        """Return a digest that is equal for two chains, of any jobs, that do the same in their first so many phases."""
        recipe = self.recipe
        learning = recipe.network, recipe.tasks, recipe.augmentation, recipe.schedule, recipe.hints, self.watch
        data = self.items, self.vectors, self.sentences, self.held_out, self.dev
        outside = self.borrowed, self.lexicon, self.encoder, self.origin, recipe.related, recipe.raw, recipe.tuning
        pace = self.epochs if self.borrowed else None
        course = self.chain_seed(number), self.phases()[:phases], self.paces
        counted = recipe.episodes, self.unparsed, self.inherited, self.order
        return digest(course, learning, data, outside, counted, pace)[:24]
