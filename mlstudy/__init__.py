"""A reproducible study of multi-label classification.

Names load on first use, so that importing the package does not import torch.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "load_dataset": "datasets",
    "read_dataset": "datasets",
    "compare": "own",
    "evaluate": "metrics",
    "fit_runs": "models.base",
    "Network": "models.networks",
    "BPMLL": "models.networks",
    "CARTM": "models.networks",
    "TCARTM": "models.networks",
    "TCARTMR": "models.tcartmr",
    "BinaryRelevance": "models.chains",
    "ClassifierChain": "models.chains",
    "ECC": "models.chains",
    "CalibratedLabelRanking": "models.clr",
    "HOMER": "models.homer",
    "RAkEL": "models.rakel",
    "MLkNN": "models.mlknn",
    "RFPCT": "models.rfpct",
    "RankSVM": "models.ranksvm",
    "MLRBF": "models.mlrbf",
    "AutoClassifier": "models.auto",
    "SinglePositiveClassifier": "models.single",
    "UtilitySelector": "reduction.utility",
    "MLSI": "reduction.projections",
    "MDDM": "reduction.projections",
    "AutoSelector": "reduction.auto",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mlstudy' has no attribute {name!r}")
    return getattr(import_module(f"mlstudy.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
