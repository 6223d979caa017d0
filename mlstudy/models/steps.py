"""Steps: the arithmetic of prediction, apart from the fitting that chose its numbers.

A step is a dataclass of plain values, which is called on a matrix. A fitted model predicts through
its steps, and a saved model is those steps and nothing else. These are the general ones; a step
that belongs to one method is in that method's file.

Users' files hold steps, so what a step computes never changes. To revise a method, put together
other steps, or write a new one and name it in ``mlstudy/saved/names.py``.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.preprocessing import normalize

from mlstudy.models.kernels import in_blocks
from mlstudy.models.scaling import Matrix

type Step = Callable[[Any], Any]


@dataclass
class Composition:
    """Each step on the result of the one before. With no steps, the input as it is."""

    steps: list[Step]

    def __call__(self, X: Any) -> Any:
        for step in self.steps:
            X = step(X)
        return X


@dataclass
class InBlocks:
    """A step that needs ``width`` numbers of memory for a row, on a block of rows at a time."""

    step: Step
    width: int

    def __call__(self, X: Matrix) -> np.ndarray:
        return in_blocks(self.step, X, self.width)


@dataclass
class Each:
    """The results of several steps on the same input, as a list."""

    steps: list[Step]

    def __call__(self, X: Any) -> list[Any]:
        return [step(X) for step in self.steps]


@dataclass
class Pick:
    """One of a list of results."""

    index: int

    def __call__(self, results: list[Any]) -> Any:
        return results[self.index]


@dataclass
class WeightedMean:
    """The mean of a list of results."""

    weights: np.ndarray

    def __call__(self, results: list[np.ndarray]) -> np.ndarray:
        return np.average(results, axis=0, weights=self.weights)


@dataclass
class Columns:
    """The columns with these numbers."""

    columns: np.ndarray

    def __call__(self, X: Matrix) -> Matrix:
        return X[:, self.columns]


@dataclass
class UnitLength:
    """Each row divided by its length."""

    def __call__(self, X: Matrix) -> Matrix:
        return normalize(X)


@dataclass
class Linear:
    """X · weights + bias, where the weights are inputs × outputs."""

    weights: Matrix
    bias: np.ndarray

    def __call__(self, X: Matrix) -> np.ndarray:
        return X @ self.weights + self.bias


@dataclass
class Times:
    """Each column times its factor."""

    factors: np.ndarray

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return scores * self.factors


@dataclass
class Sigmoid:
    """Probabilities from log-odds."""

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return expit(scores)


@dataclass
class Constant:
    """The same scores for every row."""

    scores: np.ndarray

    def __call__(self, X: Matrix) -> np.ndarray:
        return np.tile(self.scores, (X.shape[0], 1))


@dataclass
class Above:
    """The labels that score above the cut."""

    cut: float

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return scores > self.cut


@dataclass
class AtLeast:
    """The labels that score the cut or more."""

    cut: float

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return scores >= self.cut
