"""Time reading ARFF beside scikit-multilearn's loader and liac-arff, the parser under it.

Each figure is the least CPU time of repeated reads of a benchmark's training file.
It needs the extra ``peers``.
"""

from functools import partial

import arff
import pandas as pd
from common import cpu_seconds, save
from scipy import sparse
from skmultilearn.dataset import load_from_arff

from mlstudy.datasets import BENCHMARKS, LARGE, read_dataset
from mlstudy.datasets.download import fetch


def parse_only(path, is_sparse):
    with open(path) as file:
        arff.load(file, encode_nominal=True, return_type=arff.COO if is_sparse else arff.DENSE)


def main():
    rows = []
    for name in (*BENCHMARKS, *LARGE):
        path = next(f for f in fetch(name) if f.suffix == ".arff" and "-test" not in f.name)
        data = read_dataset(path)
        is_sparse = sparse.issparse(data.X)
        ours = cpu_seconds(partial(read_dataset, path))[0]
        peers = {
            "scikit-multilearn": partial(
                load_from_arff, path, len(data.label_names), load_sparse=is_sparse
            ),
            "liac-arff": partial(parse_only, path, is_sparse),
        }
        for peer, read in peers.items():
            theirs = cpu_seconds(read)[0]
            rows.append([name, peer, round(ours, 5), round(theirs, 5), round(theirs / ours, 2)])
    table = pd.DataFrame(rows, columns=["dataset", "peer", "seconds", "peer_seconds", "speedup"])
    save(table, "reading")
    print(table.to_string(index=False))


if __name__ == "__main__":
    main()
