"""A notebook's parameters, and their values as typed on a command line."""

import ast
from collections.abc import Mapping
from typing import Any

from mlstudy.errors import UserError, unknown

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def tagged(notebook: Any, tag: str) -> list[Any]:
    """The cells that carry a tag."""
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", ())]


def defaults(notebook: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """The default of each parameter in ``given``. One that the notebook lacks is refused."""
    found = {}
    for cell in tagged(notebook, "parameters"):
        try:
            statements = ast.parse(cell.source).body
        except SyntaxError as error:
            raise UserError(f"The parameters cell is not valid Python: {error}.") from error
        for line in statements:
            if isinstance(line, ast.Assign | ast.AnnAssign) and line.value:
                target = line.targets[0] if isinstance(line, ast.Assign) else line.target
                found[ast.unparse(target)] = _literal(ast.unparse(line.value), otherwise=None)
    for name in given:
        if name not in found:
            raise unknown("parameter", name, found or ["none"])
    return {name: found[name] for name in given}


def parse(name: str, text: str, default: Any) -> Any:
    """Read ``text`` as a value of the default's type. Commas separate the items of a list.

    Examples
    --------
    >>> parse("sizes", "1, 2.5", [0.25]), parse("datasets", "yeast", ["scene", "flags"])
    ([1.0, 2.5], ['yeast'])
    """
    if isinstance(default, list | tuple):
        # A float among whole numbers makes it a list of floats.
        example = max(default, key=lambda item: isinstance(item, float), default=None)
        items = (item.strip(" '\"") for item in text.removeprefix("[").removesuffix("]").split(","))
        return [parse(name, item, example) for item in items if item]
    try:
        if isinstance(default, bool):
            return _TRUTH[text.lower()]
        if isinstance(default, int | float | str):
            return type(default)(text)
    except KeyError, ValueError:
        kind = {bool: "true or false", int: "a whole number", float: "a number"}[type(default)]
        raise UserError(f"Parameter {name!r} takes {kind}, not {text!r}.") from None
    return _literal(text, otherwise=text)


def _literal(text: str, otherwise: Any) -> Any:
    try:
        return ast.literal_eval(text)
    except SyntaxError, ValueError:
        return otherwise
