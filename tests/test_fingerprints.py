"""A method's results on a small problem may change only together with its revision.

After raising a revision, or adding a method, run: python tests/test_fingerprints.py
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

from mlstudy.datasets import Dataset
from mlstudy.metrics import MEASURES
from mlstudy.study import METHODS, Run, compute, results
from mlstudy.study.methods import SINGLE_LABEL_LOSSES
from mlstudy.study.runner import with_needs
from mlstudy.study.store import Store

PATH = Path(__file__).with_name("fingerprints.json")
KNOWN = json.loads(PATH.read_bytes())
RNG = np.random.RandomState(0)
X = RNG.normal(size=(260, 10))
Y = (X[:, :6] @ RNG.normal(size=(6, 5)) + RNG.normal(size=(260, 5)) > 0.5).astype(int)
Y[Y.sum(axis=1) == 0, 0] = 1
DATA = Dataset("small", X, Y, list("abcdefghij"), list("vwxyz"), 10, identity="small", n_train=60)


def fingerprint(name, store):
    """The revisions that the run rests on, and the sum of its 16 measures."""
    single = name in (*SINGLE_LABEL_LOSSES, "SinglePositiveClassifier")
    run = Run(DATA, name, params={"labels": "single"} if single else {})
    assert compute([run], store, jobs=1) == []
    total = results([run], store)[list(MEASURES)].sum(axis=None)
    return [[one.method.revision for one in with_needs([run])], round(float(total), 6)]


def installed(name):
    return METHODS[name].install_command() is None


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return Store(None, tmp_path_factory.mktemp("runs"))


@pytest.mark.parametrize("name", METHODS)
def test_a_method_behaves_as_when_it_was_recorded(name, store):
    if not installed(name):
        pytest.skip(f"{name} needs: {METHODS[name].install_command()}")
    revisions, total = fingerprint(name, store)
    assert revisions == KNOWN[name][0], "Run python tests/test_fingerprints.py"
    assert total == pytest.approx(KNOWN[name][1], abs=1e-5), f"Raise the revision of {name}"


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        for name in filter(installed, METHODS):
            new = fingerprint(name, Store(None, Path(folder)))
            if name not in KNOWN or KNOWN[name][0] != new[0]:
                KNOWN[name] = new
    lines = (f"  {json.dumps(name)}: {json.dumps(KNOWN[name])}" for name in METHODS)
    PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")
