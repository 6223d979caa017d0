"""The two forms in which the models beyond the papers read their input."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from mlstudy.models.scaling import Matrix, Scaler, Scaling, column_range
from mlstudy.models.steps import Pick, Step

STANDARD, RANKS = Pick(0), Pick(1)  # of the two views


class Views(BaseEstimator):
    """The varying columns, as standard scores and as ranks.

    The training rows' share of zeros settles whether both are dense or sparse, so the form in
    which they came changes nothing.
    """

    def fit(self, X: Matrix) -> Self:
        low, high = column_range(X)
        self.columns_ = np.flatnonzero(low < high) if (low < high).any() else np.arange(1)
        X = _by_column(X[:, self.columns_])
        self.sparse_ = bool(6 * X.count_nonzero() < X.shape[0] * X.shape[1])
        self.scaler_ = Scaler().fit(_by_row(X, self.sparse_))
        tables = {}
        for column in np.unique(np.nonzero(X.astype(bool) != X)[1]).tolist():
            values, counts = np.unique(X[:, [column]].toarray(), return_counts=True)
            # Ranks span 0 to 2 and are shifted to keep 0 at 0, which leaves 0/1 columns alone.
            ranks = (2 * np.cumsum(counts) - counts) / X.shape[0]
            tables[column] = [values, ranks - np.interp(0, values, ranks)]
        self.ranks_ = Ranks.of(tables)
        return self

    def transform(self, X: Matrix) -> list[Matrix]:
        return self.transform_step()(X)

    def transform_step(self) -> Step:
        return TwoViews(self.columns_, self.sparse_, self.scaler_.transform_step(), self.ranks_)


@dataclass
class TwoViews:
    """From X to a list: some of its columns as standard scores, and as ranks."""

    columns: np.ndarray
    is_sparse: bool
    scaling: Scaling
    ranks: Ranks

    def __call__(self, X: Matrix) -> list[Matrix]:
        X = _by_column(X[:, self.columns])
        return [self.scaling(_by_row(X, self.is_sparse)), _by_row(self.ranks(X), self.is_sparse)]


@dataclass
class Ranks:
    """Some columns of a CSC matrix with each value's rank, interpolated in the column's table."""

    columns: np.ndarray
    starts: np.ndarray  # where each column's table starts in the next two, and where the last ends
    values: np.ndarray
    ranks: np.ndarray

    @classmethod
    def of(cls, tables: dict[int, list[np.ndarray]]) -> Self:
        """From each column's sorted values and their ranks."""
        sizes = [len(values) for values, _ in tables.values()]
        values, ranks = np.hstack([np.empty((2, 0)), *tables.values()])
        return cls(np.array([*tables], dtype=int), np.cumsum([0, *sizes]), values, ranks)

    def __call__(self, X: sparse.csc_array) -> sparse.csc_array:
        ranked = X.copy()
        for column, (start, end) in zip(self.columns, pairwise(self.starts), strict=True):
            cells = slice(*X.indptr[column : column + 2])
            table = self.values[start:end], self.ranks[start:end]
            ranked.data[cells] = np.interp(X.data[cells], *table)
        return ranked


def _by_column(X: Matrix) -> sparse.csc_array:
    X = sparse.csc_array(X)
    X.sum_duplicates()
    return X


def _by_row(X: sparse.csc_array, is_sparse: bool) -> Matrix:
    return X.tocsr() if is_sparse else X.toarray(order="C")
