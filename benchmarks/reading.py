"""Time reading ARFF beside scikit-multilearn's loader and liac-arff, the parser under it.

Each figure is the least CPU time of five reads of a benchmark's training file. It needs liac-arff.
"""

import platform
import time
from functools import partial
from pathlib import Path

import arff
import pandas as pd
from scipy import sparse
from skmultilearn.dataset import load_from_arff

from mlstudy.datasets import BENCHMARKS, LARGE, read_dataset
from mlstudy.datasets.download import fetch


def seconds(read):
    times = []
    for _ in range(5):
        start = time.process_time()
        read()
        times.append(time.process_time() - start)
    return min(times)


def parse_only(path, is_sparse):
    with open(path) as file:
        arff.load(file, encode_nominal=True, return_type=arff.COO if is_sparse else arff.DENSE)


def hardware():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.split(": ")[1] for line in lines if line.startswith("model name")]
    return f"{names[0] if names else platform.machine()}, one core"


def main():
    rows = []
    for name in (*BENCHMARKS, *LARGE):
        path = next(f for f in fetch(name) if f.suffix == ".arff" and "-test" not in f.name)
        data = read_dataset(path)
        is_sparse = sparse.issparse(data.X)
        ours = seconds(partial(read_dataset, path))
        peers = {
            "scikit-multilearn": partial(
                load_from_arff, path, len(data.label_names), load_sparse=is_sparse
            ),
            "liac-arff": partial(parse_only, path, is_sparse),
        }
        for peer, read in peers.items():
            theirs = seconds(read)
            rows.append([name, peer, round(ours, 5), round(theirs, 5), round(theirs / ours, 2)])
    table = pd.DataFrame(rows, columns=["dataset", "peer", "seconds", "peer_seconds", "speedup"])
    output = Path(__file__).parents[1] / "data" / "results" / "reading.csv"
    output.parent.mkdir(exist_ok=True)
    table.assign(hardware=hardware()).to_csv(output, index=False)
    print(table.to_string(index=False))


if __name__ == "__main__":
    main()
