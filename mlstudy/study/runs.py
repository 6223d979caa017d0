"""A run: one method on one split of one data set with one seed, and the key that names it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from hashlib import sha256
from typing import Any

from mlstudy.datasets import Dataset, identity
from mlstudy.study.methods import Method, lookup

STANDARD = "standard"
# Parameters that change what a method is given, where all others go to the method itself.
# features: the method whose kept features to use. labels: "single" for one label a row.
DATA_PARAMETERS = ("features", "labels")


def cross_validation(folds: int, repeat: int = 0, inner: bool = False) -> list[str]:
    """The names of the splits of one stratified cross-validation.

    ``repeat`` seeds it. With ``inner``, it uses only the standard split's training rows.

    Examples
    --------
    >>> cross_validation(2)
    ['cv-2-0-0', 'cv-2-0-1']
    """
    return [f"{'inner' if inner else 'cv'}-{folds}-{repeat}-{fold}" for fold in range(folds)]


def digest(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


class Run:
    """One cell of the study.

    Parameters
    ----------
    dataset : str or Dataset
    method : str or Method
    seed : int
        The run's number. Methods with the same number on the same split share a random state.
    split : str
        ``"standard"``, or a name from :func:`cross_validation`.
    params : mapping
        What the study sets, as JSON values.
    """

    def __init__(
        self,
        dataset: str | Dataset,
        method: str | Method,
        seed: int = 0,
        split: str = STANDARD,
        params: Mapping[str, Any] | None = None,
    ) -> None:
        self.dataset, self.method, self.split = dataset, lookup(method), split
        self.name = dataset.lower() if isinstance(dataset, str) else dataset.name
        self.data = identity(dataset) if isinstance(dataset, str) else dataset.identity
        self.params = json.loads(json.dumps(dict(params or {}), sort_keys=True))
        random = self.method.random or any(name in self.params for name in DATA_PARAMETERS)
        self.seed = int(seed) if random else 0

    @cached_property
    def random_state(self) -> int:
        return int(digest([self.data, self.split, self.seed]), 16) % 2**31

    @cached_property
    def needs(self) -> dict[str, Run]:
        """The runs whose ``choices`` and whose ``kept`` features this one starts from."""
        needs, place = {}, (self.seed, self.split)
        if self.method.inherits:
            needs["choices"] = Run(self.dataset, self.method.inherits, *place, self.params)
        if "features" in self.params:
            needs["kept"] = Run(self.dataset, self.params["features"], *place)
        return needs

    @cached_property
    def fields(self) -> dict[str, Any]:
        """All that identifies the run."""
        return {
            "data": self.data,
            "split": self.split,
            "seed": self.seed,
            "method": self.method.name,
            "revision": self.method.revision,
            "params": self.params,
            "needs": [run.key for run in self.needs.values()],
        }

    @cached_property
    def key(self) -> str:
        return digest(self.fields)

    def __repr__(self) -> str:
        split = "" if self.split == STANDARD else f", split {self.split}"
        params = "".join(f", {name}={value}" for name, value in self.params.items())
        return f"{self.method.name} on {self.name} (seed {self.seed}{split}{params})"


def grid(
    datasets: Iterable[str | Dataset],
    methods: Iterable[str | Method],
    seeds: int = 1,
    splits: Sequence[str] = (STANDARD,),
    **params: Any,
) -> list[Run]:
    """Every method on every data set and split, for seeds 0 to ``seeds`` − 1.

    Examples
    --------
    >>> grid(["yeast"], ["CART-M", "ML-kNN"], seeds=2)
    [CART-M on yeast (seed 0), CART-M on yeast (seed 1), ML-kNN on yeast (seed 0)]
    """
    methods = list(methods)
    runs = (
        Run(dataset, method, seed, split, params)
        for dataset in datasets
        for method in methods
        for split in splits
        for seed in range(seeds)
    )
    return list({run.key: run for run in runs}.values())
