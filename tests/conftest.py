from functools import cache

import pytest

from mlstudy.datasets import load_dataset, on_disk


@pytest.fixture(scope="session")
def benchmark():
    """``benchmark(name)`` loads a data set from disk, or skips the test. It never downloads."""

    @cache
    def load(name):
        if not on_disk(name):
            pytest.skip(f"{name} is not on disk: set MLSTUDY_DATA, or load it once with a network")
        return load_dataset(name)

    return load
