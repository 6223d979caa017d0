"""CPU time of our rivals and measures against their peers, on one core.

    python -m venv benchmarks/.venv && benchmarks/.venv/bin/pip install scikit-multilearn-ng
    python benchmarks/rivals.py --ng-python benchmarks/.venv/bin/python

scikit-multilearn-ng takes scikit-multilearn's import name, so it needs its own environment.
A time is one fit and one prediction, on inputs scaled to the training range, with a linear SVM.
``agreement`` is the share of equal predictions or, for ``evaluate``, of equal measures among
those that scikit-learn defines as we do. ``agree`` is true from 99%. The peers break ties in other
ways: between equally near rows in ML-kNN, and between classes with equal votes in RAkEL.

Writes data/results/speed-rivals.csv after each row; ``--resume`` keeps the rows that are there.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import RESULTS, cpu_seconds, geometric_mean, save
from crosscheck import OURS, SVM, peer_formats, peer_predictions, scaled
from scipy import sparse
from sklearn import metrics
from skmultilearn.cluster import FixedLabelSpaceClusterer
from skmultilearn.ensemble import MajorityVotingClassifier
from skmultilearn.problem_transform import LabelPowerset
from threadpoolctl import threadpool_limits

import mlstudy
from mlstudy.datasets import BENCHMARKS
from mlstudy.models.scaling import dense

NG_SCRIPT = """
import sys, time
import numpy as np
from scipy import sparse
from skmultilearn.adapt import MLkNN
from threadpoolctl import threadpool_limits

data = np.load(sys.argv[1])
form = sparse.csr_matrix if data["sparse"] else np.asarray
X, Y, X_test = form(data["X"]), data["Y"], form(data["X_test"])
with threadpool_limits(1):
    start = time.process_time()
    model = MLkNN(ignore_first_neighbours=1).fit(X, Y)  # a training row is not its own neighbour
    model.ignore_first_neighbours = 0
    predicted = model.predict(X_test).toarray()
    np.savez(sys.argv[1], seconds=time.process_time() - start, predicted=predicted)
"""


def race_transformation(method, X, X_test, Y):
    model = type(OURS[method])(SVM, scale=None)
    ours, predicted = cpu_seconds(lambda: model.fit(X, Y).predict(X_test))
    theirs, expected = cpu_seconds(lambda: peer_predictions(method, X, Y, X_test))
    return ours, theirs, np.mean(predicted == expected)


def race_rakel(X, X_test, Y):
    """The peer is ``RakelO`` with our sets in place of its random ones."""
    Y = Y[:, Y.min(axis=0) != Y.max(axis=0)]  # it fails on a set of constant labels
    model = mlstudy.RAkEL(SVM, scale=None, random_state=0)
    ours, scores = cpu_seconds(lambda: model.fit(X, Y).decision_function(X_test))
    peer = MajorityVotingClassifier(
        LabelPowerset(SVM, require_dense=peer_formats(X)),
        FixedLabelSpaceClusterer(model.sets_.tolist()),
        require_dense=[False, False],
    )
    theirs, expected = cpu_seconds(lambda: peer.fit(X, Y).predict(X_test).toarray())
    # It wants more than half the votes, so we ask the same of our scores.
    majority = scores >= 0.5 / np.bincount(model.sets_.ravel())
    return ours, theirs, np.mean(majority == expected)


def race_mlknn(X, X_test, Y, python):
    ours, predicted = cpu_seconds(lambda: mlstudy.MLkNN(scale=None).fit(X, Y).predict(X_test))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.npz"
        np.savez(path, X=dense(X), Y=Y, X_test=dense(X_test), sparse=sparse.issparse(X))
        subprocess.run([python, "-c", NG_SCRIPT, path], check=True)
        with np.load(path) as peer:
            return ours, float(peer["seconds"]), np.mean(predicted == peer["predicted"])


def sklearn_measures(truth, predicted, scores):
    values = {
        "hamming_loss": metrics.hamming_loss(truth, predicted),
        "subset_accuracy": metrics.accuracy_score(truth, predicted),
        "ranking_loss": metrics.label_ranking_loss(truth, scores),
        "one_error": 1 - truth[np.arange(len(truth)), scores.argmax(axis=1)].mean(),
    }
    micro = metrics.precision_recall_fscore_support(truth, predicted, average="micro")
    values |= zip(("micro_precision", "micro_recall", "micro_f1"), micro[:3], strict=True)
    # These count 0/0 or empty rows in another way, so they are timed but not compared.
    for average in ("samples", "macro"):
        metrics.precision_recall_fscore_support(truth, predicted, average=average, zero_division=0)
    metrics.jaccard_score(truth, predicted, average="samples", zero_division=1)
    metrics.coverage_error(truth, scores)
    metrics.label_ranking_average_precision_score(truth, scores)
    return values


def race_evaluate(truth):
    scores = truth + np.random.default_rng(0).normal(scale=0.5, size=truth.shape)
    predicted = (scores > 0.7).astype(int)
    ours, values = cpu_seconds(lambda: mlstudy.evaluate(truth, predicted, scores), 0.1)
    theirs, expected = cpu_seconds(lambda: sklearn_measures(truth, predicted, scores))
    return ours, theirs, np.mean([np.isclose(values[name], expected[name]) for name in expected])


def race(task, dataset, ng_python):
    X, X_test, Y, Y_test = mlstudy.load_dataset(dataset).train_test()
    X, X_test = scaled(X, X_test)
    if task == "evaluate":
        return "scikit-learn", *race_evaluate(Y_test)
    if task == "MLkNN":
        return "scikit-multilearn-ng", *race_mlknn(X, X_test, Y, ng_python)
    if task == "RAkEL":
        return "scikit-multilearn", *race_rakel(X, X_test, Y)
    return "scikit-multilearn", *race_transformation(task, X, X_test, Y)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--ng-python", required=True, help="a Python with scikit-multilearn-ng")
    parser.add_argument("--resume", action="store_true", help="keep the rows already measured")
    options = parser.parse_args()
    columns = ["task", "dataset", "peer", "our_seconds", "peer_seconds", "agreement", "agree"]
    rows = []
    if options.resume and (path := RESULTS / "speed-rivals.csv").exists():
        rows = pd.read_csv(path)[columns].to_numpy().tolist()
    for task in ("evaluate", "MLkNN", "BR", "CC", "RAkEL"):
        for dataset in BENCHMARKS:
            if not any(row[:2] == [task, dataset] for row in rows):
                result = race(task, dataset, options.ng_python)
                rows.append([task, dataset, *result, result[-1] >= 0.99])
                save(pd.DataFrame(rows, columns=columns), "speed-rivals")
                print(*rows[-1], flush=True)
    table = pd.DataFrame(rows, columns=columns)
    ratios = (table.peer_seconds / table.our_seconds).groupby(table.task)
    print(ratios.agg([geometric_mean, "min"]).round(1))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
