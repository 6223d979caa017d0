"""Execute the notebooks and publish them as a book."""

from mlstudy.book.publish import build, run
from mlstudy.book.scaffold import init

__all__ = ["build", "init", "run"]
