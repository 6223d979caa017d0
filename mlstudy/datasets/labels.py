"""Which columns are labels, and the 0/1 matrix that they stand for."""

import re
from ast import literal_eval
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from numbers import Integral
from typing import Any

import numpy as np

from mlstudy.datasets.table import MISSING, TRUTH, Table, as_number, fold, is_no_yes, require_shape
from mlstudy.errors import UserError, unknown

_NEVER_ZERO = "A missing label is not taken for 0: fill it in, or remove the row."
_BRACKETS = ("[]", "()", "{}")
_BETWEEN_QUOTES = re.compile(r"""(?<=['"])\s+(?=['"])""")


def find_labels(table: Table, labels: Any, single: int | None) -> list[int]:
    """The numbers of the columns that a count, a pattern or some names select."""
    if len(table.names) == 1:
        raise UserError("It has one column. Separate the values with commas, semicolons or tabs.")
    if labels is None:
        raise UserError(f"Say which columns are the labels (labels= or --labels). {_likely(table)}")
    if isinstance(labels, str) and table.get(labels) is None:
        labels = int(labels) if re.fullmatch(r"\s*[-+]?\d+\s*", labels) else labels.split(",")
    others = [j for j in range(len(table.names)) if j != single]
    if isinstance(labels, Integral):
        if not 0 < abs(count := int(labels)) < len(others):
            raise UserError(f"It has {len(others)} columns, so the label count cannot be {count}.")
        return others[:count] if count > 0 else others[count:]
    columns = []
    for name in map(str, [labels] if isinstance(labels, str) else labels):
        matches = []
        if table.get(name) is None:
            matches = [j for j in others if fnmatchcase(fold(table.names[j]), fold(name))]
        columns += matches or [table.find(name)]
    if not columns:
        raise UserError("It has no labels.")
    return list(dict.fromkeys(columns))


def _likely(table: Table) -> str:
    top = table.values[:200]
    binary = np.asarray(((top != 0).astype(int) - (abs(top) == 1).astype(int)).sum(axis=0)) == 0
    for j, words in table.words.items():
        binary[j] = is_no_yes(words)
    found = {
        "0/1 columns": [table.names[j] for j in np.flatnonzero(binary)],
        "Text columns": [table.names[j] for j in table.words if not binary[j]],
    }
    return " ".join(
        f"{kind}: {', '.join(names if len(names) <= 20 else [*names[:8], '...', *names[-8:]])}."
        for kind, names in found.items()
        if names
    )


def from_indicators(table: Table, columns: list[int]) -> np.ndarray:
    """Y from one column a label, written as 0 and 1, as -1 and 1, or in words."""
    Y = table.dense(columns)
    for i, j in enumerate(columns):
        if j in table.words:
            Y[:, i] = table.translate(j, (TRUTH.get(fold(w), as_number(w)) for w in table.words[j]))
    if np.isnan(Y).all():
        raise UserError("Every label is missing. It can be predicted on, but not learnt from.")
    no = 0 if (Y == 0).any() else -1  # beside 0 and 1, a -1 often means unknown
    if (bad := (no != Y) & (Y != 1)).any():
        i = int(bad.any(axis=0).argmax())
        table.refuse(columns[i], np.isnan(Y[:, i]), _NEVER_ZERO)
        table.refuse(columns[i], bad[:, i], "Labels must be 0 and 1, yes and no, or -1 and 1.")
    return (Y == 1).astype(int)


def find_separator(table: Table, j: int) -> str:
    """What separates the tags in a column: "[" for lists, and "" if each row has one class."""
    cells, name = table.text(j)[0], table.names[j]
    if j not in table.words and any("." in cell for cell in cells):
        raise UserError(f"Column {name!r} holds measurements, not classes or tags.")
    ends = [cell[:1] + cell[-1:] for cell in cells if cell and cell != "set()"]
    if "[]" in ends or (ends and set(ends) <= set(_BRACKETS)):  # a lone (none) is a name
        return "["
    for separator in "|;,":
        if any(separator in cell for cell in cells):
            return separator
    phrases, alone = [cell.split() for cell in cells if " " in cell], set(cells)
    words = {*phrase for phrase in phrases}
    if len(phrases) > 1.5 * len(words) or any(alone.issuperset(phrase) for phrase in phrases):
        raise UserError(
            f"Spaces in column {name!r} may separate tags or be part of class names. "
            "Write tags as a|b, or class names as a_b."
        )
    return ""


def _split(cell: str, separator: str) -> list[str]:
    tags = cell.split(separator) if separator else [cell]
    if cell[:1] + cell[-1:] in (_BRACKETS if separator == "[" else ["[]"]):
        inside = cell[1:-1]  # NumPy writes no commas between numbers or quoted words
        tags = inside.split() if re.fullmatch(r"[\d.\s]+", inside) else inside.split(",")
        with suppress(ValueError, SyntaxError, TypeError):  # a list with no quotes stays as split
            tags = [str(tag) for tag in literal_eval(f"[{_BETWEEN_QUOTES.sub(',', inside)}]")]
    elif separator == "[":
        tags = [] if cell == "set()" else [cell]
    return [" ".join(tag.split()) for tag in tags if tag.strip()]


def from_tags(
    table: Table, j: int, separator: str, known: Sequence[str] = ()
) -> tuple[np.ndarray, list[str]]:
    """Y and its names from one column of tag lists or classes. The ``known`` names come first."""
    cells, places = table.text(j)
    missing = MISSING - {""} | {"-"} if separator else MISSING
    absent = table.translate(j, (fold(cell) in missing for cell in cells)) != 0
    table.refuse(j, absent, _NEVER_ZERO)
    lists = [_split(cell, separator) for cell in cells]
    tags = sorted({*each for each in lists}, key=lambda tag: (_order(tag), tag))
    _refuse_misread(table, j, lists, {*known, *tags}, separator)
    names: dict[str, str] = {}
    for tag in [*known, *tags]:
        if (first := names.setdefault(fold(tag), tag)) != tag:
            table.notes.append(f"The label {tag!r} was read as {first!r}.")
    require_shape(len(places), len(names))
    column_of = {key: i for i, key in enumerate(names)}
    Y = np.zeros((len(cells), len(names)), dtype=int)
    for row, each in enumerate(lists):
        Y[row, [column_of[fold(tag)] for tag in each]] = 1
    kind = "lists of tags; an empty cell means none" if separator else "one class a row"
    table.notes.append(f"Column {table.names[j]!r} was read as {kind}.")
    return Y[places], list(names.values())


def _refuse_misread(
    table: Table, j: int, lists: list[list[str]], tags: set[str], separator: str
) -> None:
    """Stop at cells that only look like lists of tags."""
    if tags <= {"0", "1", "0.0", "1.0"}:
        vectors = table.translate(j, (len(set(each)) < len(each) for each in lists)) == 1
        table.refuse(j, vectors, "Give each 0/1 label a column of its own, or list tags by name.")
    parts = {tag: re.split(" ?[|;,] ?" if separator else " ?[/+] ?", tag) for tag in tags}
    joined = {tag for tag in tags if len(parts[tag]) > 1 and tags.issuperset(parts[tag])}
    doubtful = table.translate(j, (not joined.isdisjoint(each) for each in lists)) == 1
    table.refuse(j, doubtful, "It may join several labels. Write tags as a|b, or a name as a_b.")


def _order(tag: str) -> tuple[int, str]:
    return len(tag) if tag.isdigit() else 0, fold(tag)


def single_labels(table: Table, j: int, label_names: list[str]) -> np.ndarray:
    """For each row, the column of Y whose name stands in column j."""
    column_of = {fold(name): i for i, name in enumerate(label_names)}
    words, places = table.text(j)
    single = table.translate(j, (column_of.get(fold(word), np.nan) for word in words))
    if (bad := np.isnan(single)).any():
        word = [*words, ""][places[bad.argmax()]]
        table.refuse(j, bad, str(unknown("label", word, label_names)) if word else _NEVER_ZERO)
    return single.astype(int)
