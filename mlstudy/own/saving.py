"""Saved models, in skops' format, which holds values and the names of types but no code."""

from dataclasses import is_dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from zipfile import ZIP_DEFLATED

import pandas as pd
from sklearn.base import BaseEstimator
lazy from skops.io import dumps, get_untrusted_types, loads

from mlstudy.datasets import Dataset, read_features
from mlstudy.errors import UserError
from mlstudy.models.scaling import dense
from mlstudy.own.data import coded
from mlstudy.own.files import require_free
from mlstudy.paths import write_whole
from mlstudy.report.page import csv_text
from mlstudy.study import METHODS

FORMAT = 1
# Besides what skops trusts by itself, which includes scikit-learn's estimators.
_PLAIN_TYPES = (
    "numpy.dtype",
    "scipy.sparse._csr.csr_array",
    "scipy.sparse._csr.csr_matrix",
    "sklearn.tree._tree.Tree",
)
_OUR_MODULES = ("mlstudy.models.", "mlstudy.reduction.")


def pack(model: Any, method: str, data: Dataset) -> bytes:
    """A fitted model as a file's bytes. One that ``predict`` would refuse is refused here."""
    saved = {"format": FORMAT, "method": method, "revision": _revision(method), "model": model}
    saved |= {"layout": data.layout, "labels": data.label_names}
    try:
        content = dumps(saved, compression=ZIP_DEFLATED, compresslevel=1)
    except Exception as error:  # a model of the user's may hold anything
        raise UserError(f"It cannot be written in skops' format ({error}).") from error
    _trusted_types(content)
    return content


def predict(
    model: str | Path, path: str | Path, out: str | Path | None = None, overwrite: bool = False
) -> str:
    """Label the rows of a file with a model that ``compare(save=...)`` wrote.

    Parameters
    ----------
    model : str or Path
    path : str or Path
        Any file that ``read_dataset`` reads. Columns are matched by name; labels are not needed.
    out : str or Path, optional
        Where to write the result.
    overwrite : bool

    Returns
    -------
    str
        CSV with a row for each row of the file: its ID, if it has one, and 0 or 1 for each label.
    """
    targets = [] if out is None else [Path(out).expanduser()]
    require_free(targets, [model, path], overwrite)
    saved = _load(Path(model).expanduser())
    X, row_names = read_features(path, saved["layout"])
    predicted = dense(saved["model"].predict(coded(X))).astype(int)
    frame = pd.DataFrame(predicted, columns=saved["labels"])
    if row_names is not None:
        frame.insert(0, saved["layout"]["id"], row_names, allow_duplicates=True)
    text = csv_text(frame)
    for target in targets:
        write_whole(target, text.encode("utf-8-sig"))
    return text


def _load(path: Path) -> dict[str, Any]:
    try:
        content = path.read_bytes()
        saved = loads(content, trusted=_trusted_types(content))
        version, method = saved["format"], saved.get("method")
    except (UserError, OSError) as error:
        raise UserError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    except Exception as error:  # zipfile, json and skops each have errors of their own
        raise UserError(f"{path} is not a model that `mlstudy compare --save` wrote.") from error
    if version != FORMAT:
        raise UserError(f"{path} is in model format {version}, and this mlstudy reads {FORMAT}.")
    if saved["revision"] != _revision(method):
        raise UserError(f"{path} is from another revision of {method}. Compare and save again.")
    return saved


def _revision(method: str) -> int | str | None:
    return METHODS[method].revision if method in METHODS else None


def _trusted_types(content: bytes) -> list[str]:
    names = get_untrusted_types(data=content)
    if foreign := [name for name in names if name not in _PLAIN_TYPES and not _is_ours(name)]:
        raise UserError(
            f"It holds {', '.join(foreign)}. Only mlstudy's and scikit-learn's models are "
            "trusted, since other types could run code on loading."
        )
    return names


def _is_ours(name: str) -> bool:
    """A model, or a part of one, that is defined here and not merely imported."""
    try:
        kind: Any = name.startswith(_OUR_MODULES) and resolve_name(name)
    except ImportError, AttributeError, ValueError:
        return False
    is_part = isinstance(kind, type) and (issubclass(kind, BaseEstimator) or is_dataclass(kind))
    return is_part and f"{kind.__module__}.{kind.__name__}" == name
