"""Recompute a sample of the recorded runs, and compare.

Another CPU rounds differently, which can flip a close choice between two settings. So a run is
replayed with its recorded choices fixed.
"""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec

from mlstudy.datasets import on_disk
from mlstudy.metrics import MEASURES
from mlstudy.study.runner import Bench
from mlstudy.study.runs import Run
from mlstudy.study.store import Record, Store

TOLERANCE = 1e-3  # on every measure; for coverage, relative to its value


def sample(runs: Iterable[Run], store: Store, per_method: int, seed: int | None) -> list[Run]:
    """Recorded runs of every method, drawn from those whose data is on disk.

    The chance of a run falls with its cost, which keeps a check short. Training by one-row steps
    amplifies rounding error far past the tolerance, so those runs are not drawn.
    """
    generator, candidates = random.Random(seed), defaultdict(list)
    runs = [run for run in runs if store.done(run) and run.params.get("batch_size") != 1]
    available = {name for name in {run.name for run in runs} if on_disk(name)}
    for run in runs:
        if run.name in available and all(map(find_spec, run.method.requires)):
            wait = generator.expovariate(1) * (0.5 + store.records[run.key]["fit_seconds"]) ** 2
            candidates[run.method.name].append((wait, run.key, run))
    return [run for drawn in candidates.values() for *_, run in sorted(drawn)[:per_method]]


def replay(runs: Sequence[Run], store: Store) -> Iterator[tuple[Run, str | None]]:
    """Each run, with how it disagrees with its record, or None if it does not."""
    from mlstudy.study.worker import attempt

    bench = Bench(store)
    for run in runs:
        [outcome] = attempt(*bench.task([run], replay=True))
        yield run, outcome.get("error") or _disagreement(store.records[run.key], outcome)


def _disagreement(record: Record, outcome: Record) -> str | None:
    for name in MEASURES:
        old, new = record[name] or 0, outcome[name] or 0
        if abs(old - new) > TOLERANCE * max(old, 1):
            return f"{name} is recorded as {old:.4f}, and is now {new:.4f}"
    return None
