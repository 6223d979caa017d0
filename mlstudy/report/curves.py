"""The reduction experiment's curves, unpacked from their records."""

import pandas as pd

from mlstudy.metrics import MEASURES
from mlstudy.report.ranks import mean_score

RUN = ["dataset", "method", "run"]


def points(results: pd.DataFrame) -> pd.DataFrame:
    """One row per run and size: the 16 test measures, their mean ``score``, and the ``inner`` one.

    ``inner`` is NaN at the extra point that has the size which TCART-MR chose.
    """
    rows = [
        (run.dataset, run.method, run.run, point["size"], point["inner"], *point["test"])
        for run in results.itertuples()
        for point in run.details["curve"]
    ]
    frame = pd.DataFrame(rows, columns=[*RUN, "size", "inner", *MEASURES]).astype({"inner": float})
    return frame.assign(score=mean_score(frame))


def on_grid(points: pd.DataFrame) -> pd.DataFrame:
    """The points at the sizes that all runs share, with ``kept`` as a share of the largest."""
    grid = points.dropna(subset="inner")
    return grid.assign(kept=grid["size"] / grid.groupby(RUN)["size"].transform("max"))


def best(points: pd.DataFrame, by: str) -> pd.DataFrame:
    """Each run's best point by ``"inner"`` (honest) or by ``"score"`` (it peeks at test rows)."""
    grid = on_grid(points)
    return grid.loc[grid.groupby(RUN, sort=False)[by].idxmax()]


def choice(results: pd.DataFrame, name: str) -> pd.Series:
    """One tuned setting of each run, such as ``"D"`` or ``"n_features"``."""
    return results["details"].map(lambda details: details["choices"][name])
