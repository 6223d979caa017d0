"""A file's columns, whatever its format, before they are told apart as features and labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from mlstudy.errors import UserError, require_memory, unknown

MAX_BYTES = 500_000_000
MAX_ROWS = 10_000_000
MAX_COLUMNS = 2_000_000
MISSING = {"", "?", "na", "n/a", "#n/a", "nan", "null", "<na>"}
NO_YES = [("0", "1"), ("no", "yes"), ("false", "true"), ("n", "y"), ("f", "t")]
TRUTH = {word: float(value) for pair in NO_YES for value, word in enumerate(pair)}
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_ID_NAME = re.compile(r"(?i:(.*[\W_])?id|id[\W_].*|index|unnamed: \d+|__index_.*)|.*[a-z]I[dD]")


def fold(text: str) -> str:
    """Text without the differences that typing makes: case, spacing, a full stop and the like."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    return " ".join(text.split()).rstrip(".\0")


def as_number(word: str) -> float:
    """NaN for a missing value, and infinity for anything else that is not a number."""
    if NUMBER.fullmatch(word):
        return float(word.replace(",", "."))
    return np.nan if fold(word) in MISSING else np.inf


def is_id_name(name: str) -> bool:
    return ("d" in name or "D" in name) and bool(_ID_NAME.fullmatch(name))


def is_no_yes(words: Iterable[str]) -> bool:
    found = set(map(fold, words)) - MISSING
    return any(found <= set(pair) for pair in NO_YES)


def require_bytes(n_bytes: int) -> None:
    if n_bytes > MAX_BYTES:
        raise UserError(f"It holds more than the limit of {MAX_BYTES // 10**6} MB, unpacked.")


def require_shape(rows: int, columns: int, dense: bool = True) -> None:
    for what, count, limit in ("rows", rows, MAX_ROWS), ("columns", columns, MAX_COLUMNS):
        if count > limit:
            raise UserError(f"It has {count:,} {what}, and the limit is {limit:,}.")
    if dense:  # 8 bytes a cell, and one copy
        what = f"A dense table of {rows:,} rows and {columns:,} columns"
        require_memory(16 * rows * columns, what, "fewer rows or columns")


@dataclass
class Table:
    """Named columns in one matrix of floats, in which a text stands as its place in ``words``."""

    names: list[str]
    values: Any  # rows × columns, dense or CSR; NaN where a value is missing
    words: dict[int, list[str]] = field(default_factory=dict)  # by column, for text columns
    lines: list[int] | None = None  # each row's line in the file
    labels: list[str] | int | None = None  # which columns the file itself calls labels
    n_train: int | None = None
    typed: bool = True  # the format declares categories, so none can be a mistyped number
    open_ended: bool = False  # a column that the file never mentions is 0
    decimal: str = "."
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not self.values.shape[0]:
            raise UserError("It has no data rows.")
        self._exact = {name: j for j, name in enumerate(self.names)}
        if len(self._exact) < len(self.names):
            twice = Counter(self.names).most_common(1)[0][0]
            raise UserError(f"Two columns are named {twice!r}. Rename one.")

    @cached_property
    def _loose(self) -> dict[str, int]:
        folded = [fold(name) for name in self.names]
        counts = Counter(folded)
        return {name: j for j, name in enumerate(folded) if counts[name] == 1}

    def get(self, name: str) -> int | None:
        """The number of the column with this name, if there is one."""
        return self._exact[name] if name in self._exact else self._loose.get(fold(name))

    def find(self, name: str) -> int:
        if (j := self.get(name)) is not None:
            return j
        error = str(unknown("column", name, self.names))
        raise UserError(error if len(error) < 300 else f"{error[:300]}...")

    def dense(self, columns: list[int]) -> np.ndarray:
        require_shape(self.values.shape[0], len(columns))
        if sparse.issparse(self.values):
            return self.values[:, columns].toarray()
        return self.values.take(columns, axis=1)

    def text(self, j: int) -> tuple[list[str], np.ndarray]:
        """A column as words and each row's place among them, which is -1 if it is missing."""
        column = self.dense([j]).ravel()
        if j in self.words:
            return self.words[j], np.nan_to_num(column, nan=-1).astype(int)
        numbers = np.unique(column[~np.isnan(column)])
        words = [str(number).removesuffix(".0") for number in numbers]
        return words, np.where(np.isnan(column), -1, np.searchsorted(numbers, column))

    def translate(self, j: int, values: Iterable[float]) -> np.ndarray:
        """A column with one of ``values`` in place of each of its words."""
        return np.array([*values, np.nan])[self.text(j)[1]]

    def refuse(self, j: int, bad: np.ndarray, why: str) -> None:
        """Stop at the first row of column j that is ``bad``, if any is."""
        if bad.any():
            row, (words, places) = int(bad.argmax()), self.text(j)
            where = f"Line {self.lines[row]}" if self.lines else f"Row {row + 1}"
            word = [*words, ""][places[row]][:60]
            found = repr(word) if word else "no value"
            raise UserError(f"{where} has {found} in column {self.names[j]!r}. {why}")
