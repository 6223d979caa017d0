"""RAkEL: label powerset on small random sets of labels."""

from dataclasses import dataclass
from math import comb
from typing import Any

import numpy as np

from mlstudy.errors import UserError, check_range
from mlstudy.models.base import draw_seed
from mlstudy.models.binary import CERTAIN, Panel, PanelClassifier, tie_break
from mlstudy.models.scaling import Matrix
from mlstudy.models.steps import Step


class RAkEL(PanelClassifier):
    """Random k-labelsets (Tsoumakas and Vlahavas, 2007).

    Each set's classifier takes every combination of its labels as one class, and votes for the
    labels of the class that it picks. A label is predicted if it gets at least half its possible
    votes. The score is its share less one half, and margins order the labels with equal shares.

    Parameters
    ----------
    estimator : scikit-learn classifier, optional
        By default an RBF SVM, with C and gamma chosen on inner folds by ``tune_svm``.
    set_size : int
        Labels in a set.
    n_sets : int, optional
        By default twice the number of labels, and never more than there are distinct sets.
    scale : {"standard", "minmax", None}
    random_state : int, optional

    Attributes
    ----------
    sets_ : array of shape (sets, set_size)
        Distinct sets that cover every label.

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> X, Y = [[0], [1], [8], [9]], [[1, 1, 0, 0]] * 2 + [[0, 0, 1, 1]] * 2
    >>> RAkEL(SVC(), random_state=0).fit(X, Y).predict([[2], [7]]).tolist()
    [[1, 1, 0, 0], [0, 0, 1, 1]]
    """

    def __init__(
        self,
        estimator: Any = None,
        set_size: int = 3,
        n_sets: int | None = None,
        scale: str | None = "standard",
        random_state: Any = None,
    ) -> None:
        super().__init__(estimator, scale)
        self.set_size = set_size
        self.n_sets = n_sets
        self.random_state = random_state

    def _fit(self, X: Matrix, Y: np.ndarray) -> None:
        seed, Q = draw_seed(self.random_state), Y.shape[1]
        n_sets = 2 * Q if self.n_sets is None else self.n_sets
        check_range("set_size", self.set_size, 1, whole=True)
        check_range("n_sets", n_sets, 1, whole=True)
        self.sets_ = draw_sets(Q, min(self.set_size, Q), n_sets, np.random.RandomState(seed))
        self.combinations_, tasks = [], []
        for labels in self.sets_:
            classes = np.zeros(len(Y), dtype=int)
            for label in labels[::-1]:
                _, first, classes = np.unique(2 * classes + Y[:, label], True, True)
            self.combinations_.append(Y[first][:, labels])
            tasks.append((None, classes))
        self.panel_ = Panel(self._choose_estimator(X, Y, seed)).fit(X, tasks)

    def _vote(self) -> Step:
        return LabelsetVotes(self.sets_, self.combinations_, len(self.classes_))


@dataclass
class LabelsetVotes:
    """Each label's share of its votes less one half, from the margins of each set's classes."""

    sets: np.ndarray
    combinations: list[np.ndarray]  # for each set, classes × its labels
    n_labels: int

    def __call__(self, margins: np.ndarray) -> np.ndarray:
        votes, support = np.zeros((2, self.n_labels, len(margins)))
        start, duels = 0, np.ascontiguousarray(margins.T)
        for labels, combinations in zip(self.sets, self.combinations, strict=True):
            n_classes = len(combinations)
            earlier, later = np.triu_indices(n_classes, 1)
            # table[i, j] is the margin of class i over class j; the earlier class wins a draw.
            table = np.full((n_classes, n_classes, len(margins)), CERTAIN)
            table[later, earlier] = duels[start : start + len(later)]
            table[earlier, later] = -table[later, earlier]
            table[earlier, later] += np.finfo(float).tiny
            start += max(len(later), 1)
            votes[labels] += combinations[(table > 0).sum(axis=1).argmax(axis=0)].T
            # A label is as strong as the best class that has it, and a class as its worst duel.
            strength = np.where(combinations[:, :, None], table.min(axis=1)[:, None], -CERTAIN)
            support[labels] += tie_break(strength.max(axis=0))
        n_votes = np.bincount(self.sets.ravel())
        # Two different shares, one half among them, are at least this far apart.
        step = 1 / (2 * n_votes.max() ** 2)
        return votes.T / n_votes - 0.5 + step * support.T / n_votes


def draw_sets(n_labels: int, size: int, n_sets: int, rng: np.random.RandomState) -> np.ndarray:
    """Distinct random sets of labels. The first ones deal out every label."""
    if n_sets * size < n_labels:
        raise UserError(f"{n_sets} sets of {size} cannot cover {n_labels} labels. Raise n_sets.")
    dealt = np.resize(rng.permutation(n_labels), (-(-n_labels // size), size))
    sets = {tuple(sorted(labels)) for labels in dealt}
    while len(sets) < min(n_sets, comb(n_labels, size)):
        sets.add(tuple(sorted(rng.choice(n_labels, size, replace=False))))
    return np.array(sorted(sets))
