"""Where the study's files are, and how one is written safely."""

import os
from pathlib import Path
from uuid import uuid4

from mlstudy.errors import UserError


def study_root() -> Path:
    """The nearest study at or above the working folder, or else the checkout that is installed."""
    here = Path.cwd()
    for folder in (here, *here.parents, Path(__file__).parents[1]):
        if (folder / "_toc.yml").is_file() and (folder / "data" / "published").is_dir():
            return folder
    raise UserError(f"{here} is not inside a study. Make one with: mlstudy init DIR")


def write_whole(path: Path, content: bytes) -> None:
    """Write a file whole or not at all, even if the disk fills or another process writes it too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid4().hex}.part")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
