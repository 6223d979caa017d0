"""Tables with a header: CSV and its kin, xlsx and Parquet."""

import csv
import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy from openpyxl.utils import coordinate_to_tuple
lazy from pyarrow import parquet
lazy from python_calamine import CalamineWorkbook, SheetVisibleEnum

from mlstudy.datasets.table import (
    NUMBER,
    THOUSANDS,
    Table,
    is_id_name,
    require_bytes,
    require_shape,
)
from mlstudy.errors import UserError, require_memory

type Row = tuple[int, list[str]]  # a line number and the cells on it
_SAMPLE = 30  # rows in which the separator and the header are sought
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum):?")
_BATCH = 1_000_000  # cells held as Python strings at a time


def read_csv(text: str) -> Table:
    lines = re.findall(r".*\n|.+", text)

    def agreement(separator: str) -> int:
        widths = Counter(len(row) for row in csv.reader(lines[:_SAMPLE], delimiter=separator))
        return max((count for width, count in widths.items() if width > 1), default=0)

    def rows() -> Iterator[Row]:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        line = 1
        try:
            for row in reader:
                yield line, row
                line = reader.line_num + 1
        except csv.Error as error:
            raise UserError(f"Line {line} is not CSV: {error}. Check its quotes.") from error

    require_shape(0, max((line.count(s) for line in lines[:_SAMPLE] for s in "\t;,|"), default=0))
    separator = max("\t;,|", key=agreement)
    edge = re.escape(separator + "\n")
    commas = re.finditer(rf'[{edge}][ "]*+(-?\d++,\d++)[ "]*+(?![^{edge}])', text)
    comma = separator != "," and any(not THOUSANDS.fullmatch(match[1]) for match in commas)
    return _from_rows(rows(), len(lines), "," if comma else ".")


def first_sheet(content: bytes) -> tuple[list[list[Any]], list[str]]:
    """The cells of a workbook's first visible table, and a note if it has others."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        require_bytes(sum(member.file_size for member in archive.infolist()))
        for member in archive.namelist():
            if size := re.search(rb'dimension ref="\w+:(\w+)"', archive.open(member).read(4096)):
                rows, columns = coordinate_to_tuple(size[1].decode())
                what = f"A sheet that reaches cell {size[1].decode()}"
                require_memory(100 * rows * columns, what, "CSV")
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if name == names[-1] or min(sheet.height, sheet.width) > 1:
            cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            return cells, [f"Of {len(names)} sheets, {name!r} was read."] * (len(names) > 1)
    return [], []


def read_xlsx(content: bytes) -> Table:
    def text(cell: Any) -> str:
        if isinstance(cell, float):
            return str(cell).removesuffix(".0")
        return normalize("NFC", getattr(cell, "value", str(cell)))  # #DIV/0! has a value

    cells, notes = first_sheet(content)
    table = _from_rows(enumerate(([*map(text, row)] for row in cells), 1), len(cells))
    table.notes += notes
    return table


def read_parquet(content: bytes) -> Table:
    file = parquet.ParquetFile(pa.BufferReader(content))
    about = file.metadata
    require_shape(about.num_rows, about.num_columns)
    require_bytes(sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)))
    frame = file.read(use_threads=False)

    def cells(column: pa.ChunkedArray) -> pa.ChunkedArray:
        if pa.types.is_floating(column.type):
            return column
        if pa.types.is_nested(column.type):  # lists of tags
            lists = ["?" if v is None else json.dumps(v, default=str) for v in column.to_pylist()]
            return pa.chunked_array([lists], pa.string())
        return column.cast(pa.string()).fill_null("")

    return _from_columns(frame.column_names, map(cells, frame.columns), about.num_rows)


def _from_rows(every_row: Iterable[Row], most_rows: int, decimal: str = ".") -> Table:
    rows = ((line, row) for line, row in every_row if any(map(str.strip, row)))
    sample = list(islice(rows, _SAMPLE))
    if len(sample) < 2:
        raise UserError("It has no data rows.")
    start = _find_header(sample)
    header_line, names = sample[start]
    while not names[-1].strip():
        names.pop()
    width, lines, batches = len(names), [], []
    require_shape(most_rows, width)
    rows_left = chain(sample[start + 1 :], rows)
    while batch := list(islice(rows_left, 1 + _BATCH // width)):
        for line, row in batch:
            if len(row) < width or any(map(str.strip, row[width:])):
                raise UserError(
                    f"Line {line} has {len(row)} value{'s' * (len(row) > 1)}, starting "
                    f"{row[0][:30]!r}, but the header on line {header_line} has {width} names."
                )
            lines.append(line)
        batches.append(pa.array([cell for _, row in batch for cell in row[:width]], pa.string()))
    columns = (
        pa.chunked_array([b.take(np.arange(j, len(b), width)) for b in batches], pa.string())
        for j in range(width)
    )
    table = _from_columns(names, columns, len(lines), decimal)
    table.lines = lines
    _refuse_totals(table)
    if start:
        table.notes.append(f"The text above the header on line {header_line} was skipped.")
    return table


def _refuse_totals(table: Table) -> None:
    if 0 in table.words:
        words, places = table.text(0)
        last = places == places[-1]
        if last.sum() == 1 < len(last) and _TOTAL.fullmatch(words[places[-1]]):
            table.refuse(0, last, "It looks like a row of totals. Remove it.")


def _find_header(sample: list[Row]) -> int:
    """The first row that is full, or is mostly full and has the most words."""
    rows = [[cell.strip() for cell in row] for _, row in sample]
    filled = [sum(map(bool, row[1:])) for row in rows]  # an index column may have no name
    numbers = [[cell for cell in row if NUMBER.fullmatch(cell)] for row in rows]
    words = [sum(not NUMBER.fullmatch(cell) for cell in row[1:] if cell) for row in rows]
    start = next(
        i
        for i in range(len(rows))
        if filled[i] == max(filled) or (words[i] == max(words) and 2 * filled[i] > max(filled))
    )
    numbered = numbers[start] == [str(j) for j in range(len(numbers[start]))]  # as pandas writes
    if not numbered and len(numbers[start]) >= min(map(len, numbers[start + 1 :][:1]), default=0):
        raise UserError(
            f"Line {sample[start][0]} holds values. Add a row of column names above it, or write "
            "names that are numbers as x400."
        )
    return start


def _from_columns(
    header: list[str], columns: Iterable[pa.ChunkedArray], n_rows: int, decimal: str = "."
) -> Table:
    """Convert the columns of plain numbers. The others stay text until their use is known."""
    values = np.empty((n_rows, len(header)), order="F")
    names: list[str] = []
    words: dict[int, list[str]] = {}
    for place, (name, column) in enumerate(zip(header, columns, strict=True)):
        j, numbers = len(names), column
        if pa.types.is_string(column.type):
            column = pc.utf8_trim_whitespace(column.combine_chunks())
            blank, numbers = pc.equal(column, ""), None
            if not name.strip() and pc.all(blank).as_py():
                continue
            doubtful = decimal == "," and pc.any(pc.match_substring(column, ".")).as_py()
            if not doubtful and not is_id_name(name.strip()):
                with suppress(pa.ArrowInvalid):
                    numbers = pc.if_else(blank, "nan", column).cast(pa.float64())
        if numbers is None:
            distinct = pc.unique(column).sort()
            words[j], numbers = distinct.to_pylist(), pc.index_in(column, distinct)
        values[:, j] = numbers.to_numpy(zero_copy_only=False)
        names.append(name.strip() or f"Unnamed: {place}")
    return Table(names, values[:, : len(names)], words, typed=False, decimal=decimal)
