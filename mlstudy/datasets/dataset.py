"""Features and labels, with their names."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from mlstudy.errors import UserError


@dataclass(eq=False, repr=False)
class Dataset:
    """A multi-label data set.

    Attributes
    ----------
    name : str
    X : float64 array, CSR array or DataFrame of shape (rows, features)
        A DataFrame only for a user's file with text categories. Missing values are NaN.
    Y : 0/1 array of shape (rows, labels)
    feature_names, label_names : list of str
    n_attributes : int
        The file's columns other than labels, before any is dropped or one-hot encoded.
    identity : str
        A short hash that changes when the data do.
    n_train : int or None
        The first ``n_train`` rows train in the standard split. None if there is no such split.
    single : int array of shape (rows,), or None
        The column of Y that is each row's natural single label.
    row_names : list of str, or None
    notes : list of str
        Sentences on how the file was read, for a report.
    layout : dict
        How to find the same columns in another file. It holds only plain values, so it can be saved
        with a model. ``features`` maps each column to its categories, or to None for numbers.
    """

    name: str
    X: Any
    Y: np.ndarray
    feature_names: list[str]
    label_names: list[str]
    n_attributes: int
    identity: str
    n_train: int | None = None
    single: np.ndarray | None = None
    row_names: list[str] | None = None
    notes: list[str] = field(default_factory=list)
    layout: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.layout = self.layout or {
            "features": dict.fromkeys(self.feature_names),
            "sparse": sparse.issparse(self.X),
            "id": None,
            "labels": self.label_names,
            "separator": None,
        }

    def train_test(self) -> tuple[Any, Any, np.ndarray, np.ndarray]:
        """The standard split, as ``X_train, X_test, Y_train, Y_test``."""
        if (n := self.n_train) is None:
            raise UserError(f"{self.name} has no standard split. Use cross-validation.")
        return self.X[:n], self.X[n:], self.Y[:n], self.Y[n:]

    def __repr__(self) -> str:
        rows, features = self.X.shape
        return f"<Dataset {self.name}: {rows} rows, {features} features, {self.Y.shape[1]} labels>"
