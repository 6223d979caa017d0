import gzip
import json
import os
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

from mlstudy import TCARTMR, evaluate, load_dataset
from mlstudy.cli import main
from mlstudy.errors import UserError
from mlstudy.metrics import MEASURES
from mlstudy.models import gradients
from mlstudy.study import METHODS, Method, Run, compute, cross_validation, grid, results
from mlstudy.study.runner import Bench, with_needs
from mlstudy.study.store import Store
from mlstudy.study.verify import is_rounding, replay

SHORT = {"epochs": 2}


def stored(folder):
    files = sorted(folder.glob("*.jsonl.gz"))
    return [
        json.loads(line) for f in files for line in gzip.decompress(f.read_bytes()).splitlines()
    ]


def measures(runs, folder):
    return results(runs, Store(None, folder), recorded_only=True)[list(MEASURES)]


def test_keys_follow_what_changes_a_result():
    run = Run("yeast", "TCART-MR", 1, params={"epochs": 2, "D": (1, 4)})
    assert run.key == Run("Yeast", "TCART-MR", 1, params={"D": [1, 4], "epochs": 2}).key
    assert run.key == Run(load_dataset("yeast"), "TCART-MR", 1, params=run.params).key
    others = [
        Run("scene", "TCART-MR", 1, params=run.params),
        Run("yeast", "TCART-MR", 2, params=run.params),
        Run("yeast", "TCART-MR", 1, "cv-5-0-0", run.params),
        Run("yeast", "TCART-MR", 1, params=run.params | {"epochs": 3}),
    ]
    assert len({one.key for one in (run, *others)}) == 5
    assert Run("yeast", "BR", 7).key == Run("yeast", "BR", 0).key


def test_a_new_revision_orphans_the_runs_that_inherit(monkeypatch):
    before = Run("yeast", "PCA").key
    monkeypatch.setitem(METHODS, "TCART-M", Method("TCART-M", print, revision="new"))
    assert Run("yeast", "PCA").key != before


def test_a_run_equals_the_default_estimator_though_it_inherits_its_tuning(tmp_path):
    run = Run("yeast", "TCART-MR", 3, params=SHORT)
    assert compute([run], Store(None, tmp_path), jobs=1) == []
    X_train, X_test, Y_train, Y_test = load_dataset("yeast").train_test()
    model = TCARTMR(**SHORT, random_state=run.random_state).fit(X_train, Y_train)
    expected = evaluate(Y_test, model.predict(X_test), model.decision_function(X_test))
    assert measures([run], tmp_path).iloc[0].to_dict() == pytest.approx(expected)


def test_test_labels_decide_nothing(tmp_path):
    data, changed = load_dataset("yeast"), load_dataset("yeast")
    Y = changed.Y.copy()
    Y[data.n_train :] = 1 - Y[data.n_train :]
    changed = type(data)(**vars(changed) | {"Y": Y})  # the same identity, so the same seeds
    choices = []
    for number, one in enumerate((data, changed)):
        store, runs = Store(None, tmp_path / str(number)), grid([one], ["MDDM"], **SHORT)
        compute(runs, store, jobs=1)
        choices.append([store.records[run.key]["details"]["choices"] for run in with_needs(runs)])
    assert choices[0] == choices[1]


def test_cross_validation_tests_each_row_once():
    bench = Bench(Store(None, None))
    splits = [bench.rows(Run("yeast", "BR", split=name)) for name in cross_validation(3)]
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(2417))
    assert not any(set(train) & set(test) for train, test in splits)


def test_failures_are_reported_and_tried_again(tmp_path):
    def broken(**keywords):
        raise RuntimeError("no luck")

    runs, store = grid(["yeast"], [Method("Mine", broken), "No labels"]), Store(None, tmp_path)
    assert [cause for _, cause in compute(runs, store, jobs=1)] == ["RuntimeError: no luck"]
    assert store.done(runs[1])
    with pytest.raises(UserError, match="1 run failed.*Mine on yeast.*no luck"):
        results(runs, store)
    mended = grid(["yeast"], [Method("Mine", METHODS["No labels"].make)])
    assert compute(mended, store, jobs=1) == [] and Store(None, tmp_path).done(mended[0])


def test_the_book_never_computes(tmp_path, monkeypatch):
    monkeypatch.setenv("MLSTUDY_RECORDED_ONLY", "1")
    with pytest.raises(UserError, match="not recorded.*mlstudy reproduce"):
        results(grid(["yeast"], ["BR"]), Store(None, tmp_path))


def test_a_full_disk_loses_nothing(tmp_path, monkeypatch):
    first, second = grid(["yeast"], ["CART-M"], 2, **SHORT)
    compute([first], Store(None, tmp_path), jobs=1)

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        compute([first, second], Store(None, tmp_path), jobs=1)
    assert len(list(tmp_path.iterdir())) == 1 and Store(None, tmp_path).done(first)


def test_recording_keeps_old_runs_and_pandas_opens_them(tmp_path):
    runs = grid(["yeast"], ["CART-M"], 3, **SHORT)
    for number, part in enumerate((runs[:2], runs[1:])):
        store = Store(tmp_path / "recorded", tmp_path / str(number))
        compute(part, store, jobs=1)
        store.record({"one": part, "two": part})
    [path] = (tmp_path / "recorded").iterdir()
    assert pd.read_json(path, lines=True)["seed"].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"junk", "damaged"), (gzip.compress(b'{"format": 99}\n'), "result format")],
)
def test_a_bad_file_is_named(tmp_path, content, message):
    (tmp_path / "x.jsonl.gz").write_bytes(content)
    with pytest.raises(UserError, match=f"x.jsonl.gz.*{message}"):
        Store(tmp_path, None)


def test_verify_notices_an_altered_value_and_an_altered_loss(tmp_path, monkeypatch):
    runs, store = grid(["yeast"], ["TCART-MR"], **SHORT), Store(None, tmp_path)
    compute(runs, store, jobs=1)
    assert list(replay(runs, store)) == []
    record = store.records[runs[0].key]
    with monkeypatch.context() as patch:
        patch.setitem(record, "micro_f1", record["micro_f1"] + 0.005)
        [found] = replay(runs, store)
        assert "micro_f1 is recorded as" in found.text and not is_rounding([found], 100)
        patch.setitem(record, "micro_f1", record["micro_f1"] - 0.005 + 0.00105)  # 917 test rows
        [found] = replay(runs, store)
        assert is_rounding([found], 20) and not is_rounding([found, found], 39)

    def altered(outputs, Y, D):
        return gradients.tcartm_loss(outputs, Y, 2 * D)

    monkeypatch.setattr(TCARTMR, "loss", staticmethod(altered))
    assert "is recorded as" in next(replay(runs, store)).text


# One task a run, and slow enough to be interrupted.
CLIENT = """
import sys, time
from pathlib import Path
from mlstudy.study import METHODS, Method, compute, grid
from mlstudy.study.store import Store

def make(**keywords):
    time.sleep(0.2)
    return METHODS["CART-M"].make(**keywords)

runs = grid(["yeast"], [Method("CART-M", make)], 12, epochs=2)
sys.exit(len(compute(runs, Store(None, Path(sys.argv[1])), 1, sys.argv[2] or None)))
"""
TWELVE = grid(["yeast"], [Method("CART-M", METHODS["CART-M"].make)], 12, **SHORT)


def wait_for(condition):
    deadline = time.monotonic() + 150
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    compute(TWELVE, Store(None, folder), jobs=1)
    return measures(TWELVE, folder)


def test_two_workers_give_the_same_results(tmp_path, local):
    compute(TWELVE[::-1], Store(None, tmp_path), jobs=2)
    pd.testing.assert_frame_equal(measures(TWELVE, tmp_path), local, check_exact=True)


@pytest.mark.skipif(os.name != "posix", reason="kills processes by signal")
def test_a_cluster_survives_losing_the_client_and_a_worker(tmp_path, local):
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **settings) as cluster:
        command = [sys.executable, "-c", CLIENT, str(tmp_path), cluster.scheduler_address]
        with subprocess.Popen(command) as client:
            wait_for(lambda: len(stored(tmp_path)) >= 2)
            client.kill()
        finished = stored(tmp_path)
        assert len(finished) < 12
        with subprocess.Popen(command) as client:
            wait_for(lambda: len(stored(tmp_path)) > len(finished))
            os.kill(cluster.workers[0].pid, signal.SIGKILL)
            assert client.wait(150) == 0
    records = stored(tmp_path)
    assert sorted(record["seed"] for record in records) == list(range(12))
    assert all(record in records for record in finished)
    pd.testing.assert_frame_equal(measures(TWELVE, tmp_path), local, check_exact=True)


def test_an_unreachable_scheduler_is_a_clear_error(tmp_path):
    pytest.importorskip("distributed")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(UserError, match="No Dask scheduler answers"):
            compute(TWELVE, Store(None, tmp_path), scheduler=address)


def test_help_imports_nothing_heavy():
    code = "import sys, mlstudy.cli as c; c.parser(); print({'torch', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["reproduce", "--jobs", "0"], "jobs must be at least 1"),
        (["reproduce", "--experiment", "reducton"], "Did you mean 'reduction'"),
        (["run", "measurs"], "Did you mean 'measures'"),
    ],
)
def test_a_mistake_gets_one_line(arguments, message, capsys):
    assert main(arguments) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
