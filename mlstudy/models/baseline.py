"""The predictor that ignores the features, which every table shows for scale."""

import numpy as np

from mlstudy.models.base import MultiLabelClassifier
from mlstudy.models.scaling import Matrix
from mlstudy.models.steps import Constant, Step


class NoLabels(MultiLabelClassifier):
    """Assign no label, and rank the labels by how often they occur in training."""

    def _fit(self, X: Matrix, Y: np.ndarray) -> None:
        self.frequencies_ = Y.mean(axis=0)

    def score_step(self) -> Step:
        return Constant(self.frequencies_ - 1)
