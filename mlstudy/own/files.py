"""Checks that writing results will lose no file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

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
