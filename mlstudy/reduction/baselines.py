"""Three usual ways to rank features. Each gives one importance per column; higher is better."""

import warnings

import numpy as np
from scipy import sparse, special
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import MultiTaskLasso
from sklearn.tree import ExtraTreeRegressor

from mlstudy.errors import require_memory
from mlstudy.models.kernels import storable
from mlstudy.models.scaling import Matrix, Scaler, dense
from mlstudy.models.views import Views


def lasso_importance(X: Matrix, Y: np.ndarray, seed: int) -> np.ndarray:
    """How early a feature enters a multi-task lasso (Obozinski et al., 2006) as the penalty falls.

    A feature scores the number of penalties, out of 12, at which it has weight. Ties go to the
    one whose weights, or failing that whose correlation with the residuals, are larger.
    """
    require_memory(24 * X.shape[0] * X.shape[1], "Multi-task lasso", "forest importance")
    # scikit-learn's multi-task lasso takes no sparse input.
    X, Y = dense(Scaler().fit_transform(X)), Y - Y.mean(axis=0)
    X = np.asfortranarray(X - X.mean(axis=0))
    largest = np.linalg.norm(X.T @ Y, axis=1).max() / len(Y)
    importance = np.zeros(X.shape[1])
    if largest == 0:
        return importance
    lasso = MultiTaskLasso(
        fit_intercept=False, max_iter=30, tol=1e-3, warm_start=True, random_state=seed
    )
    with warnings.catch_warnings():
        # The order of entry settles long before the weights do.
        warnings.simplefilter("ignore", ConvergenceWarning)
        for penalty in largest * np.geomspace(0.7, 0.01, 12):
            weights = np.linalg.norm(lasso.set_params(alpha=penalty).fit(X, Y).coef_, axis=0)
            importance += weights > 0
    pull = np.linalg.norm(X.T @ (Y - lasso.predict(X)), axis=1) / len(Y)
    size = np.where(weights > 0, penalty + weights, np.minimum(pull, penalty))
    return importance + size / (1 + size)


def forest_importance(X: Matrix, Y: np.ndarray, seed: int) -> np.ndarray:
    """The fall in impurity that a feature brings in 100 extra trees (Geurts et al., 2006)."""
    rng, X = np.random.RandomState(seed), storable(X).astype(np.float32)
    total = np.zeros(X.shape[1])
    # One tree at a time, since with many labels a whole forest takes gigabytes.
    for _ in range(100):
        total += (
            ExtraTreeRegressor(max_features="sqrt", random_state=rng).fit(X, Y).feature_importances_
        )
    return total / 100


def mutual_information(X: Matrix, Y: np.ndarray, seed: int) -> np.ndarray:
    """A feature's mutual information with each label, in nats, summed over the labels.

    Values fall into bins by rank, each a fifth of the rows wide. Nothing is random, so ``seed``
    only gives the three functions one signature.
    """
    views = Views().fit(X)
    bins = sparse.csr_array(views.transform(X)[1])
    bins.data = np.round(2.5 * bins.data)  # ranks span 2, and 0 stays 0
    # For each bin, the counts of shape (label on or off, features, labels).
    outcomes = np.stack([Y, 1 - Y]).astype(float)
    counts = [
        np.stack([(bins == b).T @ side for side in outcomes]) for b in np.unique(bins.data) if b
    ]
    totals = outcomes.sum(axis=1, keepdims=True)
    counts.append(totals - sum(counts, np.zeros((1, bins.shape[1], 1))))
    # I(feature; label) = H(feature) + H(label) − H(feature, label)
    nats = special.entr(totals / len(Y)).sum()
    for count in counts:
        share = count / len(Y)
        nats += (special.entr(share.sum(axis=0)) - special.entr(share).sum(axis=0)).sum(axis=1)
    importance = np.zeros(X.shape[1])
    importance[views.columns_] = nats
    return importance
