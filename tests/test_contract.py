"""What every public estimator promises."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler
from sklearn.svm import SVC
from sklearn.utils import estimator_checks

import mlstudy
from mlstudy.errors import UserError
from mlstudy.models.base import seeded

# Settings that keep the tests short. Defaults are tried on the awkward data.
QUICK = {"epochs": 12, "D": 4, "estimator": SVC(), "expected_labels": 1.5}
CLASSES = [getattr(mlstudy, n) for n in mlstudy.__all__ if n[0].isupper() and n != "Network"]
every = pytest.mark.parametrize("kind", CLASSES, ids=lambda kind: kind.__name__)


def build(kind, settings=QUICK):
    accepted = inspect.signature(kind).parameters
    return seeded(kind(**{name: settings[name] for name in settings if name in accepted}), 0)


def answer(model, X):
    result = model.decision_function(X) if is_classifier(model) else model.transform(X)
    return result.toarray() if sparse.issparse(result) else np.asarray(result)


def sample(rows=48):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 6)) * [1, 1, 1, 100, 1, 1]
    X[:, 4] *= rng.random(rows) < 0.3
    X[:, 5] = X[:, 5] > 0
    return X, (X[:, :3] + 0.2 * rng.normal(size=(rows, 3)) > 0).astype(int)


def suited(model, Y):
    """One label a row for the estimator that takes no more."""
    return Y * (Y.cumsum(axis=1) == 1) if "expected_labels" in model.get_params() else Y


@every
def test_containers_clones_and_pickles_agree(kind):
    model, (X, Y) = build(kind), sample()
    Y, before = suited(model, Y), X.copy()
    expected = answer(model.fit(X, Y), X)
    np.testing.assert_array_equal(X, before)
    np.testing.assert_array_equal(answer(pickle.loads(pickle.dumps(model)), X), expected)
    for store in (sparse.csr_matrix, sparse.csc_array, lambda X: pd.DataFrame(X).add_prefix("f")):
        again = clone(model).fit(store(X), pd.DataFrame(Y))
        np.testing.assert_allclose(answer(again, store(X)), expected, atol=2e-3)
    with pytest.raises(ValueError, match="feature names"):
        answer(again, store(X).iloc[:, ::-1])


@every
def test_works_in_a_grid_search_and_learns(kind):
    model, (X, Y) = build(kind), sample(150)
    if "epochs" in model.get_params():
        model.set_params(hidden=8, epochs=30)
    last = [] if is_classifier(model) else [mlstudy.BinaryRelevance(SVC())]
    pipeline = make_pipeline(MaxAbsScaler(), model, *last)
    search = GridSearchCV(pipeline, {"maxabsscaler__copy": [True]}, cv=2, scoring="f1_micro")
    search.set_params(error_score="raise").fit(X, suited(model, Y))
    predicted = search.predict(X)
    assert predicted.shape == Y.shape and predicted.dtype.kind == "i"
    assert (predicted == Y).mean() > 0.6


def awkward():
    X, Y = sample(24)
    yield "constant labels", X, np.c_[Y, np.ones(24), np.zeros(24)]
    yield "empty and full rows", X, np.r_[np.zeros((4, 3)), np.ones((4, 3)), Y[8:]]
    yield "two labels that exclude each other", X, np.c_[Y[:, 0], 1 - Y[:, 0]]
    yield "one feature", X[:, :1], Y
    yield "constant and duplicate features", np.c_[X, X, np.full(24, 3.0)], Y
    yield "duplicate rows", np.repeat(X[:4], 6, axis=0), Y
    yield "only constant features", np.ones((24, 2)), Y
    yield "two rows", X[:2], np.array([[1, 0, 1], [0, 1, 0]])


@every
@pytest.mark.filterwarnings("ignore:No features were selected", "ignore:Rank-SVM did not reach")
def test_awkward_data_gives_finite_answers(kind):
    for name, X, Y in awkward():
        model = build(kind, {"expected_labels": 1.5, "epochs": 3})
        result = answer(model.fit(X, suited(model, Y)), np.r_[X, X + 1])
        assert np.isfinite(result).all() and len(result) == 2 * len(X), name


@every
def test_bad_labels_are_refused(kind):
    X, Y = sample()
    with pytest.raises(UserError, match="only 0 and 1"):
        build(kind).fit(X, 2 * Y - 1)
    with pytest.raises(UserError, match="rows"):
        build(kind).fit(X, suited(build(kind), Y)[:-1])


# These feed a vector of classes and then judge the answers as one class a row.
ONE_CLASS_A_ROW = {
    "check_classifiers_classes",
    "check_classifiers_train",
    "check_classifiers_one_label",
    "check_classifiers_regression_target",
    "check_classifier_multioutput",
    "check_decision_proba_consistency",
    "check_estimator_sparse_array",
    "check_estimator_sparse_matrix",
    "check_supervised_y_no_nan",
}


@every
@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_checks(kind, monkeypatch):
    """The checks pass a column of classes, which becomes a 0/1 matrix on its way into fit."""
    fit = kind.fit

    def fit_on_classes(self, X, y=None):
        if y is not None and (y := np.asarray(y)).size == len(y):
            y = np.equal.outer(y.ravel(), np.unique(y))
            y = np.c_[y, np.zeros((len(y), 1))]
        return fit(self, X, y if y is None else suited(self, y))

    monkeypatch.setattr(kind, "fit", fit_on_classes)
    model = build(kind, QUICK | {"epochs": 1})
    if is_classifier(model):
        monkeypatch.setattr(kind, "score", lambda self, X, y: self.predict(X).mean())
    outcomes = estimator_checks.check_estimator(model, on_fail=None)
    failed = {one["check_name"]: one["exception"] for one in outcomes if one["status"] == "failed"}
    assert len(outcomes) > 35
    assert not {name: failed[name] for name in failed.keys() - ONE_CLASS_A_ROW}
