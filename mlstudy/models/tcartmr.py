"""TCART-MR: rank the features by a trained network's weights, search for how many, train again."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mlstudy.errors import check_range
from mlstudy.models.jobs import Plan
from mlstudy.models.networks import TCARTM, Fold
from mlstudy.models.scaling import Matrix

GOLDEN = (3 - 5**0.5) / 2  # 0.382: the shorter part of a golden cut


def golden_section(score: Callable[[int], Plan[float]], n: int) -> Plan[list[dict[str, float]]]:
    """Look for the peak of ``score`` over 1 to n, scoring no size twice.

    Returns the trace: each size tried, its score, and the range still in play before it.
    """
    trace: list[dict[str, float]] = []
    low, high = 0, n + 1  # the peak is strictly between these
    best, best_score = 0, -np.inf
    size = round(high * (1 - GOLDEN))
    while low < size < high and size != best:
        value = yield from score(size)
        trace.append({"size": size, "score": value, "low": low + 1, "high": high - 1})
        loser = size
        if (value, -size) > (best_score, -best):  # a tie goes to the smaller size
            loser, best, best_score = best, size, value
        low, high = (loser, high) if loser < best else (low, loser)
        longer = max(high - best, low - best, key=abs)
        size = best + round(longer * GOLDEN)
    return trace


def by_utility(utilities: np.ndarray) -> np.ndarray:
    """The features that the network used, most useful first."""
    return np.argsort(-utilities, kind="stable")[: np.count_nonzero(utilities)]


@dataclass(kw_only=True, repr=False, eq=False)
class TCARTMR(TCARTM):
    """TCART-M trained again on the features that its first training leant on most.

    D and the length are chosen once, on all features. The hidden layer keeps its size.

    Parameters
    ----------
    n_features : int, optional
        How many features to keep. The default is a golden-section search on inner folds, each of
        which ranks the features by itself. A constant feature is never kept. The other parameters
        are those of :class:`TCARTM`.

    Attributes
    ----------
    utilities_ : array of shape (features,)
        The sum of the absolute weights that leave each input, after the first training.
    support_ : boolean array of shape (features,)
        The features kept.
    search_ : list of dict
        Each size tried, with its inner score. The first entry is all the varying features.

    References
    ----------
    Mańdziuk and Żychowski (2019), Dimensionality reduction in multilabel classification with
    neural networks. IJCNN.

    Examples
    --------
    >>> from mlstudy import load_dataset
    >>> X_train, X_test, Y_train, Y_test = load_dataset("yeast").train_test()
    >>> model = TCARTMR(n_features=40, D=1, epochs=4, random_state=0).fit(X_train, Y_train)
    >>> int(model.support_.sum()), model.predict(X_test).shape
    (40, (917, 14))
    """

    n_features: int | None = None

    def _plan(self, X: Matrix, whole: Fold) -> Plan[None]:
        n = self.n_features_in_
        if self.n_features is not None:
            check_range("n_features", self.n_features, 1, n, whole=True)
        yield from self._tune(X, whole.Y)
        [[weights]] = yield [self._job(whole, whole.varying)]
        self.utilities_, self.search_ = weights.utilities(n), []
        size = self.n_features
        if size is None:
            self.search_ = yield from self._search(self._folds(X, whole.Y), len(whole.varying))
            size = int(max(self.search_, key=lambda step: (step["score"], -step["size"]))["size"])
        kept = by_utility(self.utilities_)[:size]
        self.support_ = np.isin(np.arange(n), kept)
        yield from self._train(whole, kept)

    def _search(self, folds: list[Fold], n: int) -> Plan[list[dict[str, float]]]:
        trained = yield [self._job(fold, fold.varying) for fold in folds]
        rankings, on_all = [], []
        for fold, [weights] in zip(folds, trained, strict=True):
            rankings.append(by_utility(weights.utilities(self.n_features_in_)))
            on_all.append(self._judge(fold)(weights))

        def score(size: int) -> Plan[float]:
            results = yield [
                self._job(fold, ranking[:size], self._judge(fold))
                for fold, ranking in zip(folds, rankings, strict=True)
            ]
            return float(np.mean(results))

        everything = {"size": n, "score": float(np.mean(on_all)), "low": 1, "high": n}
        return [everything, *(yield from golden_section(score, n - 1))]
