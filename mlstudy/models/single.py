"""Learning label sets from rows that each show only one of their labels."""

import numpy as np


def top_labels(scores: np.ndarray, expected_labels: float) -> np.ndarray:
    """Each row's highest scores, as many as expected, to the nearest whole number and at least 1.

    Of two equal scores the later label ranks first, as in the measures.

    Examples
    --------
    >>> top_labels(np.array([[0.3, 0.1, 0.5, 0.1]]), 2.6).astype(int).tolist()
    [[1, 0, 1, 1]]
    """
    best = np.argsort(scores, axis=1, kind="stable")[:, -max(int(expected_labels + 0.5), 1) :]
    chosen = np.zeros(scores.shape, dtype=bool)
    np.put_along_axis(chosen, best, True, axis=1)
    return chosen
