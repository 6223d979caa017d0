"""The predictor that ignores the features, which every table shows for scale."""

import numpy as np

from mlstudy.models.base import MultiLabelClassifier
from mlstudy.models.scaling import Matrix


class NoLabels(MultiLabelClassifier):
    """Assign no label, and rank the labels by how often they occur in training."""

    def _fit(self, X: Matrix, Y: np.ndarray) -> None:
        self.frequencies_ = Y.mean(axis=0)

    def _scores(self, X: Matrix) -> np.ndarray:
        return np.tile(self.frequencies_ - 1, (X.shape[0], 1))
