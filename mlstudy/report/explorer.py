"""The results explorer: a form that ranks any selection, in the browser and offline."""

import json
from collections.abc import Sequence
from importlib.resources import files

import pandas as pd

from mlstudy.metrics import LOWER_IS_BETTER
from mlstudy.report.page import TABLE_STYLE, measure_title


def explorer(means: pd.DataFrame, unticked: Sequence[str] = ()) -> str:
    """The explorer's HTML, for means indexed by data set and method."""
    means = means.round(10).rename(columns=measure_title)
    datasets, methods = (list(means.index.unique(level)) for level in ("dataset", "method"))
    data = {
        "means": {name: means.loc[name].to_dict("index") for name in datasets},
        "choices": {"Data sets": datasets, "Measures": list(means), "Methods": methods},
        "lowerIsBetter": [measure_title(name) for name in LOWER_IS_BETTER],
        "unticked": list(unticked),
    }
    page = files("mlstudy.report").joinpath("explorer.html").read_text()
    return TABLE_STYLE + page.replace("DATA", json.dumps(data).replace("<", "\\u003c"))
