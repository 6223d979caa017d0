"""Extra trees for many labels, which also score their training rows as if unseen."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.tree import ExtraTreeRegressor

from mlstudy.models.kernels import storable
from mlstudy.models.scaling import Matrix, dense
from mlstudy.models.steps import Step
from mlstudy.models.trees import Trees, join_trees


class Forest(BaseEstimator):
    """Extra trees that split on a few random mixtures of the labels (Joly et al., 2014).

    The leaves hold label means in one sparse matrix, so many labels cost little time or memory.
    """

    MIXTURES = 6
    ROWS = 15_000  # a tree learns from 70% of the rows, and from no more than this

    def __init__(self, trees: int, features: float, leaf: int, seed: int) -> None:
        self.trees = trees
        self.features = features
        self.leaf = leaf
        self.seed = seed

    def fit_predict(self, X: Matrix, Y: np.ndarray) -> np.ndarray:
        """Fit, and score each row by the trees that did not see it."""
        rng, X, labels = (
            np.random.RandomState(self.seed),
            storable(X).astype(np.float32),
            sparse.csr_array(Y * 1.0),
        )
        self.trees_, self.means_ = [], []
        total, votes = np.zeros(Y.shape), np.zeros((len(Y), 1))
        for _ in range(self.trees):
            seen, unseen = np.split(rng.permutation(len(Y)), [min(int(0.7 * len(Y)), self.ROWS)])
            mixed = (
                Y[seen]
                if Y.shape[1] <= self.MIXTURES
                else labels[seen] @ rng.randn(Y.shape[1], self.MIXTURES)
            )
            tree = ExtraTreeRegressor(
                max_features=self.features,
                min_samples_leaf=self.leaf,
                random_state=rng.randint(2**31 - 1),
            )
            # Trees grow several times faster on a dense sample, where it is small enough.
            tree.fit(dense(X[seen]) if len(seen) * X.shape[1] < 2e7 else X[seen], mixed)
            leaves = tree.apply(X, check_input=False)
            shares = 1 / np.bincount(leaves[seen])[leaves[seen]]
            shape = (tree.tree_.node_count, len(Y))
            means = sparse.csr_array((shares, (leaves[seen], seen)), shape) @ labels
            total[unseen] += means[leaves[unseen]].toarray()
            votes[unseen] += 1
            self.trees_.append(tree)
            self.means_.append(storable(means))
        return total / np.maximum(votes, 1)

    def score_step(self) -> Step:
        return GrownTrees(self.trees_, self.means_)


@dataclass
class GrownTrees:
    """scikit-learn's trees, with our label means in their leaves. They are saved as ``Trees``."""

    trees: list[ExtraTreeRegressor]
    means: list[Matrix]

    def __call__(self, X: Matrix) -> np.ndarray:
        X, total = storable(X).astype(np.float32), np.zeros((X.shape[0], self.means[0].shape[1]))
        for tree, means in zip(self.trees, self.means, strict=True):
            total += means[tree.apply(X, check_input=False)].toarray()
        return total / len(self.trees)

    def as_arrays(self) -> Trees:
        return join_trees([tree.tree_ for tree in self.trees], self.means)
