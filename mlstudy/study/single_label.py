"""The second paper's runs, and ours on its problem: train on one label a row, test on them all."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mlstudy.datasets import BENCHMARKS, Dataset
from mlstudy.metrics import evaluate
from mlstudy.study.experiments import ONE_ROW_STEPS, grid
from mlstudy.study.methods import METHODS, NO_LABELS, Details, Method
from mlstudy.study.runs import Run, cross_validation

FOLDS, DRAWS = 5, 3
SETS = ("onet", *BENCHMARKS)
GUESSES = (0.5, 1.0, 2.0)  # multiples of the true mean number of labels
# The settings in section III-B of the paper. BP-MLL's default hidden layer is already its 20%.
PAPER: dict[str, dict[str, Any]] = {
    "Rank-SVM": {"kernel": "poly", "degree": 8},
    "BP-MLL": ONE_ROW_STEPS,
    "ML-kNN": {"n_neighbors": 10, "smoothing": 1.0},
    "ML-RBF": {"fraction": 0.01, "width": 1.0},
}


def _with_cuts(describe: Callable[..., Details], model: Any, X: Any, Y: np.ndarray) -> Details:
    """Adds the 16 measures of the same scores, cut at each guess of the number of labels."""
    from mlstudy.models.base import outputs
    from mlstudy.models.single import top_labels

    scores, cuts = outputs(model, X)[1], {}
    for guess in GUESSES:
        predicted = top_labels(scores, guess * model.expected_labels)
        values = [*evaluate(Y, predicted, scores).values(), predicted.sum() / len(Y)]
        cuts[f"{guess:g}"] = [None if np.isnan(value) else round(value, 6) for value in values]
    sizes = {"n_labels": Y.shape[1], "expected_labels": model.expected_labels}
    return describe(model, X, Y) | sizes | {"cuts": cuts}


def _runs(
    datasets: Iterable[str | Dataset], method: Method, draws: int, **params: Any
) -> list[Run]:
    stack = FOLDS * DRAWS if method.stack > 1 else 1
    method = replace(method, describe=partial(_with_cuts, method.describe), stack=stack)
    return grid(datasets, [method], draws, cross_validation(FOLDS), **params)


def reproduction(datasets: Iterable[str | Dataset] = SETS, draws: int = DRAWS) -> list[Run]:
    """The paper's methods and the no-label predictor: once on all labels, and once for each draw.

    Examples
    --------
    >>> len(reproduction(["yeast"], draws=1))
    50
    """
    datasets = list(datasets)
    return [
        run
        for labels, seeds in (("all", 1), ("single", draws))
        for name, settings in (PAPER | {NO_LABELS: {}}).items()
        for run in _runs(datasets, METHODS[name], seeds, labels=labels, **settings)
    ]
