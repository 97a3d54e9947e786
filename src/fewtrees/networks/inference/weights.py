"""A sample's weights, by the names that torch's modules gave them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewtrees.networks.scores import StoredWeights
from fewtrees.utils.arrays import Singles


class Linear(NamedTuple):
    """A linear layer, whose `weights` have the shape [outputs, inputs]."""

    weights: Singles
    bias: Singles | None

    def __call__(self, rows: Singles) -> Singles:
        product: Singles = rows @ self.weights.T
        if self.bias is not None:
            product += self.bias
        return product


@dataclass(frozen=True)
class ModuleWeights:
    """The stored weights of one module, and of the modules in it."""

    stored: StoredWeights
    prefix: str = ""

    def __getitem__(self, name: str) -> Singles:
        return self.stored[self.prefix + name].astype(np.float32)

    def __contains__(self, name: str) -> bool:
        return self.prefix + name in self.stored

    def of(self, module: str) -> "ModuleWeights":
        """Return the weights of a module in this one."""
        return ModuleWeights(self.stored, f"{self.prefix}{module}.")

    def linear(self, *modules: str) -> Linear:
        """Return the linear layer of this name. Several layers that read the same input are joined into one."""
        weights = np.concatenate([self[f"{name}.weight"] for name in modules])
        has_bias = f"{modules[0]}.bias" in self
        return Linear(weights, np.concatenate([self[f"{name}.bias"] for name in modules]) if has_bias else None)
