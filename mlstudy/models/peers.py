"""Methods from other libraries, with the same threshold tuning as ``AutoClassifier``."""

import warnings
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import MultiOutputClassifier
from threadpoolctl import threadpool_limits
lazy from lightgbm import LGBMClassifier
lazy from skmultilearn.problem_transform import LabelPowerset

from mlstudy.clock import cpu_time
from mlstudy.errors import MEMORY_LIMIT, UserError, unknown
from mlstudy.metrics import criterion, evaluate
from mlstudy.models.base import MultiLabelClassifier, draw_seed, inner_folds
from mlstudy.models.boomer.client import Boomer
from mlstudy.models.decisions import check_scoring, fit_rule
from mlstudy.models.kernels import storable
from mlstudy.models.scaling import Matrix, column_range, dense
from mlstudy.models.steps import Columns, Composition, Constant, Linear, Sigmoid, Step
from mlstudy.models.trees import regression_forest

# Each peer, with the values that the inner folds choose among: logistic regression's C.
PEERS: dict[str, tuple] = {
    "boomer": (None,),
    "lightgbm": (None,),
    "extra_trees": (None,),
    "logistic": (0.01, 0.1, 1, 10),
    "label_powerset": (None,),
}


class Peer(MultiLabelClassifier):
    """An outside method, on one thread, with its threshold tuned on the inner folds.

    Parameters
    ----------
    name : str
        ``"boomer"``: boosted rules (Rapp et al., 2020), at their defaults in double precision.
        ``"lightgbm"``: LightGBM per label, with leaves small enough for rare labels.
        ``"extra_trees"``: 200 of scikit-learn's extra trees, each for all labels.
        ``"logistic"``: logistic regression per label, with C tuned.
        ``"label_powerset"``: scikit-multilearn's, on a random forest of 100 trees.
        The first needs ``mlstudy install-boomer``, and the second the extra ``peers``.
    scoring : str, optional
        The measure that the threshold aims at. By default, the mean of all 16.
    random_state : int, RandomState or None

    Attributes
    ----------
    fit_seconds_ : float
        The CPU time of the final fit alone, without the inner folds.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 2))
    >>> Peer("logistic", random_state=0).fit(X, X > 0).predict([[1.5, -1.5]])
    array([[1, 0]])
    """

    scale = "standard"

    def __init__(
        self, name: str = "logistic", scoring: str | None = None, random_state: Any = None
    ) -> None:
        self.name = name
        self.scoring = scoring
        self.random_state = random_state

    def _fit(self, X: Matrix, Y: np.ndarray) -> None:
        if self.name not in PEERS:
            raise unknown("peer", self.name, PEERS)
        check_scoring(self.scoring)
        seed, trials = draw_seed(self.random_state), []
        for C in PEERS[self.name]:
            scores = np.empty(Y.shape)
            for train, out in inner_folds(len(Y), seed):
                scores[out] = _probabilities(self._learn(X[train], Y[train], C, seed), X[out])
            rule = fit_rule(scores, Y, self.scoring)
            measures = evaluate(Y, rule(scores), scores)
            trials.append((criterion(measures, Y.shape[1], self.scoring), C, rule))
        _, self.C_, self.rule_ = max(trials, key=lambda trial: trial[0])
        self.learnt_ = self._learn(X, Y, self.C_, seed)
        self.fit_seconds_ = self.learnt_["seconds"]

    def _learn(self, X: Matrix, Y: np.ndarray, C: float | None, seed: int) -> dict:
        # BOOMER tries a few random features for each rule, and stops for good when none can split
        # the rows. Where most columns are constant, as on genbase, it would learn next to nothing.
        low, high = column_range(X)
        features, labels = low < high, Y.any(axis=0) & ~Y.all(axis=0)
        learnt = {"features": features, "labels": labels, "frequency": Y.mean(axis=0), "seconds": 0}
        if not (features.any() and labels.any()):
            return learnt
        X, Y = X[:, features], Y[:, labels].astype(int)
        learnt["sparse"] = bool(6 * (X != 0).sum() < X.shape[0] * X.shape[1])
        X, model = _stored(X, learnt["sparse"]), _estimator(self.name, Y, C, seed)
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes|A column-vector y")
            start = cpu_time()
            model.fit(X, Y)
            return learnt | {"model": model, "seconds": cpu_time() - start}

    def _scores(self, X: Matrix) -> np.ndarray:
        return _probabilities(self.learnt_, X)

    def score_step(self) -> Step:
        """What ``_scores`` gets from the library, for the two peers that are plain arrays."""
        learnt = self.learnt_
        if "model" not in learnt:
            return Constant(learnt["frequency"])
        if self.name == "extra_trees":
            model: Step = regression_forest([tree.tree_ for tree in learnt["model"]])
        elif self.name == "logistic":
            by_label = learnt["model"].estimators_
            weights = np.vstack([one.coef_ for one in by_label]).T
            bias = np.concatenate([one.intercept_ for one in by_label])
            model = Composition([Linear(weights, bias), Sigmoid()])
        else:
            raise UserError("It is another library's model, which could run code on loading.")
        features = Columns(np.flatnonzero(learnt["features"]))
        return Composition([features, model, OtherLabels(learnt["labels"], learnt["frequency"])])

    def label_step(self) -> Step:
        return self.rule_


@dataclass
class OtherLabels:
    """From the scores of the labels that were learnt to all: the others get their frequency."""

    is_learnt: np.ndarray
    frequency: np.ndarray

    def __call__(self, learnt_scores: np.ndarray) -> np.ndarray:
        scores = Constant(self.frequency)(learnt_scores)
        scores[:, self.is_learnt] = learnt_scores
        return scores


def _estimator(name: str, Y: np.ndarray, C: Any, seed: int) -> Any:
    if name == "boomer":
        steps = ("parallel_rule_refinement", "parallel_statistic_update", "parallel_prediction")
        serial = dict.fromkeys(steps, "false")
        # The recorded runs have double precision. Its default, single, finds other rules.
        return Boomer(random_state=seed + 1, statistic_type="64-bit", **serial)
    if name == "lightgbm":
        if not find_spec("lightgbm"):
            raise UserError("LightGBM is not installed. Run: pip install lightgbm")
        # The default of 20 rows a leaf cannot single out a rare label.
        strong: dict = {"min_child_samples": 2, "colsample_bytree": 0.5, "reg_lambda": 1}
        trees = LGBMClassifier(**strong, n_jobs=1, verbose=-1, random_state=seed)
        return MultiOutputClassifier(trees)
    if name == "logistic":
        return MultiOutputClassifier(LogisticRegression(alpha=1 / C, max_iter=1000))
    if name == "extra_trees":
        # On 0/1 labels this splits as the classifier does, in half the memory.
        return ExtraTreesRegressor(**_forest(200, *Y.shape), random_state=seed)
    settings = _forest(100, len(Y), len(np.unique(Y, axis=0)))
    return LabelPowerset(RandomForestClassifier(**settings, random_state=seed), [False, True])


def _forest(trees: int, rows: int, outputs: int) -> dict:
    """A forest's settings. Its leaves hold one row each, unless that would not fit in memory."""
    leaf = int(np.ceil(trees * rows * (8 * outputs + 64) / (MEMORY_LIMIT / 2)))
    return {"n_estimators": trees, "max_features": "sqrt", "min_samples_leaf": leaf}


def _stored(X: Matrix, as_sparse: bool) -> Matrix:
    return storable(sparse.csr_array(X)) if as_sparse else dense(X)


def _probabilities(learnt: dict, X: Matrix) -> np.ndarray:
    if "model" not in learnt:
        return Constant(learnt["frequency"])(X)
    model, X = learnt["model"], _stored(X[:, learnt["features"]], learnt["sparse"])
    if isinstance(model, ExtraTreesRegressor):
        found = model.predict(X).reshape(X.shape[0], -1)
    elif isinstance(model, MultiOutputClassifier):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X does not have valid feature names")  # LightGBM
            found = np.column_stack([both[:, 1] for both in model.predict_proba(X)])
    elif hasattr(model, "reverse_combinations_"):
        # LabelPowerset.predict_proba forms this product one cell at a time, which takes minutes.
        sets = model.inverse_transform(model.classifier.classes_)
        found = model.classifier.predict_proba(X) @ sets.tocsr()
    else:
        found = model.predict_proba(X)[:, -learnt["labels"].sum() :]  # one label gives two columns
    return OtherLabels(learnt["labels"], learnt["frequency"])(found)
