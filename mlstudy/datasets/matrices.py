"""Formats that hold a feature matrix and a label matrix, with no names: LibSVM and MATLAB."""

import io
import re
from typing import Any

import numpy as np
from scipy import sparse
lazy from scipy.io import loadmat, whosmat
lazy from sklearn.datasets import load_svmlight_file

from mlstudy.datasets.table import Table, require_shape
from mlstudy.errors import UserError

LIBSVM_START = re.compile(
    r"(?:\s|#.*|[\d, ]++\n)*+"  # comments, sizes and rows with no features
    r"(?:[-+]?\d[\d,.]*+[ \t])?(?:[ \t]*+\d++:[-+.\deE]++)++[ \t]*+(?![^#\n])"
)
_MATLAB_LAYOUTS: list[list[tuple[str, ...]]] = [
    [("train_data", "train_target"), ("test_data", "test_target")],
    [("train_data", "train_target")],
    [("test_data", "test_target")],
    [("data", "target")],
    [("X", "Y")],
    [("test_data",)],  # the rest have no labels, and are to predict on
    [("data",)],
    [("X",)],
]


def read_libsvm(text: str) -> Table:
    """Rows such as ``0,3 1:0.5 7:1``. Columns are named after the numbers in the file."""

    def load(rows: str) -> tuple[Any, list[tuple[float, ...]]]:
        return load_svmlight_file(io.BytesIO(rows.encode()), multilabel=True, zero_based=True)

    text = re.sub(r"\A\d+ \d+ \d+ *\n", "\n", text)  # the sizes, in extreme classification files
    try:
        X, tags = load(text)
    except (ValueError, OverflowError) as error:
        lines, good, bad = text.split("\n"), 0, text.count("\n") + 1
        while bad - good > 1:  # scikit-learn does not say where, so bisect
            try:
                load("\n".join(lines[good : (middle := (good + bad) // 2)]))
                good = middle
            except ValueError, OverflowError:
                bad = middle
        raise UserError(f"Line {bad} is not a row like 0,3 1:0.5 7:1 ({error}).") from error
    require_shape(X.shape[0], X.shape[1], dense=False)
    labels, columns = np.unique([*row for row in tags], return_inverse=True)
    ends = np.cumsum([0, *map(len, tags)])
    Y = sparse.csr_array((np.ones(len(columns), bool), columns, ends), (len(tags), len(labels)))
    Y.sum_duplicates()
    first = int(0 not in X.indices)
    table = _join(X[:, first:], Y, first, [f"label{label:.15g}" for label in labels])
    table.open_ended = True
    return table


def read_matlab(content: bytes) -> Table:
    """Features as rows × features, and targets as labels × rows or rows × labels."""
    if content.startswith(b"MATLAB 7.3"):
        raise UserError("It is a MATLAB 7.3 file. Save it again with save(..., '-v7').")
    found = {name: (shape, kind) for name, shape, kind in whosmat(io.BytesIO(content))}
    layout = next((each for each in _MATLAB_LAYOUTS if set(sum(each, ())) <= set(found)), None)
    if layout is None:
        raise UserError(
            "It needs the variables train_data and train_target, data and target, or X and Y. "
            f"It has: {', '.join(found)}."
        )
    wanted = [*pair for pair in layout]
    for name in wanted:
        shape, kind = found[name]
        if len(shape) != 2 or kind in ("cell", "struct", "char"):
            raise UserError(f"The variable {name} is not a matrix of numbers.")
        require_shape(shape[0], shape[1], dense=kind != "sparse")
    stored = loadmat(io.BytesIO(content), variable_names=wanted, spmatrix=False)
    parts = []
    for pair in layout:
        data, target = (*pair, "")[:2]
        X = stored[data]
        Y = stored[target] if target else np.empty((0, X.shape[0]))
        if X.shape[0] not in Y.shape:
            raise UserError(f"{data} has {X.shape[0]} rows, but {target} has shape {Y.shape}.")
        by_row = Y.shape[0] == X.shape[0] and (Y.shape[1] != X.shape[0] or target == "Y")
        parts.append((X, Y if by_row else Y.T))
    if len({(X.shape[1], Y.shape[1]) for X, Y in parts}) > 1:
        raise UserError("Its training and test parts have different numbers of columns.")
    X, Y = (_stack(each, "vstack") for each in zip(*parts, strict=True))
    table = _join(X, Y, 1, [f"label{j + 1}" for j in range(Y.shape[1])])
    table.n_train = parts[0][0].shape[0] if len(parts) > 1 else None
    return table


def _stack(parts: Any, how: str) -> Any:
    """Stack matrices. The result is sparse if the first one is."""
    if sparse.issparse(parts[0]):
        return getattr(sparse, how)([sparse.csr_array(p, dtype=float) for p in parts], "csr")
    return getattr(np, how)([p.toarray() if sparse.issparse(p) else p for p in parts], dtype=float)


def _join(X: Any, Y: Any, first: int, labels: list[str]) -> Table:
    require_shape(*Y.shape)
    features = [f"x{first + j}" for j in range(X.shape[1])]
    return Table(features + labels, _stack([X, Y], "hstack"), labels=labels)
