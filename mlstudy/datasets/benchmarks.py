"""The study's data sets, by name."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy import sparse

from mlstudy.datasets.arff import parse_arff
from mlstudy.datasets.dataset import Dataset
from mlstudy.datasets.download import SHIPPED, fetch, identity

BENCHMARKS = (
    "emotions", "yeast", "scene", "enron", "medical", "flags", "birds", "genbase", "cal500"
)  # fmt: skip
LARGE = ("bibtex", "corel5k", "tmc2007")


def load_dataset(name: str) -> Dataset:
    """Load one of the study's data sets."""
    key, name = identity(name), name.lower()
    if name == SHIPPED:
        rows = np.loadtxt(Path(__file__).with_name("yeast.csv.gz"), delimiter=",", skiprows=1)
        rows = np.roll(rows, 1500, axis=0)  # the file has the test rows first
        features, labels = [f"Att{j + 1}" for j in range(103)], [f"Class{j + 1}" for j in range(14)]
        X, Y = rows[:, :103].copy(), rows[:, 103:].astype(int)
        return Dataset(name, X, Y, features, labels, 103, key, 1500)
    xml, *files = sorted(fetch(name), key=lambda p: (p.suffix != ".xml", "-test" in p.name))
    parts = [parse_arff(file.read_text()) for file in files]
    names, levels, first = parts[0]
    n = len(names) - len(ElementTree.parse(xml).getroot())
    if sparse.issparse(first):
        rows = sparse.vstack([part[2] for part in parts], format="csr")
        X, Y, features = rows[:, :n], rows[:, n:].toarray(), names[:n]
    else:
        rows, columns = np.vstack([part[2] for part in parts]), {}
        for j in range(name == "genbase", n):
            if len(levels.get(j, [])) > 2:
                columns |= {f"{names[j]}={v}": rows[:, j] == i for i, v in enumerate(levels[j])}
            else:
                columns[names[j]] = 1 - rows[:, j] if name == "genbase" else rows[:, j]
        X, Y, features = np.column_stack(list(columns.values())), rows[:, n:], list(columns)
    n_train = 334 if name == "cal500" else first.shape[0]
    return Dataset(name, X, Y.astype(int), features, names[n:], n, key, n_train)
