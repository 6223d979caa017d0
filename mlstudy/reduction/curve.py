"""TCART-M behind any reducer, at a range of sizes: the curve that reducers are compared on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from mlstudy.clock import cpu_time
from mlstudy.models.jobs import Plan, together
from mlstudy.models.networks import TCARTM, Fold
from mlstudy.models.scaling import Matrix
from mlstudy.models.steps import Composition, Step
from mlstudy.models.tcartmr import by_utility

# Of the varying features, or for a projection of the data's rank.
SHARES_KEPT = (1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.02)


def random_importance(X: Matrix, Y: np.ndarray, seed: int) -> np.ndarray:
    """The control: features in an order that knows nothing."""
    return np.random.default_rng(seed).random(X.shape[1])


@dataclass(kw_only=True, repr=False, eq=False)
class ReducedTCARTM(TCARTM):
    """TCART-M on the leading features or directions of a reducer, their number chosen on folds.

    Inputs are scaled once, before the reduction, and the hidden layer keeps the full input's size.
    The reducer is fitted again in each inner fold.

    Parameters
    ----------
    reducer : transformer, function or None
        A projection whose columns come best first, a function ``(X, Y, seed)`` that gives each
        feature's importance, or None for TCART-MR's utility.
    size : int, optional
        Train at this size only, and choose nothing.
    also : int, optional
        One more size to train at, which is no candidate. The rest are as in :class:`TCARTM`.

    Attributes
    ----------
    size_ : int
    inner_ : dict
        The inner folds' score at each candidate size.
    ranking_ : array
        The usable columns, best first: features, or the projection's outputs.
    """

    reducer: Any = None
    size: int | None = None
    also: int | None = None

    def scores_by_size(self, X: Any) -> dict[int, np.ndarray]:
        """``decision_function`` at every size that was trained."""
        X = self._projection_step()(self._inputs(X))
        return {size: self._scorer(net, None)(X) for size, net in self.networks_.items()}

    def score_step(self) -> Step:
        return Composition([self._projection_step(), super().score_step()])

    def _projection_step(self) -> Step:
        return Composition([]) if self.projection_ is None else self.projection_.transform_step()

    def _plan(self, X: Matrix, whole: Fold) -> Plan[None]:
        yield from self._tune(X, whole.Y)
        folds = [] if self.size else self._folds(X, whole.Y)
        (whole, self.ranking_, self.projection_), *inner = yield from together(
            [self._reduce(fold) for fold in (whole, *folds)]
        )
        shares = {max(1, round(share * len(self.ranking_))) for share in SHARES_KEPT}
        sizes = [self.size] if self.size else sorted(shares)
        trained = sorted({*sizes, self.also or sizes[0]})

        def score(fold: Fold, ranking: np.ndarray) -> Plan[list[Any]]:
            capped = [min(size, len(ranking)) for size in sizes]  # a fold may have a lower rank
            jobs = {size: self._job(fold, ranking[:size], self._judge(fold)) for size in capped}
            results = dict(zip(jobs, (yield list(jobs.values())), strict=True))
            return [results[size][0] for size in capped]

        def train() -> Plan[list[Any]]:
            results = yield [self._job(whole, self.ranking_[:size]) for size in trained]
            return [weights for [weights] in results]

        networks, *scores = yield from together([train(), *(score(*one[:2]) for one in inner)])
        self.networks_ = dict(zip(trained, networks, strict=True))
        self.inner_ = (
            dict(zip(sizes, np.mean(scores, axis=0).tolist(), strict=True)) if inner else {}
        )
        self.size_ = self.size or max(sizes, key=self.inner_.__getitem__)
        self.weights_, self.threshold_ = self.networks_[self.size_], None

    def _reduce(self, fold: Fold) -> Plan[tuple[Fold, np.ndarray, Any]]:
        """The fold as the network will see it, its columns best first, and the projection."""
        if self.reducer is None:
            [[weights]] = yield [self._job(fold, fold.varying)]
            return fold, by_utility(weights.utilities(self.n_features_in_)), None
        if callable(self.reducer):
            importance = self.reducer(fold.X, fold.Y, self.seed_ + fold.number)[fold.varying]
            return fold, fold.varying[np.argsort(-importance, kind="stable")], None
        projection = clone(self.reducer).set_params(scale=None).fit(fold.X, fold.Y)
        X_held = None if fold.X_held is None else projection.transform(fold.X_held)
        fold = replace(fold, X=projection.transform(fold.X), X_held=X_held)
        return fold, np.arange(fold.X.shape[1]), projection


@dataclass(kw_only=True, repr=False, eq=False)
class SelectedTCARTM(TCARTM):
    """TCART-M behind a scikit-learn ``selector`` that chooses its own number of features.

    As in :class:`ReducedTCARTM`, the hidden layer keeps the full input's size.
    """

    selector: Any = None

    def _plan(self, X: Matrix, whole: Fold) -> Plan[None]:
        yield from self._tune(X, whole.Y)
        start = cpu_time()
        self.kept_ = clone(self.selector).fit(X, whole.Y).get_support(indices=True)
        self.selection_seconds_ = cpu_time() - start
        yield from self._train(whole, self.kept_)
