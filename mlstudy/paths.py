"""Where the study's files are."""

from pathlib import Path

from mlstudy.errors import UserError


def study_root() -> Path:
    """The nearest study at or above the working folder, or else the checkout that is installed."""
    here = Path.cwd()
    for folder in (here, *here.parents, Path(__file__).parents[1]):
        if (folder / "_toc.yml").is_file() and (folder / "data" / "published").is_dir():
            return folder
    raise UserError(f"{here} is not inside a study. Make one with: mlstudy init DIR")
