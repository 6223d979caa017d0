"""Write an editable copy of the study."""

import shutil
from pathlib import Path

from mlstudy.errors import UserError

_PARTS = ("notebooks", "book", "data", "_config.yml", "_toc.yml", "constraints.txt")


def init(folder: str | Path) -> Path:
    """Copy the notebooks, the prose, the data, the book's settings and the lock into ``folder``.

    Nothing is written if the folder already has any of them.
    """
    folder = Path(folder).expanduser().resolve()
    packaged = Path(__file__).with_name("template")
    source = packaged if packaged.is_dir() else Path(__file__).parents[2]
    if taken := [part for part in _PARTS if (folder / part).exists()]:
        raise UserError(f"{folder} already has {', '.join(taken)}. Name a new or empty folder.")
    if any(folder.is_relative_to(source / part) for part in _PARTS):
        raise UserError(f"{folder} is inside the files to be copied. Name another folder.")
    generated = {"executed", ".ipynb_checkpoints", "__pycache__"}
    try:
        for path in (
            path for part in _PARTS for path in (source / part, *(source / part).rglob("*"))
        ):
            relative = path.relative_to(source)
            if path.is_file() and generated.isdisjoint(relative.parts):
                (folder / relative).parent.mkdir(parents=True, exist_ok=True)
                # Contents only: the installed files may be read-only.
                shutil.copyfile(path, folder / relative)
    except OSError as error:
        raise UserError(f"Cannot write the study to {folder}: {error.strerror}.") from error
    return folder
