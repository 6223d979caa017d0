"""A classifier with nothing to set: four models of the labels, blended on held-out scores."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import optimize, sparse, special
from sklearn.base import BaseEstimator
from sklearn.preprocessing import normalize
from sklearn.tree import ExtraTreeRegressor

from mlstudy.errors import UserError, require_memory, unknown
from mlstudy.models.base import MultiLabelClassifier, draw_seed
from mlstudy.models.decisions import apply_rule, check_scoring, fit_rule
from mlstudy.models.kernels import in_blocks, storable
from mlstudy.models.ridge import EXACT_ROWS, KernelRidge, Stagewise
from mlstudy.models.scaling import Matrix, Scaler, column_range, dense

MEMBERS = ("gaussian", "laplacian", "stagewise", "forest")
PARTS = (*MEMBERS, "second_stage", "threshold")


class AutoClassifier(MultiLabelClassifier):
    """A multi-label classifier that tunes itself, in seconds.

    1. Four models score the labels: kernel ridge regression with a Gaussian and with a Laplacian
       kernel, a sparse linear model for each label, and extra trees. Each also scores the training
       rows as if it had not seen them, and all that follows is learnt from those held-out scores.
    2. Non-negative least squares blends the four.
    3. A second forest predicts the labels from all of a row's scores, and so learns which go
       together.
    4. One logistic curve, shared by the labels, turns scores into probabilities.
    5. A threshold is tuned.

    Past 5,000 rows the kernels are low-rank, so time and memory grow linearly.

    Parameters
    ----------
    scoring : str, optional
        The measure that the threshold aims at. By default, the mean of all 16.
    without : sequence of str
        Parts to leave out, for an ablation: ``"gaussian"``, ``"laplacian"``, ``"stagewise"``,
        ``"forest"``, ``"second_stage"``, or ``"threshold"`` to cut at one half.
    random_state : int, RandomState or None

    Attributes
    ----------
    weights_ : dict
        Each model's share of the blend.

    References
    ----------
    Rifkin and Lippert (2007), Notes on regularized least squares.
    Breiman (1996), Stacked regressions.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 2))
    >>> model = AutoClassifier(random_state=0).fit(X, X > 0)
    >>> model.predict([[1.5, -1.5]])
    array([[1, 0]])
    """

    def __init__(
        self, scoring: str | None = None, without: Sequence[str] = (), random_state: Any = None
    ) -> None:
        self.scoring = scoring
        self.without = without
        self.random_state = random_state

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each label's probability, rows × labels. These are also the scores that rank."""
        return self.decision_function(X)

    def _fit(self, X: Matrix, Y: np.ndarray) -> None:
        self._check_job(Y)
        seed = draw_seed(self.random_state)
        self.views_ = Views().fit(X)
        members: dict[str, Any] = {
            "gaussian": KernelRidge("sqeuclidean", seed),
            "laplacian": KernelRidge("euclidean" if self.views_.sparse_ else "cityblock", seed),
            "stagewise": Stagewise(seed),
            "forest": Forest(trees=100, features=0.15, leaf=1, seed=seed),
        }
        self.members_ = {name: members[name] for name in MEMBERS if name not in self.without}
        inputs = self._member_inputs(X)
        held_out = [member.fit_predict(inputs[name], Y) for name, member in self.members_.items()]
        self.weights_ = dict(zip(self.members_, blend(held_out, Y).tolist(), strict=True))
        scores = self._blended(held_out)

        self.frequency_, self.second_stage_ = (Y.sum(axis=0) + 0.5) / (len(Y) + 1), None
        if "second_stage" not in self.without:
            # Leaving a row out shifts a label's mean by 1/N, which gives that row's label away
            # to a forest. Noise the size of the mean's standard error hides the shift.
            error = np.sqrt(self.frequency_ * (1 - self.frequency_) / len(Y))
            blurred = np.random.default_rng(seed).normal(scores, error)
            self.second_stage_ = Forest(trees=100, features=0.5, leaf=5, seed=seed + 1)
            both = [scores, self.second_stage_.fit_predict(blurred, Y)]
            self.stage_weights_ = blend(both, Y, evenness=0.3)
            scores = np.average(both, axis=0, weights=self.stage_weights_)

        terms = _curve_terms(scores, self.frequency_)
        self.curve_ = _fit_curve(terms, Y)
        self.rule_ = None
        if "threshold" not in self.without:
            self.rule_ = fit_rule(special.expit(terms @ self.curve_), Y, self.scoring)

    def _check_job(self, Y: np.ndarray) -> None:
        check_scoring(self.scoring)
        if isinstance(self.without, str):
            raise UserError(f"without must be a list of parts, such as [{self.without!r}].")
        for part in self.without:
            if part not in PARTS:
                raise unknown("part", part, PARTS)
        if set(MEMBERS) <= set(self.without):
            raise UserError(f"At least one of {', '.join(MEMBERS)} must stay.")
        if len(Y) < 2:
            raise UserError("Settings are chosen on held-out rows, and 1 sample leaves none.")
        require_memory(160 * Y.size, f"Scoring {len(Y):,} rows × {Y.shape[1]:,} labels", "a sample")

    def _member_inputs(self, X: Matrix) -> dict[str, Matrix]:
        standard, ranks = self.views_.transform(X)
        # Sparse rows are mostly texts, whose length should not count.
        laplacian = normalize(ranks) if self.views_.sparse_ else ranks
        return {"gaussian": standard, "laplacian": laplacian, "stagewise": ranks, "forest": ranks}

    def _blended(self, scores: list[np.ndarray]) -> np.ndarray:
        return np.average(scores, axis=0, weights=list(self.weights_.values()))

    def _scores(self, X: Matrix) -> np.ndarray:
        return in_blocks(self._probabilities, X, EXACT_ROWS)

    def _probabilities(self, X: Matrix) -> np.ndarray:
        inputs = self._member_inputs(X)
        scores = self._blended([m.predict(inputs[name]) for name, m in self.members_.items()])
        if self.second_stage_ is not None:
            both = [scores, self.second_stage_.predict(scores)]
            scores = np.average(both, axis=0, weights=self.stage_weights_)
        return special.expit(_curve_terms(scores, self.frequency_) @ self.curve_)

    def _labels(self, scores: np.ndarray) -> np.ndarray:
        return scores > 0.5 if self.rule_ is None else apply_rule(scores, self.rule_)


def blend(scores: list[np.ndarray], Y: np.ndarray, evenness: float = 0.01) -> np.ndarray:
    """Non-negative least-squares weights that sum to 1, pulled toward equal by ``evenness``."""
    count, mean = len(scores), Y.mean(axis=0)
    design = np.column_stack([(held_out.clip(0, 1) - mean).ravel() for held_out in scores])
    pull = np.sqrt(evenness * np.square(design).sum() / count + 1e-6)
    weights = optimize.nnls(
        np.vstack([design, pull * np.eye(count)]), np.r_[(Y - mean).ravel(), [pull / count] * count]
    )[0]
    return (weights + 1e-9) / (weights + 1e-9).sum()


def _curve_terms(scores: np.ndarray, frequency: np.ndarray) -> np.ndarray:
    """What the log-odds are linear in: rows × labels × 4."""
    # Least-squares scores stray outside 0 to 1. This logit bends there, and keeps their order.
    logit = np.arcsinh(scores / 0.02) - np.arcsinh((1 - scores) / 0.02)
    return np.stack(np.broadcast_arrays(logit, scores, special.logit(frequency), 1), axis=-1)


def _fit_curve(terms: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Logistic regression over all cells, kept rising in the score and near the plain logit."""
    design, truth, plain = terms.reshape(Y.size, -1), Y.ravel(), np.array([1.0, 0, 0, 0])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds, away = design @ weights, weights - plain
        value = np.logaddexp(0, odds).sum() - odds[truth].sum() + 1.5 * away @ away
        return value, (special.expit(odds) - truth) @ design + 3 * away

    bounds = [(0.01, None), (0, None), (None, None), (None, None)]
    return optimize.minimize(loss, plain, jac=True, bounds=bounds).x


class Views(BaseEstimator):
    """The varying columns, as standard scores and as ranks.

    The training rows' share of zeros settles whether both are dense or sparse, so the form in
    which they came changes nothing.
    """

    def fit(self, X: Matrix) -> Self:
        low, high = column_range(X)
        self.columns_ = np.flatnonzero(low < high) if (low < high).any() else np.arange(1)
        X = self._varying(X)
        self.sparse_ = bool(6 * X.count_nonzero() < X.shape[0] * X.shape[1])
        self.scaler_ = Scaler().fit(self._stored(X))
        self.ranks_ = {}
        for column in np.unique(np.nonzero(X.astype(bool) != X)[1]).tolist():
            values, counts = np.unique(X[:, [column]].toarray(), return_counts=True)
            # Ranks span 0 to 2 and are shifted to keep 0 at 0, which leaves 0/1 columns alone.
            ranks = (2 * np.cumsum(counts) - counts) / X.shape[0]
            self.ranks_[column] = [values, ranks - np.interp(0, values, ranks)]
        return self

    def transform(self, X: Matrix) -> tuple[Matrix, Matrix]:
        X = self._varying(X)
        ranked = X.copy()
        for column, (values, ranks) in self.ranks_.items():
            cells = slice(*X.indptr[column : column + 2])
            ranked.data[cells] = np.interp(X.data[cells], values, ranks)
        return self.scaler_.transform(self._stored(X)), self._stored(ranked)

    def _varying(self, X: Matrix) -> sparse.csc_array:
        X = sparse.csc_array(X[:, self.columns_])
        X.sum_duplicates()
        return X

    def _stored(self, X: Matrix) -> Matrix:
        return X.tocsr() if self.sparse_ else X.toarray(order="C")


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

    def predict(self, X: Matrix) -> np.ndarray:
        X, total = storable(X).astype(np.float32), np.zeros((X.shape[0], self.means_[0].shape[1]))
        for tree, means in zip(self.trees_, self.means_, strict=True):
            total += means[tree.apply(X, check_input=False)].toarray()
        return total / self.trees
