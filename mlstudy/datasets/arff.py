"""Weka's ARFF format, dense and sparse.

Quoted text is percent-encoded first. After that, as in Weka, every comma or space ends a value, so
Arrow can split and convert many rows at once.
"""

import re
from urllib.parse import quote, unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from mlstudy.datasets.table import TRUTH, Table, fold, is_no_yes, require_shape
from mlstudy.errors import UserError

_QUOTED_OR_COMMENT = re.compile(r"""(?<![^\s,{])('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")|%.*""")
_ATTRIBUTE = re.compile(
    r"(?i)@attribute\s+([^\s{]+)\s*(?:\{(.*)\}|\s(?:numeric|real|integer)\b.*|\s(string|date).*)"
)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_BATCH = 2_000_000  # characters converted at a time, which bounds the working memory


def read_arff(text: str) -> Table:
    """Parse an ARFF file. Attributes such as {0,1} and {YES,NO} become numbers, with yes as 1."""
    lines = [
        (_QUOTED_OR_COMMENT.sub(_hide, s) if "'" in s or '"' in s or "%" in s else s).strip()
        for s in text.split("\n")
    ]
    end = next((i for i, line in enumerate(lines) if line[:5].lower() == "@data"), None)
    if end is None:
        raise UserError("It has no @data line, so it is not a whole ARFF file.")
    header = _Header(lines[:end])
    numbers = [i + 1 for i in range(end + 1, len(lines)) if lines[i]]
    if not numbers:
        raise UserError("It has no data rows.")
    is_sparse = lines[numbers[0] - 1][0] == "{"
    require_shape(len(numbers), len(header.names), dense=not is_sparse)
    step = 1 + _BATCH * len(numbers) // len(text)
    parts = [
        _rows(header, lines, numbers[start : start + step], is_sparse)
        for start in range(0, len(numbers), step)
    ]
    values = _fill_in(header, sparse.vstack(parts, format="csr")) if is_sparse else np.vstack(parts)
    words = {j: list(header.codes[header.kinds[j]]) for j in header.categories}
    return Table(header.names, values, words, numbers, header.labels, header.n_train)


def _hide(match: re.Match) -> str:
    if match[1] is None:
        return ""
    text = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), match[1][1:-1])
    return text if re.fullmatch(r"[\w.+-]+", text) else "%" + quote(text)


def _show(token: str) -> str:
    return unquote(token[1:]) if token.startswith("%") else token


def _tokens(text: str) -> list[str]:
    return [_show(token) for token in text.replace(",", " ").split()]


class _Header:
    """The attributes. Those declared alike share a kind, which is -1 for numbers."""

    def __init__(self, lines: list[str]) -> None:
        self.names: list[str] = []
        self.kinds: list[int] = []
        self.codes: list[dict[str, float]] = []  # by kind: the number that stands for each word
        self.categories: list[int] = []
        self.strings: set[int] = set()  # kinds whose words are not declared
        self.labels: list[str] | int | None = None
        self.n_train: int | None = None
        seen: dict[str, tuple[int, bool]] = {}
        for number, line in enumerate(lines, 1):
            if match := _ATTRIBUTE.fullmatch(line):
                name, declared, string = match.groups()
                kind, category = -1, False
                if declared is not None or string:
                    key = f"{{{name}" if string else declared
                    if key not in seen:
                        seen[key] = self._new_kind(None if string else _tokens(declared))
                    kind, category = seen[key]
                if category:
                    self.categories.append(len(self.names))
                self.names.append(_show(name))
                self.kinds.append(kind)
            elif line.lower().startswith("@relation"):
                self._read_meka_options(" ".join(_tokens(line)))
            elif line.lower().startswith("@output"):  # KEEL
                self.labels = _tokens(line)[1:]
            elif line and not line.lower().startswith("@input"):
                raise UserError(
                    f"Line {number} is not a numeric, nominal, string or date attribute: "
                    f"{' '.join(map(_show, line.split()))[:60]!r}."
                )

    def _new_kind(self, words: list[str] | None) -> tuple[int, bool]:
        category = not words or not is_no_yes(words) or any(fold(w) not in TRUTH for w in words)
        if words is None:
            self.strings.add(len(self.codes))
        numbered = enumerate(dict.fromkeys(words or [""]))
        self.codes.append({word: i if category else TRUTH[fold(word)] for i, word in numbered})
        return len(self.codes) - 1, category

    def _read_meka_options(self, relation: str) -> None:
        # Weka's filters keep the old name, so -C may be stale once they have moved columns.
        moved = re.search(r"attribute\.(Remove|Reorder)", relation)
        if not moved and (count := re.search(r"[\s:]-C\s+(-?\d+)", relation)):
            self.labels = int(count[1])
        if split := re.search(r"-split-number\s+(\d+)\s*(?!.*weka)", relation):
            self.n_train = int(split[1])

    def code(self, kind: int, token: str) -> float:
        """The number for a nominal or string value: NaN if missing, and -1 if not declared."""
        if token == "?":
            return np.nan
        codes = self.codes[kind]
        if kind in self.strings:
            return codes.setdefault(_show(token), len(codes))
        return codes.get(_show(token), -1)


def _rows(
    header: _Header, lines: list[str], numbers: list[int], is_sparse: bool
) -> np.ndarray | sparse.csr_array:
    def refuse(bad: np.ndarray, rows: np.ndarray, why: str) -> None:
        if bad.any():
            raise UserError(f"Line {numbers[rows[bad.argmax()]]} {why}.")

    texts, width = [lines[number - 1] for number in numbers], len(header.names)
    every = np.arange(len(texts))
    malformed = "is not a sparse row like {0 1.5, 3 1}, with indices from 0 to " + str(width - 1)
    if is_sparse:
        refuse(np.array([text[0] + text[-1] != "{}" for text in texts]), every, malformed)
        texts = [text[1:-1] for text in texts]
    texts_or_none = [text.replace(",", " ").strip() or None for text in texts]
    split = pc.ascii_split_whitespace(pa.array(texts_or_none, pa.string()))
    tokens, counts = split.flatten(), np.diff(split.offsets.to_numpy())
    if is_sparse:
        refuse(counts % 2 == 1, every, malformed)
        rows, even = every.repeat(counts // 2), np.arange(0, len(tokens), 2)
        indices, tokens = tokens.take(even), tokens.take(even + 1)
        refuse(~np.asarray(pc.ascii_is_decimal(indices)), rows, malformed)
        columns = indices.cast(pa.float64()).to_numpy()
        refuse(columns >= width, rows, malformed)
        columns = columns.astype(np.int32)
    else:
        found = counts[(counts != width).argmax()]
        refuse(counts != width, every, f"has {found} values, but {width} attributes are declared")
        rows, columns = every.repeat(width), np.tile(np.arange(width), len(texts))
    values, bad = _convert(header, tokens, np.array(header.kinds)[columns])
    if bad.any():
        word, name = _show(tokens[bad.argmax()].as_py()), header.names[columns[bad.argmax()]]
        refuse(bad, rows, f"has {word[:60]!r}, which is not a value of attribute {name!r}")
    if not is_sparse:
        return values.reshape(len(texts), width)
    matrix = sparse.csr_array((values, columns, split.offsets.to_numpy() // 2), (len(texts), width))
    matrix = matrix.sorted_indices()
    refuse((np.diff(matrix.indices) == 0) & (np.diff(rows) == 0), rows, "gives an index twice")
    return matrix


def _convert(header: _Header, tokens: pa.Array, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The number for each token, and whether the token is one that its attribute forbids."""
    values, numeric = np.zeros(len(tokens)), kinds < 0
    words = tokens.filter(~numeric).dictionary_encode()
    known = words.dictionary.to_pylist()
    pairs = pa.array(kinds[~numeric] * len(known) + words.indices.to_numpy()).dictionary_encode()
    codes = [
        header.code(pair // len(known), known[pair % len(known)])
        for pair in pairs.dictionary.to_pylist()
    ]
    values[~numeric] = np.array(codes)[pairs.indices.to_numpy()]
    bad = values < 0
    numbers = tokens.filter(numeric)
    numbers = pc.if_else(pc.equal(numbers, "?"), "nan", numbers)
    try:
        values[numeric] = numbers.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        pattern = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan)$"
        bad[numeric] = ~np.asarray(pc.match_substring_regex(numbers, pattern))
    return values, bad


def _fill_in(header: _Header, matrix: sparse.csr_array) -> sparse.csr_array:
    """A value left out of a sparse row is the first one declared, which is 1 for {1,0}."""
    first = np.array([*(next(iter(codes.values())) for codes in header.codes), 0])[header.kinds]
    if first.any():
        require_shape(matrix.shape[0], int(first.sum()))
        matrix.data -= first[matrix.indices]
        matrix += sparse.csr_array(np.ones((matrix.shape[0], 1))) @ sparse.csr_array(first[None])
    matrix.eliminate_zeros()
    return matrix
