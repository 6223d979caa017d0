"""Least-squares models of the 0/1 labels that tune themselves.

Each ``fit_predict`` returns held-out scores: a training row's score owes nothing to its labels.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy import linalg
from sklearn.base import BaseEstimator
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms

from mlstudy.models.kernels import DistanceKernel, distances, storable
from mlstudy.models.scaling import Matrix, dense
from mlstudy.models.steps import Columns, Composition, Linear, Step

TUNING_ROWS = 2000  # width and penalty are chosen on at most this many rows
EXACT_ROWS = 5000  # with more rows than this, the kernel is low-rank
LANDMARKS = 4000  # and this is its rank
BATCH = 2000


class KernelRidge(BaseEstimator):
    """Ridge regression with the kernel exp(−γ·distance), tuned by leave-one-out error.

    ``distance`` is ``"sqeuclidean"``, ``"euclidean"`` or, for dense input, ``"cityblock"``.
    """

    def __init__(self, distance: str, seed: int) -> None:
        self.distance = distance
        self.seed = seed

    def fit_predict(self, X: Matrix, Y: np.ndarray) -> np.ndarray:
        self.mean_ = Y.mean(axis=0)
        targets = Y - self.mean_
        shuffled = np.random.default_rng(self.seed).permutation(len(Y))
        sample = np.sort(shuffled[:TUNING_ROWS])
        apart = distances(self.distance, X[sample], X[sample])
        self.gamma_, self.penalty_ = tune(apart, targets[sample])
        if len(Y) > EXACT_ROWS:
            self.landmarks_ = storable(X[shuffled[:LANDMARKS]])
            return Y - self._fit_low_rank(X, targets)
        self.landmarks_ = storable(X)
        self.weights_, errors = solve(self._kernel(X), targets, self.penalty_)
        return Y - errors

    def score_step(self) -> Step:
        return Composition([self._kernel, Linear(self.weights_, self.mean_)])

    @property
    def _kernel(self) -> Step:
        return DistanceKernel(self.distance, self.landmarks_, self.gamma_)

    def _fit_low_rank(self, X: Matrix, targets: np.ndarray) -> np.ndarray:
        """Nyström's method, a batch of rows at a time. Returns the leave-one-out errors."""
        batches = list(gen_batches(len(targets), BATCH))
        normal = self.penalty_ * self._kernel(self.landmarks_)
        moments = np.zeros((len(normal), targets.shape[1]))
        for rows in batches:
            kernel = self._kernel(X[rows])
            normal += kernel.T @ kernel
            moments += kernel.T @ targets[rows]
        # Equal landmarks would make the equations singular.
        normal[np.diag_indices_from(normal)] += 1e-14 * np.trace(normal)
        root = _inverse_root(normal)
        self.weights_ = root.T @ (root @ moments)
        errors = np.empty_like(targets)
        for rows in batches:
            kernel = self._kernel(X[rows])
            leverage = row_norms(linalg.blas.dtrmm(1, root, kernel.T, lower=True).T, squared=True)
            errors[rows] = (targets[rows] - kernel @ self.weights_) / (1 - leverage[:, None])
        return errors


def solve(kernel: np.ndarray, targets: np.ndarray, penalty: float) -> tuple[np.ndarray, np.ndarray]:
    """Kernel ridge weights and leave-one-out errors. Overwrites ``kernel``.

    With H = (K + λI)⁻¹ the weights are HY, and leaving row i out misses it by (HY)ᵢ / Hᵢᵢ.
    """
    kernel[np.diag_indices_from(kernel)] += penalty
    root = _inverse_root(kernel)
    weights = root.T @ (root @ targets)
    return weights, weights / row_norms(root.T, squared=True)[:, None]


def _inverse_root(matrix: np.ndarray) -> np.ndarray:
    """The lower triangular R for which RᵀR is the inverse of ``matrix``, which it overwrites."""
    factor = linalg.cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    return linalg.get_lapack_funcs("trtri", [factor])(factor, lower=True, overwrite_c=True)[0]


def tune(distances: np.ndarray, targets: np.ndarray) -> tuple[float, float]:
    """The γ and λ reached by walking down the leave-one-out error on a logarithmic grid."""
    unit = 1 / float(distances.mean() or 1)
    # Single precision is twice as fast, and enough to compare settings.
    distances, targets = (unit * distances).astype(np.float32), targets.astype(np.float32)

    def setting(i: int, j: int) -> tuple[float, float]:
        # A wide kernel varies in proportion to γ, so its penalty shrinks in step.
        return 2.0**i, min(2.0**i, 1) * 3.0**j

    @cache
    def error(point: tuple[int, int]) -> float:
        gamma, penalty = setting(*point)
        try:
            return np.square(solve(np.exp(-gamma * distances), targets, penalty)[1]).sum()
        except linalg.LinAlgError:  # a penalty lost in rounding
            return np.inf

    here, best = None, (0, -1)
    while best != here:
        here = i, j = best
        near = [here, (i + 1, j), (i - 1, j), (i, j + 1), (i, j - 1), (i + 1, j - 1)]
        best = min((point for point in near if max(map(abs, point)) <= 4), key=error)
    gamma, penalty = setting(*best)
    return unit * gamma, penalty


class Stagewise(BaseEstimator):
    """A sparse linear model for each label, by least-squares boosting (Bühlmann, 2006).

    Each step moves one weight per label, so a label that hangs on a few words finds them.
    """

    STEPS = (4, 8, 16, 32, 64, 128, 256)
    FOLDS = 10
    CANDIDATES = 2000  # the features that may enter: those most correlated with some label
    RATE = 0.3

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def fit_predict(self, X: Matrix, Y: np.ndarray) -> np.ndarray:
        fold = np.random.default_rng(self.seed).permutation(len(Y)) % self.FOLDS
        scores = np.empty((len(self.STEPS), *Y.shape), np.float32)
        for out in fold == np.unique(fold)[:, None]:
            for at, (columns, weights, bias) in enumerate(self._path(X[~out], Y[~out])):
                scores[at, out] = X[out][:, columns] @ weights + bias
        best = np.argmin([np.square(held_out.clip(0, 1) - Y).sum() for held_out in scores])
        self.columns_, self.weights_, self.bias_ = list(self._path(X, Y))[best]
        return scores[best].astype(float)

    def score_step(self) -> Step:
        return Composition([Columns(self.columns_), Linear(self.weights_, self.bias_)])

    def _path(self, X: Matrix, Y: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """The columns, weights and bias after each of ``STEPS``."""
        columns, means, gram, moments = normal_equations(X, Y, self.CANDIDATES)
        gram, moments = gram.astype(np.float32), moments.T.astype(np.float32, order="C")
        squares = gram.diagonal() + 1
        weights, labels = np.zeros_like(moments), np.arange(Y.shape[1])
        for step in range(1, self.STEPS[-1] + 1):
            best = np.argmax(moments**2 / squares, axis=1)
            move = self.RATE * moments[labels, best] / squares[best]
            weights[labels, best] += move
            moments -= move[:, None] * gram[best]
            if step in self.STEPS:
                yield columns, weights.T.copy(), Y.mean(axis=0) - weights @ means


def normal_equations(X: Matrix, Y: np.ndarray, limit: int) -> tuple[np.ndarray, ...]:
    """The ``limit`` columns most correlated with a label, their means, and centred XᵀX and XᵀY."""
    means, moments = X.mean(axis=0), X.T @ (Y - Y.mean(axis=0))
    squares = (X * X).sum(axis=0) - len(Y) * means**2
    columns = np.sort(np.argsort(-np.square(moments).max(axis=1) / (squares + 1))[:limit])
    X, means = X[:, columns], means[columns]
    return columns, means, dense(X.T @ X) - len(Y) * np.outer(means, means), moments[columns]
