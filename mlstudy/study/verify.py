"""Recompute a sample of the recorded runs, and compare.

Another CPU rounds differently, which can flip a close choice between two settings. So a run is
replayed with its recorded choices fixed.
"""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mlstudy.datasets import on_disk
from mlstudy.metrics import MEASURES
from mlstudy.study.runner import Bench
from mlstudy.study.runs import Run
from mlstudy.study.store import Store
lazy from mlstudy.study.worker import attempt

TOLERANCE = 1e-3  # on every measure; for coverage, relative to its value


class Difference(NamedTuple):
    text: str
    one_row: bool  # whether it is within the share of one test row


def sample(runs: Iterable[Run], store: Store, per_method: int, seed: int | None) -> list[Run]:
    """Recorded runs of every method, drawn from those whose data is on disk.

    The chance of a run falls with its cost, which keeps a check short. Training by one-row steps
    amplifies rounding error far past the tolerance, so those runs are not drawn.
    """
    generator, candidates = random.Random(seed), defaultdict(list)
    runs = [run for run in runs if store.done(run) and run.params.get("batch_size") != 1]
    available = {name for name in {run.name for run in runs} if on_disk(name)}
    methods = {run.method.name: run.method for run in runs}
    installed = {name for name, method in methods.items() if not method.install_command()}
    for run in runs:
        if run.name in available and run.method.name in installed:
            wait = generator.expovariate(1) * (0.5 + store.records[run.key]["fit_seconds"]) ** 2
            candidates[run.method.name].append((wait, run.key, run))
    return [run for drawn in candidates.values() for *_, run in sorted(drawn)[:per_method]]


def replay(runs: Iterable[Run], store: Store) -> Iterator[Difference]:
    """How the runs that do not agree with their records differ."""
    bench = Bench(store)
    for run in runs:
        [outcome], record = attempt(*bench.task([run], replay=True)), store.records[run.key]
        if "error" in outcome:
            yield Difference(f"{run}: {outcome['error']}", one_row=False)
            continue
        pairs = {name: (record[name] or 0, outcome[name] or 0) for name in MEASURES}
        gap, name = max((abs(old - new) / max(old, 1), name) for name, (old, new) in pairs.items())
        if gap > TOLERANCE:
            text = "{}: {} is recorded as {:.4f}, and is now {:.4f}".format(run, name, *pairs[name])
            yield Difference(text, one_row=gap * len(bench.rows(run)[1]) < 1.001)


def is_rounding(differences: Sequence[Difference], n_runs: int) -> bool:
    """Rounding now and then tips one test row's prediction. We allow that in one run in twenty."""
    return 20 * len(differences) <= n_runs and all(one.one_row for one in differences)
