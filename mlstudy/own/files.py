"""Writing results without losing any file."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from mlstudy.errors import UserError


def require_free(targets: Iterable[Path], inputs: Iterable[Any], overwrite: bool) -> None:
    """Refuse, before any work, to replace a file unasked or an input at all."""
    read = [Path(one).expanduser().resolve() for one in inputs if isinstance(one, str | Path)]
    for target in targets:
        if target.is_dir():
            raise UserError(f"{target} is a folder. Give the name of a file.")
        if target.resolve() in read:
            raise UserError(f"{target} is needed for something else. Choose another name.")
        if target.exists() and not overwrite:
            raise UserError(f"{target} exists. Choose another name, or pass --overwrite.")
        if not (folder := next(up for up in target.resolve().parents if up.exists())).is_dir():
            raise UserError(f"{folder} is a file, so {target} cannot be written.")
        read.append(target.resolve())


def write(path: Path, content: bytes) -> None:
    """Write a file whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.part")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def csv_text(frame: pd.DataFrame) -> str:
    """CSV without the index. Text that a spreadsheet would run gets an apostrophe in front."""

    def inert(cell: Any) -> Any:
        is_formula = isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell)
        return f"'{cell}" if is_formula else cell

    frame = frame.copy()
    for j, kind in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            frame.isetitem(j, frame.iloc[:, j].map(inert))
    return frame.rename(columns=inert).to_csv(index=False, lineterminator="\n")
