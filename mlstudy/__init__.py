"""A reproducible study of multi-label classification.

Names load on first use, so that importing the package does not import torch.
"""

lazy from mlstudy.datasets import load_dataset, read_dataset
lazy from mlstudy.metrics import evaluate
lazy from mlstudy.models.auto import AutoClassifier
lazy from mlstudy.models.base import fit_runs
lazy from mlstudy.models.chains import ECC, BinaryRelevance, ClassifierChain
lazy from mlstudy.models.clr import CalibratedLabelRanking
lazy from mlstudy.models.homer import HOMER
lazy from mlstudy.models.mlknn import MLkNN
lazy from mlstudy.models.mlrbf import MLRBF
lazy from mlstudy.models.networks import BPMLL, CARTM, TCARTM, Network
lazy from mlstudy.models.rakel import RAkEL
lazy from mlstudy.models.ranksvm import RankSVM
lazy from mlstudy.models.rfpct import RFPCT
lazy from mlstudy.models.single import SinglePositiveClassifier
lazy from mlstudy.models.tcartmr import TCARTMR
lazy from mlstudy.own import compare
lazy from mlstudy.reduction.auto import AutoSelector
lazy from mlstudy.reduction.projections import MDDM, MLSI
lazy from mlstudy.reduction.utility import UtilitySelector

__all__ = [
    "AutoClassifier",
    "AutoSelector",
    "BPMLL",
    "BinaryRelevance",
    "CARTM",
    "CalibratedLabelRanking",
    "ClassifierChain",
    "ECC",
    "HOMER",
    "MDDM",
    "MLRBF",
    "MLSI",
    "MLkNN",
    "Network",
    "RAkEL",
    "RFPCT",
    "RankSVM",
    "SinglePositiveClassifier",
    "TCARTM",
    "TCARTMR",
    "UtilitySelector",
    "compare",
    "evaluate",
    "fit_runs",
    "load_dataset",
    "read_dataset",
]
