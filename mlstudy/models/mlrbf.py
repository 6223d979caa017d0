"""ML-RBF: least squares on Gaussian bumps around each label's clusters."""

import warnings
from math import ceil
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from mlstudy.errors import check_range, require_memory
from mlstudy.models.base import MultiLabelClassifier, draw_seed
from mlstudy.models.kernels import DistanceKernel, storable
from mlstudy.models.scaling import Matrix
from mlstudy.models.steps import AtLeast, Composition, InBlocks, Linear, Step


class MLRBF(MultiLabelClassifier):
    """A radial basis function network for multi-label data (Zhang, 2009).

    The hidden units are exp(−‖x − c‖² / 2σ²), with centres c from k-means on each label's rows.
    The output weights are the least-squares fit to targets of ±1, and 0 or more predicts a label.

    Parameters
    ----------
    fraction : float
        A label gets this many centres for each of its rows, rounded up.
    width : float
        σ, as a multiple of the mean distance between two centres.
    scale : {"standard", "minmax", None}
    random_state : int, optional

    Examples
    --------
    >>> X, Y = [[0], [1], [8], [9]], [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> MLRBF(random_state=0).fit(X, Y).predict([[2], [7]]).tolist()
    [[1, 0], [0, 1]]
    """

    def __init__(
        self,
        fraction: float = 0.01,
        width: float = 1.0,
        scale: str | None = "standard",
        random_state: Any = None,
    ) -> None:
        self.fraction = fraction
        self.width = width
        self.scale = scale
        self.random_state = random_state

    def _fit(self, X: Matrix, Y: np.ndarray) -> None:
        check_range("fraction", self.fraction, 1e-6, 1)
        check_range("width", self.width, 1e-6)
        X, seed = storable(X), draw_seed(self.random_state)
        sizes = [ceil(round(self.fraction * count, 9)) for count in Y.sum(axis=0)]
        size = 8 * sum(sizes) * (3 * len(Y) + 2 * X.shape[1] + sum(sizes))
        require_memory(size, f"{sum(sizes)} centres on {len(Y)} rows", "a smaller fraction")
        centres = [_centres(X[y], k, seed) for y, k in zip(Y.T, sizes, strict=True) if k]
        # With no label on any row, one centre at the origin keeps the shapes whole.
        self.centres_ = np.vstack(centres or [np.zeros(X.shape[1])])
        apart = pdist(self.centres_).mean() if len(self.centres_) > 1 else 0
        self.sigma_ = self.width * (apart if apart > 1e-9 * abs(self.centres_).max() else 1)
        hidden = np.column_stack([self._bumps()(X), np.ones(len(Y))])
        self.weights_ = np.linalg.lstsq(hidden, np.where(Y, 1.0, -1), rcond=1e-10)[0]

    def _bumps(self) -> Step:
        return DistanceKernel("sqeuclidean", self.centres_, gamma=1 / (2 * self.sigma_**2))

    def score_step(self) -> Step:
        output_layer = Linear(self.weights_[:-1], bias=self.weights_[-1])
        return InBlocks(Composition([self._bumps(), output_layer]), width=len(self.weights_))

    def label_step(self) -> Step:
        return AtLeast(0.0)


def _centres(X: Matrix, k: int, seed: int) -> np.ndarray:
    if k == 1:
        return np.asarray(X.mean(axis=0)).ravel()
    # Duplicate rows can give duplicate centres, which least squares takes in its stride.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return KMeans(k, n_init=1, random_state=seed).fit(X).cluster_centers_
