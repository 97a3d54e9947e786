"""The transition parser: a score for every action in a parser state."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fewtrees.networks.layers import VariationalDropout
from fewtrees.networks.spec import TransitionSpec
from fewtrees.trees.transition.derivations import Actions, Scorer
from fewtrees.trees.transition.system import CHILDREN, POSITIONS
from fewtrees.utils.arrays import Floats, Ints

_TAG_SIZE = 16


class TransitionParser(nn.Module):
    """Scores actions from the words, labels and tags that a state shows. `tags` is 0 unless SHIFT predicts them."""

    def __init__(self, spec: TransitionSpec, input_size: int, labels: int, tags: int):
        super().__init__()
        self.actions = Actions(max(tags, 1), labels, spec.swap)
        self.input_dropout = VariationalDropout(spec.dropout)
        self.projection = nn.Linear(input_size, spec.word_size)
        self.no_word = nn.Parameter(torch.zeros(spec.word_size))
        self.labels = nn.Parameter(0.1 * torch.randn(labels + 1, spec.label_size))
        self.tags = nn.Parameter(0.1 * torch.randn(tags + 1, _TAG_SIZE)) if tags else None
        # For each table of vectors: how many features point into it, and their total width.
        self.slots = [POSITIONS, CHILDREN]
        self.widths = [POSITIONS * spec.word_size, CHILDREN * spec.label_size]
        if tags:
            self.slots.append(POSITIONS)
            self.widths.append(POSITIONS * _TAG_SIZE)
        self.hidden = nn.Linear(sum(self.widths), spec.size)
        self.dropout = VariationalDropout(spec.dropout)
        self.output = nn.Linear(spec.size, len(self.actions.moves))

    def forward(self, states: Tensor) -> Tensor:
        """Project [B, N, size] states into the [B, N + 1, word size] that `scores` reads, with "no word" first."""
        return torch.cat([self.no_word.expand(len(states), 1, -1), self.projection(self.input_dropout(states))], 1)

    def scores(self, words: Tensor, sentences: Tensor, features: Tensor) -> Tensor:
        """Return the [M, actions] scores of M parser states, given each one's sentence number and features."""
        rows = self._rows(words, sentences, features).split(self.slots, 1)
        vectors = [functional.embedding(*pair).flatten(1) for pair in zip(rows, self._tables(words), strict=True)]
        scores: Tensor = self.output(self.dropout(self.hidden(torch.cat(vectors, 1)).relu()[:, None])[:, 0])
        return scores

    def scorer(self, words: Tensor, temperature: float) -> Scorer:
        """Return a faster form of `scores` for parsing.

        Each word's product with the first layer is made once for each position, so a step only has to add them up.
        """
        tables = self._tables(words)
        sizes = [len(table) for table, slots in zip(tables, self.slots, strict=True) for _ in range(slots)]
        starts = torch.tensor([0, *sizes[:-1]], device=words.device).cumsum(0)
        products = words.new_empty(sum(sizes), self.hidden.out_features)
        blocks = products.split([len(table) * slots for table, slots in zip(tables, self.slots, strict=True)])
        for table, weights, block in zip(tables, self.hidden.weight.split(self.widths, 1), blocks, strict=True):
            for weight, product in zip(weights.split(table.shape[1], 1), block.split(len(table)), strict=True):
                torch.mm(table, weight.T, out=product)

        def score(sentences: Ints, features: Ints) -> Floats:
            rows = self._rows(words, *(torch.from_numpy(part).to(words.device) for part in (sentences, features)))
            hidden = functional.embedding_bag(rows + starts, products, mode="sum").add_(self.hidden.bias).relu_()
            scores: Floats = self.output(hidden).cpu().double().numpy() / temperature
            return scores

        return score

    def _tables(self, words: Tensor) -> list[Tensor]:
        """Return the tables of vectors that features point into: the batch's words, the labels, and any tags."""
        return [table for table in (words.flatten(0, 1), self.labels, self.tags) if table is not None]

    def _rows(self, words: Tensor, sentences: Tensor, features: Tensor) -> Tensor:
        """Turn features into rows of those tables. A word's number in its sentence becomes its number in the batch."""
        rows = features[:, : sum(self.slots)].clone()
        rows[:, :POSITIONS] += sentences[:, None] * words.shape[1]
        return rows
