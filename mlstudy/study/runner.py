"""Compute the runs that the store lacks, on cores or on a cluster, and read results back."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count, delayed, parallel_config
from tqdm import tqdm
lazy from distributed import Client
lazy from iterstrat.ml_stratifiers import MultilabelStratifiedKFold

from mlstudy.datasets import Dataset, load_dataset
from mlstudy.errors import UserError
from mlstudy.metrics import MEASURES
from mlstudy.study.runs import DATA_PARAMETERS, STANDARD, Run, digest
from mlstudy.study.store import FORMAT, Record, Store
lazy from mlstudy.study.worker import Case, attempt


def results(
    runs: Iterable[Run], store: Store | None = None, recorded_only: bool = False
) -> pd.DataFrame:
    """The runs' records, one row each. Unless ``recorded_only``, missing ones are computed.

    The columns are ``dataset``, ``method``, ``run``, ``split``, the 16 measures, ``cpu_seconds``
    (fitting, with any inherited tuning, and predicting), ``params`` and ``details``.
    A failed run is an error, so that none is averaged in or dropped unseen.
    """
    runs, store = list({run.key: run for run in runs}.values()), store or Store.of_study()
    if not runs:
        raise UserError("No runs were asked for: give at least one data set, method and seed.")
    lacking = [run for run in runs if not store.done(run)]
    if lacking and (recorded_only or os.environ.get("MLSTUDY_RECORDED_ONLY")):
        raise UserError(
            f"{len(lacking)} runs are not recorded, such as {lacking[0]}. Compute the study's "
            "own with `mlstudy reproduce`, or a changed page's with `mlstudy run NOTEBOOK`."
        )
    raise_failures(compute(lacking, store))
    rows = [
        {"dataset": run.name, "method": run.method.name, "run": run.seed, "split": run.split}
        | {name: store.records[run.key][name] for name in (*MEASURES, "params", "details")}
        | {"cpu_seconds": _fit_seconds(run, store) + store.records[run.key]["predict_seconds"]}
        for run in runs
    ]
    return pd.DataFrame(rows).astype(dict.fromkeys(MEASURES, float))


def _fit_seconds(run: Run, store: Store) -> float:
    inherited = _fit_seconds(run.needs["choices"], store) if "choices" in run.needs else 0
    return store.records[run.key]["fit_seconds"] + inherited


def raise_failures(failures: Sequence[tuple[Run, str]]) -> None:
    if failures:
        (run, cause), count = failures[0], len(failures)
        raise UserError(f"{count} run{'s' * (count > 1)} failed. The first is {run}: {cause}")


def compute(
    runs: Iterable[Run], store: Store, jobs: int | None = None, scheduler: str | None = None
) -> list[tuple[Run, str]]:
    """Compute the runs that are not yet done, and return those that fail, with the causes.

    Parameters
    ----------
    runs : iterable of Run
    store : Store
        Each task's records are added as it finishes.
    jobs : int, optional
        Worker processes, of one thread each. By default one a core.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers are used instead.
    """
    if jobs is not None and jobs < 1:
        raise UserError(f"jobs must be at least 1, not {jobs}.")
    lacking = [run for run in with_needs(runs) if not store.done(run)]
    if not lacking:
        return []
    bench = Bench(store)
    sizes = {run.data: bench.data(run).X.size for run in lacking}  # missing data fails here
    print(f"Computing {len(lacking)} run{'s' * (len(lacking) > 1)}.", file=sys.stderr)

    with _workers(jobs, scheduler), tqdm(total=len(lacking), unit="run", smoothing=0) as bar:
        for depth in sorted({_depth(run) for run in lacking}):
            ready = []
            for run in (run for run in lacking if _depth(run) == depth):
                if failed := [need for need in run.needs.values() if not store.done(need)]:
                    store.add([_record(run, {"status": "failed", "error": f"{failed[0]} failed"})])
                    bar.update()
                else:
                    ready.append(run)
            # The longest tasks go first, so that no worker is left alone with one at the end.
            tasks = sorted(_tasks(ready), key=lambda task: -sizes[task[0].data] * len(task))
            calls = (delayed(_numbered)(i, *bench.task(task)) for i, task in enumerate(tasks))
            for i, outcomes in Parallel(return_as="generator_unordered", batch_size=1)(calls):
                store.add([_record(*pair) for pair in zip(tasks[i], outcomes, strict=True)])
                bar.update(len(outcomes))
    return [(run, store.records[run.key]["error"]) for run in lacking if not store.done(run)]


def with_needs(runs: Iterable[Run]) -> list[Run]:
    """The runs and all that they start from, each once."""
    found: dict[str, Run] = {}
    for run in runs:
        found |= {one.key: one for one in (*with_needs(run.needs.values()), run)}
    return list(found.values())


def _depth(run: Run) -> int:
    return 1 + max(map(_depth, run.needs.values()), default=0)


def _tasks(runs: Iterable[Run]) -> list[list[Run]]:
    """Runs that are fitted together. A task is stored whole, so a resumed one is made up alike."""
    groups = defaultdict(list)
    for run in sorted(runs, key=lambda run: (run.seed, run.split)):
        groups[digest(run.fields | {"seed": None, "split": None, "needs": None})].append(run)
    return [
        group[start : start + group[0].method.stack]
        for group in groups.values()
        for start in range(0, len(group), group[0].method.stack)
    ]


def _numbered(number: int, *task: Any) -> tuple[int, list[dict[str, Any]]]:
    return number, attempt(*task)


def _record(run: Run, outcome: dict[str, Any]) -> Record:
    return {"format": FORMAT, "key": run.key, "dataset": run.name} | run.fields | outcome


class Bench:
    """Turns runs into what a worker needs. Data and splits are loaded once."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._data: dict[str, Dataset] = {}
        self._folds: dict[tuple[str, ...], list[Any]] = {}

    def data(self, run: Run) -> Dataset:
        if run.data not in self._data:
            data = run.dataset
            self._data[run.data] = load_dataset(data) if isinstance(data, str) else data
        return self._data[run.data]

    def task(self, runs: Sequence[Run], replay: bool = False) -> tuple[Any, ...]:
        """The arguments of ``worker.attempt``. ``replay`` fixes the runs' recorded choices."""
        cases = []
        for run in runs:
            needed = {use: self._details(need)[use] for use, need in run.needs.items()}
            keywords = {k: value for k, value in run.params.items() if k not in DATA_PARAMETERS}
            keywords |= needed.get("choices", {})
            keywords |= self._details(run).get("choices", {}) if replay else {}
            single = run.params.get("labels") == "single"
            cases.append(
                Case(self.rows(run), run.random_state, keywords, needed.get("kept"), single)
            )
        return self.data(runs[0]), runs[0].method, cases

    def rows(self, run: Run) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of a run's training and test rows."""
        data = self.data(run)
        if run.split == STANDARD:
            train, test = np.split(np.arange(len(data.Y)), [len(data.train_test()[2])])
            return train, test
        kind, folds, repeat, fold = run.split.split("-")
        if (key := (run.data, kind, folds, repeat)) not in self._folds:
            Y = data.train_test()[2] if kind == "inner" else data.Y
            splitter = MultilabelStratifiedKFold(int(folds), shuffle=True, random_state=int(repeat))
            self._folds[key] = list(splitter.split(Y, Y))
        return self._folds[key][int(fold)]

    def _details(self, run: Run) -> dict[str, Any]:
        return self.store.records[run.key]["details"]


@contextmanager
def _workers(jobs: int | None, scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        with parallel_config("loky", n_jobs=jobs or cpu_count(), inner_max_num_threads=1):
            yield
        return
    if not find_spec("distributed"):
        raise UserError("A scheduler needs Dask: pip install '.[cluster]'")
    try:
        client = Client(scheduler, timeout=5)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {scheduler}: {error}") from error
    with client, parallel_config("dask", n_jobs=-1):
        yield
