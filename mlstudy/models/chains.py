"""One classifier a label: on its own, in a chain, or in an ensemble of chains."""

from typing import Any

import numpy as np
from scipy import sparse

from mlstudy.errors import check_range
from mlstudy.models import binary
from mlstudy.models.base import draw_seed
from mlstudy.models.binary import Panel, PanelClassifier, Transformation
from mlstudy.models.kernels import append_column, in_blocks, pairwise, storable
from mlstudy.models.scaling import Matrix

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
        self.orders_ = [order for order, _ in plans]
        X = storable(X)
        if binary.shares_kernel(self.estimator_):
            self.X_, pairs = X.copy(), pairwise(self.estimator_.kernel, X, X)
            self.chains_ = [self._fit_svms(pairs, Y[:, order], counts) for order, counts in plans]
        else:
            self.chains_ = [self._fit_any(X, Y[:, order], counts) for order, counts in plans]

    def _margins(self, X: Matrix) -> np.ndarray:
        """Chains × rows × labels, with the labels back in their own order."""
        X = storable(X)
        if binary.shares_kernel(self.estimator_):
            pairs = pairwise(self.estimator_.kernel, self.X_, X)
            margins = [self._run_svms(pairs, *chain) for chain in self.chains_]
        else:
            margins = [self._run_any(X, chain) for chain in self.chains_]
        return np.array([m[:, np.argsort(o)] for m, o in zip(margins, self.orders_, strict=True)])

    def _scores(self, X: Matrix) -> np.ndarray:
        n_rows = self.X_.shape[0] if binary.shares_kernel(self.estimator_) else 0
        width = max(n_rows, len(self.orders_) * len(self.classes_))
        return in_blocks(lambda X: self._combine(self._margins(X)), X, width)

    def _combine(self, margins: np.ndarray) -> np.ndarray:
        return margins[0]

    def _fit_any(self, X: Matrix, Y: np.ndarray, counts: np.ndarray) -> Any:
        rows = np.repeat(np.arange(len(Y)), counts)
        X, Y = X[rows], Y[rows]
        return [
            binary.fit_member(self.estimator_, _join(X, Y[:, :j]), y) for j, y in enumerate(Y.T)
        ]

    def _run_any(self, X: Matrix, links: Any) -> np.ndarray:
        margins = np.empty((X.shape[0], len(links)))
        for j, link in enumerate(links):
            margins[:, [j]] = binary.member_margins(link, _join(X, margins[:, :j] > 0))
        return margins

    def _fit_svms(self, pairs: np.ndarray, Y: np.ndarray, counts: np.ndarray) -> Any:
        """Like ``_fit_any``, but a label updates the matrix of pairs and a count is a weight."""
        svm, solver, rows = (
            self.estimator_,
            binary.precomputed(self.estimator_),
            counts.nonzero()[0],
        )
        pairs, Y, weights = binary.square(pairs, rows), Y[rows], counts[rows].astype(float)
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
        return rows, Y, gammas, duals, biases

    def _run_svms(self, pairs: np.ndarray, *chain: np.ndarray) -> np.ndarray:
        rows, Y, gammas, duals, biases = chain
        pairs, margins = pairs[rows], np.empty((pairs.shape[1], len(duals)))
        for j, y in enumerate(Y.T):
            support = duals[j].nonzero()[0]
            K = binary.svm_kernel(self.estimator_, pairs[support], gammas[j])
            margins[:, j] = duals[j, support] @ K + biases[j]
            append_column(self.estimator_.kernel, pairs, y, margins[:, j] > 0)
        return margins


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

    def _combine(self, margins: np.ndarray) -> np.ndarray:
        lead = (margins > 0).sum(axis=0) - len(margins) / 2
        return (lead + binary.tie_break(margins).mean(axis=0) / 2) / len(margins)
