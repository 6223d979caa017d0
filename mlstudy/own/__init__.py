"""The study on your own data: compare methods, report, save the best, and label new rows."""

from mlstudy.own.comparing import compare
from mlstudy.own.comparison import Comparison
from mlstudy.own.predicting import predict

__all__ = ["Comparison", "compare", "predict"]
