"""Which columns are features, of what type, and their values. Nothing here learns from the rows."""

import re
from typing import Any

import numpy as np
from scipy import sparse
lazy import pandas as pd

from mlstudy.datasets.table import (
    MISSING,
    NUMBER,
    THOUSANDS,
    TRUTH,
    Table,
    as_number,
    fold,
    is_id_name,
    is_no_yes,
)
from mlstudy.errors import UserError

_AMOUNT = re.compile(r"[-+−$€£ ]*\d+([.,'\s]\d{3})*([.,]\d+)?\s?[%$€£]?")
_DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])(\d\d?|[A-Za-z]{3})\3(\d\d){1,2})([ T].*)?"
)


def plan_features(table: Table, taken: set[int]) -> dict[str, Any]:
    """The layout of the columns that are not ``taken``: see ``Dataset.layout``."""
    features: dict[str, list[str] | None] = {}
    ids, empty, counters = [], set(), set()
    if not sparse.issparse(table.values):
        empty = set(np.flatnonzero(np.isnan(table.values).all(axis=0)))
        counters = _row_counters(table)
    for j, name in enumerate(table.names):
        if j in taken:
            continue
        categories = _categories(table, j) if j in table.words else None
        if j in empty:
            table.notes.append(f"Column {name!r} is empty and was left out.")
        elif categories and all(map(_DATE.fullmatch, categories)):
            table.notes.append(
                f"Column {name!r} holds dates and was left out. To use them, add columns such as "
                "the year or the weekday."
            )
            ids += [name] * _is_id(table, j, categories)
        elif j in counters or _is_id(table, j, categories):
            table.notes.append(f"Column {name!r} looks like an ID or free text and was left out.")
            ids.append(name)
        else:
            features[name] = categories
    if not features:
        raise UserError(" ".join(["No feature column is left.", *table.notes]))
    ids.sort(key=lambda name: not is_id_name(name))
    first_id = next(iter(ids), None)
    return {"features": features, "sparse": sparse.issparse(table.values), "id": first_id}


def _row_counters(table: Table) -> set[int]:
    if len(table.values) < 20:  # in a short table, that may be chance
        return set()
    start = table.values[:20]
    maybe = np.flatnonzero((start == start[0] + np.arange(20)[:, None]).all(axis=0)).tolist()
    return {j for j in maybe if j not in table.words and (np.diff(table.values[:, j]) == 1).all()}


def _is_id(table: Table, j: int, categories: list[str] | None) -> bool:
    """Text that differs in nearly every row, or a column named like an ID with many values."""
    named = is_id_name(table.names[j])
    if categories is None and not named:
        return False
    words, places = table.text(j)
    measured = categories is None and any("." in word or "," in word for word in words)
    many = min(0.9 * len(places), 20 if named else np.inf)
    return not measured and len(np.unique(places[places >= 0])) > max(2, many)


def _categories(table: Table, j: int) -> list[str] | None:
    """The categories of a text column, or None if it is meant to hold numbers or yes and no."""
    words, places = table.text(j)
    if table.typed:
        return [word for word in words if word]
    counts = np.bincount(places, minlength=len(words))
    present = [i for i in np.argsort(-counts, kind="stable") if fold(words[i]) not in MISSING]
    numeric = [i for i in present if NUMBER.fullmatch(words[i]) or _AMOUNT.fullmatch(words[i])]
    most_rows = 2 * counts[numeric].sum() >= counts[present].sum()
    if is_no_yes(words) or most_rows or 2 * len(numeric) > len(present):
        return None
    commonest: dict[str, str] = {}  # among spellings of one word; a and A may be two codes
    for word in (words[i] for i in present):
        commonest.setdefault(fold(word) if len(word) > 1 else word, word)
    return sorted(commonest.values())


def _numbers(table: Table, j: int) -> np.ndarray:
    words = table.words[j]
    if is_no_yes(words):
        return table.translate(j, (TRUTH.get(fold(word), np.nan) for word in words))
    mark = "," if table.decimal == "." else "."
    marked = [mark in word for word in words]
    if all(THOUSANDS.fullmatch(word) for word in words if mark in word):
        why = f"The {mark!r} may mark decimals or thousands. Save plain numbers, like 1234.5."
        table.refuse(j, table.translate(j, marked) == 1, why)
    return table.translate(j, map(as_number, words))


def _places(table: Table, j: int, categories: list[str]) -> tuple[list[str], np.ndarray]:
    """The categories, with unseen ones added, and each row's place among them, or -1."""

    def meaning(word: str) -> str | float:  # so that 01 in one file is 1 in another
        return as_number(word) if NUMBER.fullmatch(word) else TRUTH.get(fold(word), fold(word))

    words, places = table.text(j)
    known = {word: i for i, word in enumerate(categories)}
    alike = {meaning(word): i for word, i in known.items()} | dict.fromkeys(MISSING, -1)
    for word in words:
        if word not in known and meaning(word) not in alike:
            known[word] = alike[meaning(word)] = len(known)
    moved = [known[word] if word in known else alike[meaning(word)] for word in words]
    read_as = [*known, "missing"]
    pairs = zip(words, moved, strict=True)
    if changed := [f"{w!r} as {read_as[i]!r}" for w, i in pairs if w and w not in known]:
        more = f" and {len(changed) - 3} more" * (len(changed) > 3)
        table.notes.append(f"Column {table.names[j]!r}: read {', '.join(changed[:3])}{more}.")
    return list(known), np.array([*moved, -1])[places]


def build_features(table: Table, layout: dict[str, Any]) -> tuple[Any, list[str]]:
    """X and its column names, as the layout asks, whatever the order of the table's columns."""
    features, n_rows = layout["features"], table.values.shape[0]
    if table.open_ended and (absent := [name for name in features if table.get(name) is None]):
        values = sparse.hstack([table.values, sparse.csr_array((n_rows, len(absent)))], "csr")
        table = Table(table.names + absent, values, notes=table.notes)
    names, columns = list(features), [table.find(name) for name in features]
    converted, categories = {}, {}
    for i, (j, kind) in enumerate(zip(columns, features.values(), strict=True)):
        if kind is not None:
            categories[i], converted[i] = _places(table, j, kind)
        elif j in table.words:
            converted[i] = _numbers(table, j)
    if layout["sparse"]:
        X = sparse.csr_array(table.values[:, columns])
        X = _splice(X, {i: column[:, None] for i, column in converted.items()})
    else:
        X = table.dense(columns)
        for i, column in converted.items():
            X[:, i] = column
    if np.isinf(X.data if layout["sparse"] else X).any():
        infinite = sparse.csc_array(abs(X) == np.inf)
        i = int(infinite.sum(axis=0).argmax())
        why = "Write a plain number like -1234.5, or nothing. Write categories all as words."
        table.refuse(columns[i], infinite[:, [i]].toarray().ravel(), why)
    if layout["sparse"]:  # it cannot hold categories, and those it has are declared, not learnt
        return one_hot(X, features)
    if categories:
        frame = pd.DataFrame(X, columns=names, copy=False)
        for i, words in categories.items():
            frame.isetitem(i, pd.Categorical.from_codes(X[:, i].astype(int), words))
        return frame, names
    return X, names


def one_hot(X: Any, features: dict[str, Any]) -> tuple[Any, list[str]]:
    """A sparse X and its names, with a 0/1 column for each category in place of their numbers."""
    names: list[str] = []
    blocks = {}
    for i, (name, words) in enumerate(features.items()):
        names += [name] if words is None else [f"{name}={word}" for word in words]
        if words is not None:
            places = X[:, [i]].toarray().ravel().astype(int)
            rows = np.flatnonzero((places >= 0) & (places < len(words)))
            ones = np.ones(len(rows)), (rows, places[rows])
            blocks[i] = sparse.csr_array(ones, (X.shape[0], len(words)))
    X = _splice(X, blocks)
    X.sort_indices()
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    return X, names


def _splice(X: Any, blocks: dict[int, Any]) -> Any:
    """A sparse X with some of its columns replaced by blocks of columns."""
    if not blocks:
        return X
    X, parts, start = X.tocsc(), [], 0
    for i, block in blocks.items():
        parts += [X[:, start:i], sparse.csc_array(block, dtype=float)]
        start = i + 1
    return sparse.hstack([*parts, X[:, start:]], "csr")
