"""One classifier a label: on its own, in a chain, or in an ensemble of chains."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from mlstudy.errors import check_range
from mlstudy.models import binary
from mlstudy.models.base import draw_seed
from mlstudy.models.binary import Panel, PanelClassifier, Transformation
from mlstudy.models.kernels import append_column, apply_kernel, pairwise, storable
from mlstudy.models.scaling import Matrix
from mlstudy.models.steps import Composition, Each, InBlocks, Pick, Step

# A chain's order of labels, and how often it sees each row.
type Plan = tuple[np.ndarray, np.ndarray]


class BinaryRelevance(PanelClassifier):
    """One classifier for each label, blind to the others (Boutell et al., 2004).

    Parameters
    ----------
    estimator : scikit-learn classifier, optional
        By default an RBF SVM, with C and gamma chosen on inner folds by ``tune_svm``.
    scale : {"standard", "minmax", None}

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> X, Y = [[0], [1], [8], [9]], [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> BinaryRelevance(SVC()).fit(X, Y).predict([[2], [7]]).tolist()
    [[1, 0], [0, 1]]
    """

    def _fit(self, X: Matrix, Y: np.ndarray) -> None:
        self.panel_ = Panel(self._choose_estimator(X, Y)).fit(X, ((None, y) for y in Y.T))


class _Chains(Transformation):
    """Chains whose links see the features and the earlier labels: true ones in training."""

    def _fit_chains(self, X: Matrix, Y: np.ndarray, plans: list[Plan]) -> None:
        X = storable(X)
        self.chains_: list[Step]
        if binary.shares_kernel(self.estimator_):
            self.X_, pairs = X.copy(), pairwise(self.estimator_.kernel, X, X)
            self.chains_ = [self._fit_svms(pairs, Y, *plan) for plan in plans]
        else:
            self.chains_ = [self._fit_any(X, Y, *plan) for plan in plans]

    def score_step(self) -> Step:
        steps: list[Step] = [Each(self.chains_), self._vote()]
        width = len(self.chains_) * len(self.classes_)
        if binary.shares_kernel(self.estimator_):
            steps.insert(0, Pairs(self.estimator_.kernel, self.X_))
            width = max(width, self.X_.shape[0])
        return InBlocks(Composition(steps), width)

    def _vote(self) -> Step:
        """The step from the list of the chains' margins to the scores."""
        return Pick(0)

    def _fit_any(self, X: Matrix, Y: np.ndarray, order: np.ndarray, counts: np.ndarray) -> Chain:
        rows = np.repeat(np.arange(len(Y)), counts)
        X, Y = X[rows], Y[rows][:, order]
        links = [
            binary.fit_member(self.estimator_, _join(X, Y[:, :j]), y) for j, y in enumerate(Y.T)
        ]
        return Chain(order, links)

    def _fit_svms(
        self, pairs: np.ndarray, Y: np.ndarray, order: np.ndarray, counts: np.ndarray
    ) -> SVMChain:
        """Like ``_fit_any``, but a label updates the matrix of pairs and a count is a weight."""
        svm, solver, rows = (
            self.estimator_,
            binary.precomputed(self.estimator_),
            counts.nonzero()[0],
        )
        pairs, Y, weights = (
            binary.square(pairs, rows),
            Y[rows][:, order],
            counts[rows].astype(float),
        )
        gammas = binary.gammas(svm, self.X_[rows], Y[:, :-1])
        duals, biases = np.empty(Y.T.shape), np.empty(Y.shape[1])
        K = np.empty(pairs.shape)
        for j, y in enumerate(Y.T):
            # A new column changes only the pairs with a row that has its label, or else gamma too.
            few = j > 0 and gammas[j] == gammas[j - 1] and Y[:, j - 1].mean() < 0.2
            for stale in (np.s_[Y[:, j - 1]], np.s_[:, Y[:, j - 1]]) if few else (np.s_[:],):
                K[stale] = binary.rounded(binary.svm_kernel(svm, pairs[stale], gammas[j]))
            duals[j : j + 1], biases[j : j + 1] = binary.solve(solver, K, y, weights)
            append_column(svm.kernel, pairs, y, y)
        return SVMChain(order, svm.kernel, svm.degree, svm.coef0, rows, Y, gammas, duals, biases)


@dataclass
class Chain:
    """A fitted chain of any classifiers: from X to margins, with the labels in their own order."""

    order: np.ndarray
    links: list[Any]

    def __call__(self, X: Matrix) -> np.ndarray:
        X = storable(X)
        margins = np.empty((X.shape[0], len(self.links)))
        for j, link in enumerate(self.links):
            margins[:, [j]] = binary.member_margins(link, _join(X, margins[:, :j] > 0))
        return margins[:, np.argsort(self.order)]


@dataclass
class Pairs:
    """From X to its ``pairwise`` matrix with the training rows, which all the chains share."""

    kernel: str
    rows: Matrix

    def __call__(self, X: Matrix) -> np.ndarray:
        return pairwise(self.kernel, self.rows, storable(X))


@dataclass
class SVMChain:
    """A fitted chain of SVMs: from the result of ``Pairs`` to what a ``Chain`` gives."""

    order: np.ndarray
    kernel: str
    degree: int
    coef0: float
    sample: np.ndarray  # the numbers of the training rows that it saw
    labels: np.ndarray  # their labels, in the chain's order
    gammas: np.ndarray
    duals: np.ndarray
    biases: np.ndarray

    def __call__(self, pairs: np.ndarray) -> np.ndarray:
        pairs = pairs[self.sample]
        margins = np.empty((pairs.shape[1], len(self.duals)))
        for j, y in enumerate(self.labels.T):
            support = self.duals[j].nonzero()[0]
            K = apply_kernel(self.kernel, pairs[support], self.gammas[j], self.degree, self.coef0)
            margins[:, j] = self.duals[j, support] @ K + self.biases[j]
            append_column(self.kernel, pairs, y, margins[:, j] > 0)
        return margins[:, np.argsort(self.order)]


def _join(X: Matrix, labels: np.ndarray) -> Matrix:
    if sparse.issparse(X):
        return sparse.hstack([X, sparse.csr_matrix(labels)], format="csr")
    return np.hstack([X, labels])


class ClassifierChain(_Chains):
    """One classifier for each label, which also sees the labels before it (Read et al., 2011).

    The labels come in their own order. Training uses the true ones, and prediction the chain's own.

    Parameters
    ----------
    estimator : scikit-learn classifier, optional
        By default an RBF SVM, with C and gamma chosen on inner folds by ``tune_svm``.
    scale : {"standard", "minmax", None}

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> X, Y = [[0], [1], [8], [9]], [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> ClassifierChain(SVC()).fit(X, Y).predict([[2], [7]]).tolist()
    [[1, 0], [0, 1]]
    """

    def _fit(self, X: Matrix, Y: np.ndarray) -> None:
        self._choose_estimator(X, Y)
        self._fit_chains(X, Y, [(np.arange(Y.shape[1]), np.ones(len(Y), dtype=int))])


class ECC(_Chains):
    """An ensemble of chains, each in a random order on a bootstrap sample (Read et al., 2011).

    A label is predicted if at least half the chains vote for it. The score is its share of the
    votes less one half, and the chains' margins order the labels with equal votes.

    Parameters
    ----------
    estimator : scikit-learn classifier, optional
        By default an RBF SVM, with C and gamma chosen on inner folds by ``tune_svm``.
    n_chains : int
    scale : {"standard", "minmax", None}
    random_state : int, optional

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> X, Y = [[0], [1], [8], [9]] * 3, [[1, 0], [1, 0], [0, 1], [0, 1]] * 3
    >>> ECC(SVC(), random_state=0).fit(X, Y).predict([[2], [7]]).tolist()
    [[1, 0], [0, 1]]
    """

    def __init__(
        self,
        estimator: Any = None,
        n_chains: int = 10,
        scale: str | None = "standard",
        random_state: Any = None,
    ) -> None:
        super().__init__(estimator, scale)
        self.n_chains = n_chains
        self.random_state = random_state

    def _fit(self, X: Matrix, Y: np.ndarray) -> None:
        check_range("n_chains", self.n_chains, 1, whole=True)
        seed, (N, Q) = draw_seed(self.random_state), Y.shape
        self._choose_estimator(X, Y, seed)
        rng = np.random.RandomState(seed)
        plans = [
            (rng.permutation(Q), np.bincount(rng.randint(N, size=N), minlength=N))
            for _ in range(self.n_chains)
        ]
        self._fit_chains(X, Y, plans)

    def _vote(self) -> Step:
        return ChainVotes()


@dataclass
class ChainVotes:
    """Each label's share of the chains' votes less one half, from the list of their margins."""

    def __call__(self, by_chain: list[np.ndarray]) -> np.ndarray:
        margins = np.array(by_chain)
        lead = (margins > 0).sum(axis=0) - len(margins) / 2
        return (lead + binary.tie_break(margins).mean(axis=0) / 2) / len(margins)
