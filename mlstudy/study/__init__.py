"""The study: which runs it is made of, how they are computed, and where they are kept."""

from mlstudy.study.experiments import PROFILES, experiments
from mlstudy.study.methods import CLASSIFIERS, METHODS, NETWORKS, NO_LABELS, REDUCERS, Method
from mlstudy.study.runner import compute, results
from mlstudy.study.runs import Run, cross_validation, grid

__all__ = [
    "CLASSIFIERS",
    "METHODS",
    "NETWORKS",
    "NO_LABELS",
    "PROFILES",
    "REDUCERS",
    "Method",
    "Run",
    "compute",
    "cross_validation",
    "experiments",
    "grid",
    "results",
]
