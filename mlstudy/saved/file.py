"""The file: a skops archive, which holds values and the names of types but no code."""

import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np
import sklearn
from sklearn.pipeline import Pipeline
lazy from skops.io import dumps, get_untrusted_types, loads

from mlstudy.datasets import Dataset
from mlstudy.errors import Damaged, UserError
from mlstudy.models.base import outputs
from mlstudy.models.scaling import Matrix, dense
from mlstudy.saved import format1, probe, scikit_learn
from mlstudy.saved.encoding import Encoding
from mlstudy.saved.plain import from_plain, to_plain

FORMAT = 2
SCHEMA = "schema.json"  # the member of a skops archive that describes the rest
TRUSTED = ["numpy.dtype"]  # besides what skops trusts by itself
# In format 1 these were stored natively. They are checked before anything uses them.
TRUSTED_IN_FORMAT_1 = ["scipy.sparse._csr.csr_array", "scipy.sparse._csr.csr_matrix"]


@dataclass
class SavedModel:
    """A model from a file. ``layout`` says how to find its columns, as in a ``Dataset``."""

    path: Path
    layout: dict[str, Any]
    label_names: list[str]
    encoding: Encoding
    classifier: Any
    written_by: str | None  # the version of scikit-learn, if the file holds any of its estimators

    def predict(self, X: Matrix) -> np.ndarray:
        """0 or 1 for each row and label. In X, a category is its number."""
        with _failures_explained(self.path, "cannot label these rows", self.written_by):
            return dense(self.classifier.predict(self.encoding(X))).astype(int)

    def answers(self, X: Matrix) -> probe.Answers:
        """The labels and the scores."""
        return outputs(self.classifier, self.encoding(X))


def pack(model: Pipeline, method: str, revision: int | str, data: Dataset) -> bytes:
    """A fitted encoder and classifier as a file's bytes. What would not load is refused here."""
    encoder, classifier = model
    rows = probe.made_up_rows(data.X)
    labels, scores = outputs(model, rows)
    saved = {
        "format": FORMAT,
        "method": method,
        "revision": revision,
        "versions": {name: version(name) for name in ("mlstudy", "numpy", "scikit-learn")},
        "layout": data.layout,
        "labels": data.label_names,
        "encoding": to_plain(Encoding.of(encoder)),
        "classifier": to_plain(classifier),
        "probe": to_plain({"rows": rows, "labels": labels, "scores": scores}),
    }
    try:
        content = dumps(saved, compression=ZIP_DEFLATED, compresslevel=1)
    except Exception as error:  # a model of the user's may hold anything
        raise UserError(f"It cannot be written in skops' format ({error}).") from error
    _refuse_untrusted(content, TRUSTED)
    _unpack(content, Path("The saved copy"))
    return content


def load(path: Path) -> SavedModel:
    """The model in a file of any format so far."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error
    return _unpack(content, path)


def _unpack(content: bytes, path: Path) -> SavedModel:
    try:
        text = ZipFile(BytesIO(content)).read(SCHEMA).decode()
        schema = json.loads(text)
        number = json.loads(schema["content"]["format"]["content"])
    except Exception as error:  # zipfile, zlib and json each have errors of their own
        raise UserError(
            f"{path} is not a model that `mlstudy compare --save` wrote, or it is cut short."
        ) from error
    if number not in (1, FORMAT):
        raise UserError(f"{path} is in model format {number}, and needs a later mlstudy.")

    written_by = _scikit_learn_version(text)
    with _failures_explained(path, "cannot be loaded", written_by):
        if number == 1:
            content = _with_schema(content, format1.without_classes(schema))
            saved = _loads(content, TRUSTED + TRUSTED_IN_FORMAT_1)
            encoding, classifier = format1.migrate(saved["model"])
        else:
            saved = _loads(content, TRUSTED)
            encoding, classifier = from_plain([saved["encoding"], saved["classifier"]])
        model = SavedModel(path, saved["layout"], saved["labels"], encoding, classifier, written_by)
        if number > 1:
            known = from_plain(saved["probe"])
            if not probe.agree((known["labels"], known["scores"]), model.answers(known["rows"])):
                raise UserError("It does not predict as it did when it was saved.")
    return model


def _loads(content: bytes, trusted: list[str]) -> dict[str, Any]:
    _refuse_untrusted(content, trusted)
    return loads(content, trusted=trusted)


def _refuse_untrusted(content: bytes, trusted: list[str]) -> None:
    if untrusted := [name for name in get_untrusted_types(data=content) if name not in trusted]:
        # A class of the user's may hold parts of ours, which are not the cause.
        foreign = [name for name in untrusted if not name.startswith("mlstudy.")] or untrusted
        raise UserError(
            f"It holds {', '.join(foreign)}. Only mlstudy's and scikit-learn's models are "
            "trusted, since other types could run code on loading."
        )


def _with_schema(content: bytes, schema: dict[str, Any]) -> bytes:
    """A copy of an archive, with another schema."""
    result = BytesIO()
    with ZipFile(BytesIO(content)) as old, ZipFile(result, "w") as new:
        for name in old.namelist():
            new.writestr(name, json.dumps(schema) if name == SCHEMA else old.read(name))
    return result.getvalue()


def _scikit_learn_version(schema: str) -> str | None:
    """The version that the first estimator names. It is found even if that cannot be loaded."""
    found = re.search(rf'"{scikit_learn.VERSION}": \{{[^}}]*"content": "\\"([\w.+]+)\\""', schema)
    return found[1] if found else None


@contextmanager
def _failures_explained(path: Path, problem: str, written_by: str | None) -> Iterator[None]:
    """Turn whatever goes wrong with a model into one line that names the likely cause."""
    try:
        yield
    except (Damaged, BadZipFile, zlib.error) as error:
        raise UserError(f"{path} is damaged: {error}.") from error
    except Exception as error:  # an outdated or altered model may raise anything
        cause = " ".join(str(error).split()).removesuffix(".")
        if not isinstance(error, ValueError):
            cause = f"{type(error).__name__}: {cause}"
        message = f"{path} {problem}. {cause}."
        if written_by not in (None, sklearn.__version__):
            message += (
                f" It was written by scikit-learn {written_by}, and this is {sklearn.__version__}."
                " Use the installation that saved it, or compare and save again."
            )
        raise UserError(message) from error
