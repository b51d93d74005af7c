"""A text file, a workbook or a Parquet file as a grid of cells, which DuckDB reads."""

import csv
import glob
import gzip
import io
import os
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, TextIO

import duckdb

from fastfuzzy.errors import FuzzyError, one_of

Source = str | os.PathLike[str]
Row = list[str]

SPACES = " "  # As a separator, any run of spaces and tabs.
MAX_COLUMNS = 16_384

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    # This optimizer would work out, for every cell, what only the odd ones need.
    "disabled_optimizers": "common_subexpressions",
    "enable_external_file_cache": False,
    "temp_directory": "",
}
# Left to itself, DuckDB drops rows: those above a longer one, and those that begin with "#N/A".
_EVERY_ROW = "header = false, skip = 0, comment = '', null_padding = true, strict_mode = false"


@dataclass(frozen=True)
class Dialect:
    """What a file cannot always say about itself. Each field is optional.

    `separator` is one character, `decimal` is "." or ",", `encoding` is a Python codec in place of UTF-8, and
    `sheet` names a workbook's sheet in place of the first.
    """

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise FuzzyError(f"the separator must be one character, such as ';', got {self.separator!r}")
        if self.decimal is not None:
            one_of("decimal mark", self.decimal, (".", ","))


class Grid:
    """An open table. Its queries have the columns c0, c1 and so on, and leave out blank rows.

    `separator` is None unless it is known, and `header` is None unless the format stores one.
    """

    def __init__(self, database: duckdb.DuckDBPyConnection, path: Path, separator: str | None) -> None:
        self.database = database
        self.separator = separator
        self.header: Row | None = None
        self._file = literal(glob.escape(str(path.absolute())))
        if path.suffix.lower() in _PARQUET:
            self._parquet = f"read_parquet({self._file}, hive_partitioning = false)"
            self.header = database.sql(f"FROM {self._parquet}").columns

    def sniff(self) -> str:
        """The separator if it is known, and otherwise DuckDB's guess."""
        options = "comment = '', all_varchar = true, strict_mode = false, sample_size = 100"
        guess = f"SELECT Delimiter FROM sniff_csv({self._file}, {options})"
        return self.separator or str(self.database.sql(guess).fetchall()[0][0])

    def query(self, separator: str, width: int) -> str:
        """SQL for the first `width` cells of each row. In text, a cell past the end of its row is NULL."""
        names = [f"c{index}" for index in range(width)]
        if self.header is not None:
            return f"FROM {self._parquet} AS cells({', '.join(names)})"
        if separator == SPACES:
            # A comment mark joins the next word, so that a commented header lines up with its columns.
            line = "replace(replace(c0, chr(9), ' '), '# ', '#')"
            words = f"SELECT list_filter(string_split({line}, ' '), lambda word: word <> '') AS words"
            cells = ", ".join(f"words[{index + 1}] AS {name}" for index, name in enumerate(names))
            lines = self._scan("\x1f", ["c0"], quote="")
            return f"SELECT {cells} FROM ({words} FROM {lines}) WHERE len(words) > 0"
        is_filled = f"CASE WHEN c0 BETWEEN '!' AND '~' THEN true ELSE {has_text(names)} END"
        return f"FROM {self._scan(separator, names)} WHERE {is_filled}"

    def limit_memory(self, sample: list[Row]) -> None:
        """Leave room for some thousands of rows like these. DuckDB keeps all the text it has room for."""
        row_size = max((len(",".join(row).encode()) + 64 * len(row) for row in sample), default=0)
        self.database.execute(f"SET memory_limit = '{96_000 + 8 * row_size}KB'")

    def rows(self, separator: str, limit: int | None = None) -> list[Row]:
        """The first `limit` rows, each as long as it is in the file."""
        width = 16
        while True:
            query = self.query(separator, width + 1) + (f" LIMIT {limit}" if limit else "")
            rows = self.database.sql(query).fetchall()
            if all(row[-1] is None for row in rows):
                return [[cell for cell in row if cell is not None] for row in rows]
            if width >= MAX_COLUMNS:
                raise FuzzyError(f"a table may have at most {MAX_COLUMNS:,} columns")
            width *= 4

    def _scan(self, separator: str, names: list[str], quote: str = '"') -> str:
        columns = ", ".join(f"{name}: 'VARCHAR'" for name in names)
        return (
            f"read_csv({self._file}, sep = {literal(separator)}, quote = '{quote}', escape = '{quote}', "
            f"columns = {{{columns}}}, {_EVERY_ROW}, auto_detect = false, hive_partitioning = false, "
            "nullstr = chr(30), parallel = false, buffer_size = 4_000_000)"
        )


@contextmanager
def open_grid(source: Source, dialect: Dialect) -> Iterator[Grid]:
    """Open a file, or standard input for "-". Any fault inside the block is reported with the file's name."""
    is_stdin, remark = source == "-", ""
    try:
        with ExitStack() as stack:
            path, separator = Path(source), dialect.separator
            suffix = path.suffix.lower()
            is_stream = is_stdin or suffix == ".gz" or not path.is_file()
            if dialect.sheet is not None and suffix not in _WORKBOOKS:
                raise FuzzyError("only a workbook has sheets")
            if suffix in _WORKBOOKS or is_stream or (dialect.encoding and suffix not in _PARQUET):
                # DuckDB needs UTF-8 text that it can read more than once.
                opener: Any = gzip.open if suffix == ".gz" else open
                file = sys.stdin.buffer if is_stdin else stack.enter_context(opener(path, "rb"))
                path = Path(stack.enter_context(TemporaryDirectory(prefix="fastfuzzy-")), "table.csv")
                with path.open("w", encoding="utf-8", newline="") as copy:
                    if suffix in _WORKBOOKS:
                        separator, remark = "\t", _copy_sheet(file, dialect.sheet, copy)
                    else:
                        shutil.copyfileobj(
                            stack.enter_context(_text(file, dialect.encoding or "utf-8")), copy
                        )
            yield Grid(stack.enter_context(duckdb.connect(config=_SETTINGS)), path, separator)
    except (FuzzyError, duckdb.Error, UnicodeError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise FuzzyError(f"{'standard input' if is_stdin else source}: {_cause(error)}{remark}") from None


def read_cells(source: Source, dialect: Dialect | None = None) -> list[Row]:
    """Every row of a small table that is not blank, as text without surrounding spaces."""
    with open_grid(source, dialect or Dialect()) as grid:
        if grid.header is None:
            return [[cell.strip() for cell in row] for row in grid.rows(grid.sniff())]
        cells = f"SELECT coalesce(trim(COLUMNS(*)::VARCHAR), '') {grid.query('', len(grid.header))}"
        return [grid.header, *map(list, grid.database.sql(cells).fetchall())]


def literal(text: str) -> str:
    """`text` as an SQL string."""
    return "'" + text.replace("'", "''") + "'"


def has_text(columns: list[str]) -> str:
    """SQL for whether any of the columns holds more than white space."""
    return f"trim(replace(concat({', '.join(columns)}), chr(9), '')) <> ''"


def _text(file: BinaryIO, encoding: str) -> io.TextIOWrapper:
    try:
        return io.TextIOWrapper(file, encoding, newline="")
    except LookupError:
        raise FuzzyError(f"unknown encoding {encoding!r}") from None


def _copy_sheet(file: BinaryIO, sheet: str | None, copy: TextIO) -> str:
    """Write a sheet's cells with tabs between them. Returns a remark on the choice of sheet, for messages."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(file)
        names = book.sheet_names
        name = one_of("sheet", names[0] if names and sheet is None else sheet, names)
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
    except CalamineError as error:
        raise FuzzyError(f"the workbook cannot be read: {error}") from None
    texts = (
        [repr(cell).removesuffix(".0") if isinstance(cell, float) else cell for cell in row] for row in rows
    )
    csv.writer(copy, delimiter="\t").writerows(texts)
    others = ", ".join(repr(other) for other in names if other != name)
    return f" (this is sheet {name!r}; --sheet can name {others:.200})" if others else ""


def _cause(error: Exception) -> str:
    text = str(error)
    if isinstance(error, UnicodeError) or (isinstance(error, duckdb.Error) and "Invalid unicode" in text):
        expected = getattr(error, "encoding", "utf-8")
        return f"this is not {expected} text; name its encoding, as in --encoding cp1252 or --encoding utf-16"
    return text.partition("\n")[0]
