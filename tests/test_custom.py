import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from skmultilearn.problem_transform import LabelPowerset

from mlstudy import Network, compare, load_dataset
from mlstudy.errors import UserError
from mlstudy.study import grid, results
from mlstudy.study.custom import as_method
from mlstudy.study.store import Store

CELL = """
from mlstudy import Network

POWER = 2
UNUSED = 5

def loss(outputs, Y):
    return (abs(outputs - (2 * Y - 1)) ** POWER).mean(-1)

class Base(Network):
    tanh_outputs = True

class Mine(Base):
    loss = staticmethod(loss)

    def predict(self, X):
        return super().predict(X) if {"a", "b"} else None
"""
MODULE = """
import numpy as np
from sklearn.base import BaseEstimator

def answer():
    return 0

class Constant(BaseEstimator):
    def fit(self, X, Y):
        return self

    def predict(self, X):
        return np.full((len(X), 2), answer())
"""
X = np.random.default_rng(0).normal(size=(40, 2))


def from_cell(source):
    """The class as a notebook would hold it, with no file behind it."""
    names = {"__name__": "__main__"}
    exec(source, names)
    return names["Mine"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield tmp_path
    for file in tmp_path.glob("*.py"):
        sys.modules.pop(file.stem, None)


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("2 * Y", "3 * Y", False),
        ("POWER = 2", "POWER = 1", False),
        (".mean(", ".sum(", False),
        ("= True", "= False", False),
        ("predict(X) if", "predict(-X) if", False),
        ("UNUSED = 5", "UNUSED = 6\n\n# a remark", True),
    ],
)
def test_the_revision_follows_the_code(old, new, same):
    first, second = (as_method(from_cell(cell)) for cell in (CELL, CELL.replace(old, new)))
    assert (first.revision == second.revision) == same


def test_the_revision_follows_parameters_at_any_depth():
    def method(C):
        learner = MultiOutputClassifier(LogisticRegression(alpha=1 / C))
        return as_method(make_pipeline(StandardScaler(), learner))

    assert method(1).revision == method(1).revision != method(2).revision


@pytest.mark.parametrize("line", ["import kit.aid", "from . import aid", "from .aid import VALUE"])
def test_the_revision_follows_a_module_imported_late(folder, line):
    Path("kit").mkdir()
    Path("kit/__init__.py").touch()
    Path("kit/late.py").write_text(MODULE.replace("return 0", f"{line}; return 0"))
    revisions = set()
    for value in (0, 10):
        Path("kit/aid.py").write_text(f"VALUE = {value}")
        for name in ("kit", "kit.late", "kit.aid"):
            sys.modules.pop(name, None)
        revisions.add(as_method("kit.late:Constant").revision)
    assert len(revisions) == 2


@pytest.mark.parametrize(
    ("line", "value"), [("lazy import aid", "aid.VALUE"), ("lazy from aid import VALUE", "VALUE")]
)
def test_the_revision_follows_a_lazy_import(folder, line, value):
    Path("mine.py").write_text(line + MODULE.replace("return 0", f"return {value}"))
    revisions = set()
    for number in (0, 10):
        Path("aid.py").write_text(f"VALUE = {number}")
        for name in ("mine", "aid"):
            sys.modules.pop(name, None)
        revisions.add(as_method("mine:Constant").revision)
    assert len(revisions) == 2


def test_the_revision_is_the_same_in_a_script_and_after_use():
    script = f"{CELL}\nfrom {as_method.__module__} import *\nprint(as_method(Mine).revision)"
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    Mine = from_cell(CELL)
    compare(X, X > 0, methods=[Mine(epochs=1)], folds=2, jobs=1)
    assert as_method(Mine).revision == printed.strip()


def test_workers_run_a_cells_class_and_the_edited_module(folder):
    recalls = []
    for source in (MODULE, MODULE.replace("return 0", "return 1")):
        Path("mine.py").write_text(source)
        sys.modules.pop("mine", None)
        methods = ["mine:Constant", from_cell(CELL)(epochs=20)]
        found = compare(X, X > 0, methods=methods, folds=2, jobs=2)
        assert found.best == "Mine"
        recalls.append(found.ranking.loc["Constant", "micro_recall"])
    assert recalls == [0, 1]


def test_a_new_loss_joins_a_benchmark(tmp_path, monkeypatch):
    monkeypatch.delenv("MLSTUDY_RECORDED_ONLY", raising=False)
    monkeypatch.setattr("mlstudy.study.runner.cpu_count", lambda: 1)
    mine = as_method(from_cell(CELL)(epochs=3))
    frame = results(grid(["yeast"], [mine, "No labels"], seeds=2), Store(None, tmp_path))
    assert frame["method"].tolist() == ["Mine", "Mine", "No labels"]
    assert frame["hamming_loss"][:2].max() < load_dataset("yeast").Y.mean() - 0.03


def test_outside_estimators_join_under_distinct_names():
    methods = [LabelPowerset(LogisticRegression(alpha=1 / C)) for C in (1, 2)]
    found = compare(X, X > 0, methods=methods, folds=2, jobs=1)
    assert not found.failures and len(found.ranking) == 3


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("absent_module:A", "No module named"),
        ("mlstudy:Absent", "no attribute"),
        (StandardScaler(), "fit and predict"),
        (MultiOutputClassifier, "required positional argument"),
        (Network.fit, "fit and predict"),
    ],
)
def test_what_is_no_classifier_is_refused(given, message):
    with pytest.raises(UserError, match=message):
        as_method(given)
