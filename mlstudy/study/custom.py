"""A method of your own: from an estimator to a ``Method`` whose revision follows its code."""

import dis
import inspect
import os
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from pkgutil import resolve_name
from types import CodeType, FunctionType, LazyImportType, ModuleType
from typing import Any

import cloudpickle
import joblib
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from mlstudy.errors import UserError
from mlstudy.study.methods import METHODS, Method
from mlstudy.study.runs import digest

# Python writes these into a class, some of them only once it has been used.
_BOOKKEEPING = ("_abc_impl", "__annotations__", "__firstlineno__", "__slotnames__")


def as_method(estimator: Any, name: str | None = None) -> Method:
    """Let a scikit-learn style multi-label classifier join the study.

    The revision is a hash of the estimator's parameters and code, and of the functions and values
    of yours that this code uses. So an edit never brings back an old result.

    Parameters
    ----------
    estimator : estimator, class or "module:Class"
        The module may be in the working folder. The study sets every ``random_state``.
    name : str, optional
        By default, the name of the class.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from mlstudy.study import grid
    >>> grid(["yeast"], [as_method(KNeighborsClassifier(9), "9-NN"), "ML-kNN"])
    [9-NN on yeast (seed 0), ML-kNN on yeast (seed 0)]
    """
    given, outline = estimator, _Outline()
    if isinstance(given, str) and os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        estimator = resolve_name(given) if isinstance(given, str) else given
        estimator = estimator() if isinstance(estimator, type) else estimator
        if not all(hasattr(estimator, needed) for needed in ("fit", "predict", "get_params")):
            raise TypeError("it must subclass sklearn.base.BaseEstimator, with fit and predict")
        estimator = clone(estimator)
        revision = digest(outline.of(estimator))
        make = _Copies(estimator, outline.modules)
    except Exception as error:  # the user's module may raise anything
        cause = " ".join(f"{given} cannot be a method. {type(error).__name__}: {error}".split())
        raise UserError(cause) from error
    name = name or type(estimator[-1] if isinstance(estimator, Pipeline) else estimator).__name__
    return Method(
        f"{name} (own)" if name in METHODS else name,
        make,
        revision,
        random=any(key.split("__")[-1] == "random_state" for key in estimator.get_params()),
        stack=10 if hasattr(estimator, "_fit_together") else 1,
    )


class _Copies:
    """Makes unfitted copies. Workers are sent the code, as they may hold an older import of it."""

    def __init__(self, estimator: Any, modules: set[ModuleType]) -> None:
        self.estimator = estimator
        known = cloudpickle.list_registry_pickle_by_value()
        modules = {module for module in modules if module.__name__ not in known}
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            self.packed = cloudpickle.dumps(estimator)
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)

    def __getstate__(self) -> dict[str, Any]:
        return {"estimator": None, "packed": self.packed}

    def __call__(self, **keywords: Any) -> Any:
        estimator = cloudpickle.loads(self.packed) if self.estimator is None else self.estimator
        return clone(estimator).set_params(**keywords)


class _Outline:
    """All that decides how a value behaves, as JSON values.

    It reads compiled code, since a class from a notebook cell has no source file.
    """

    def __init__(self) -> None:
        self.modules: set[ModuleType] = set()  # the user's own
        self._seen: set[Any] = set()

    def of(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType | ModuleType):
            return self._definition(value)
        if isinstance(value, str | bytes | int | float | None):
            return repr(value)
        if isinstance(value, list | tuple):
            return [self.of(item) for item in value]
        if isinstance(value, set | frozenset):
            return self.of(sorted(value, key=repr))
        if isinstance(value, dict):
            return self.of(list(value.items()))
        if isinstance(value, CodeType):
            return self.of([value.co_code, value.co_names, value.co_consts])
        if isinstance(value, property):
            return self.of(value.fget)
        if isinstance(value, partial | cached_property):
            return self.of([value.func, getattr(value, "args", 0), getattr(value, "keywords", 0)])
        if inspect.ismethod(value):
            return self.of([value.__func__, value.__self__])
        if hasattr(value, "__wrapped__"):  # static and class methods, and cached functions
            return self.of(value.__wrapped__)
        if hasattr(value, "get_params"):
            return self.of([type(value), value.get_params(deep=False), _learnt(value)])
        if hasattr(value, "__dict__") and _is_own(inspect.getmodule(type(value))):
            return self._once(id(value), "object", [type(value), vars(value)])
        with suppress(Exception):  # what cannot be pickled is known by its type
            return [self.of(type(value)), joblib.hash(value)]
        return self.of(type(value))

    def _definition(self, value: Any) -> Any:
        module, name = inspect.getmodule(value), getattr(value, "__qualname__", value.__name__)
        if module and not _is_own(module):
            package = sys.modules.get(module.__name__.partition(".")[0])
            file = Path(getattr(module, "__file__", None) or "")
            source = file.read_bytes() if file.suffix == ".py" and file.is_file() else b""
            about = [module.__name__, name, str(getattr(package, "__version__", "")), source]
            return self._once(value, name, [*about, getattr(value, "__wrapped__", None)])
        self.modules |= {module} if module else set()
        if isinstance(value, FunctionType):
            _import_now(value.__globals__)
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            used = list(_used(value.__code__, value.__globals__))
            parts = [value.__code__, value.__defaults__, value.__kwdefaults__, cells, used]
        elif isinstance(value, type):
            members = sorted(item for item in vars(value).items() if item[0] not in _BOOKKEEPING)
            parts = [value.__bases__, members]
        else:
            _import_now(vars(value))
            parts = sorted(item for item in vars(value).items() if not item[0].startswith("__"))
        return self._once(value, name, parts)

    def _once(self, key: Any, name: str, parts: list[Any]) -> Any:
        if key in self._seen:
            return name
        self._seen.add(key)
        return [name, self.of(parts)]


def _import_now(names: dict[str, Any]) -> None:
    """Carry out a module's lazy imports. Until then they can be neither hashed nor pickled."""
    for name, value in list(names.items()):
        if isinstance(value, LazyImportType):
            with suppress(ImportError):
                names[name] = value.resolve()


def _learnt(estimator: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(estimator).items() if name.endswith("_")}


def _used(code: CodeType, names: dict[str, Any]) -> Iterator[Any]:
    """The global values that some code reads, and the modules that it imports."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for i, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield names.get(step.argval)
        elif step.opname == "IMPORT_NAME":
            level, members = (before.argval for before in steps[i - 2 : i])
            with suppress(ImportError):
                yield __import__(step.argval, names, None, members, level)
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _used(inner, names)


def _is_own(module: ModuleType | None) -> bool:
    """Whether a module is the user's, and not Python's or an installed package's."""
    if module is None or module.__name__ == "__main__":
        return True
    if module.__name__.partition(".")[0] == "mlstudy" or not getattr(module, "__file__", None):
        return False
    file = Path(str(module.__file__))
    installed = {"site-packages", "dist-packages"} & set(file.parts)
    return not (installed or file.is_relative_to(sysconfig.get_path("stdlib")))
