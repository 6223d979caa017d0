"""The protocol: the runs that each experiment is made of. Notebooks ask for the same ones."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from mlstudy.datasets import BENCHMARKS, Dataset
from mlstudy.errors import unknown
from mlstudy.study.methods import (
    CLASSIFIERS,
    NETWORKS,
    NO_LABELS,
    PEERS,
    REDUCERS,
    SELECTORS,
    Method,
)
from mlstudy.study.runs import STANDARD, Run, cross_validation

SEEDS = 30
QUICK_SETS, QUICK_SEEDS = ("emotions", "yeast", "flags", "birds"), 10
CURVES = ("Utility", *REDUCERS, "Random")

# The checks that the first paper did not make.
CHECK_SEEDS, SELECTION_SEEDS = 10, 5
SMALL_SETS = ("emotions", "flags", "birds")
SVM_METHODS = ("BR", "CC", "CLR", "HOMER", "RAkEL", "ECC")
# BP-MLL's settings in Zhang and Zhou (2006), with Mulan's weight decay.
ONE_ROW_STEPS = {
    "optimizer": "sgd",
    "batch_size": 1,
    "learning_rate": 0.05,
    "epochs": 100,
    "weight_decay": 1e-5,
}
# Each of our choices, changed: the methods that it touches, and their parameters.
VARIANTS: dict[str, tuple[Sequence[str], dict[str, Any]]] = {
    "Narrow D grid": (NETWORKS[2:], {"D": [0.5, 1, 2]}),
    "Wide D grid": (NETWORKS[2:], {"D": [1 / 16, 0.25, 1, 4, 16, 64, 256, 1024]}),
    "One-row steps": (NETWORKS, ONE_ROW_STEPS),
    "Linear SVMs": (SVM_METHODS, {"kernel": "linear"}),
}

# Beyond the papers.
BEYOND_SEEDS = 3
AUTO_PARTS = ("gaussian", "laplacian", "stagewise", "forest", "second_stage", "threshold")


def grid(
    datasets: Iterable[str | Dataset],
    methods: Iterable[str | Method],
    seeds: int = 1,
    splits: Sequence[str] = (STANDARD,),
    **params: Any,
) -> list[Run]:
    """Every method on every data set and split, for seeds 0 to ``seeds`` − 1.

    Examples
    --------
    >>> grid(["yeast"], ["CART-M", "ML-kNN"], seeds=2)
    [CART-M on yeast (seed 0), CART-M on yeast (seed 1), ML-kNN on yeast (seed 0)]
    """
    methods = list(methods)
    runs = (
        Run(dataset, method, seed, split, params)
        for dataset in datasets
        for method in methods
        for split in splits
        for seed in range(seeds)
    )
    return list({run.key: run for run in runs}.values())


def other_splits(repeats: int = 2) -> list[str]:
    """Repeated five-fold cross-validation."""
    return [split for repeat in range(repeats) for split in cross_validation(5, repeat)]


def experiments(profile: str = "paper", only: Sequence[str] | None = None) -> dict[str, list[Run]]:
    """The runs of a profile, by experiment."""
    if profile not in PROFILES:
        raise unknown("profile", profile, PROFILES)
    known = PROFILES[profile]
    for name in only or ():
        if name not in known:
            raise unknown("experiment", name, known)
    return {name: known[name]() for name in only or known}


def _checks() -> list[Run]:
    runs = grid(BENCHMARKS, ("ML-kNN", "BR"), SELECTION_SEEDS, features="TCART-MR")
    runs += grid(BENCHMARKS, ("TCART-M", "TCART-MR"), 1, other_splits())
    for methods, params in VARIANTS.values():
        runs += grid(SMALL_SETS, methods, CHECK_SEEDS, **params)
    return runs


def ablation(datasets: Iterable[str]) -> list[Run]:
    """AutoClassifier whole and without each part, on folds of the training rows."""
    splits, datasets = cross_validation(3, inner=True), list(datasets)
    runs = grid(datasets, ["AutoClassifier"], 1, splits)
    for part in AUTO_PARTS:
        runs += grid(datasets, ["AutoClassifier"], 1, splits, without=[part])
    return runs


def _beyond() -> list[Run]:
    runs = grid(BENCHMARKS, ("AutoClassifier", *PEERS, *SELECTORS), BEYOND_SEEDS)
    for selector in SELECTORS:
        runs += grid(BENCHMARKS, ["AutoClassifier"], BEYOND_SEEDS, features=selector)
    return runs + ablation(BENCHMARKS)


PROFILES: dict[str, dict[str, Callable[[], list[Run]]]] = {
    "quick": {"classifiers": lambda: grid(QUICK_SETS, (*NETWORKS, NO_LABELS), QUICK_SEEDS)},
    "paper": {
        "classifiers": lambda: grid(BENCHMARKS, (*CLASSIFIERS, NO_LABELS), SEEDS),
        "reduction": lambda: grid(BENCHMARKS, CURVES, SEEDS),
        "checks": _checks,
        "beyond": _beyond,
    },
}
