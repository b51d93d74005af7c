"""Named columns of numbers, streamed from a table in batches."""

import re
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fastfuzzy.errors import FuzzyError
from fastfuzzy.tables.cells import SPACES, Dialect, Grid, Source, has_text, literal, open_grid
from fastfuzzy.tables.layout import Layout, find_layout

_BATCH_CELLS = 1 << 17
_SPARE_COLUMNS = 2  # read past the header's end, to notice a row that is too long
MISSING = ("", "?", "na", "n/a", "#n/a", "<na>", "null", "none")
_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


class Batch(NamedTuple):
    """Consecutive rows: the numbers by name, NaN where missing, and the kept columns as Arrow arrays."""

    numbers: dict[str, NDArray[np.float64]]
    kept: list[pa.Array]


@contextmanager
def read_numbers(
    source: Source, names: Sequence[str], dialect: Dialect | None = None, keep: Sequence[str] = ()
) -> Iterator[Iterator[Batch]]:
    """Open a table and yield its batches, in order and in constant memory. Blank rows are left out.

    The columns in `names` must hold numbers, and those in `keep` are passed on as text.
    """
    dialect = dialect or Dialect()
    with open_grid(source, dialect) as grid:
        layout = find_layout(grid, names or keep, [name for name in keep if name not in names])
        if grid.header is None:
            grid.limit_memory(layout.sample)
        with closing(Reader(grid, layout, names, keep, dialect.decimal).batches()) as batches:
            yield batches


def _ahead(reader: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
    """The batches, each read while the caller works on the one before."""
    with ThreadPoolExecutor(1) as pool:
        following = pool.submit(next, reader, None)
        while (batch := following.result()) is not None:
            following = pool.submit(next, reader, None)
            yield batch


class Reader:
    """Reads the columns of an open table whose layout is known. `advice` ends the message for text among numbers."""

    def __init__(
        self,
        grid: Grid,
        layout: Layout,
        names: Sequence[str],
        keep: Sequence[str],
        decimal: str | None,
        advice: str = "",
    ) -> None:
        self.grid, self.layout, self.names, self.keep = grid, layout, names, keep
        self.positions = [layout.positions[name] for name in names]
        self.advice = advice
        self.is_text = grid.header is None
        self.is_decimal_given = decimal is not None
        self.decimal = decimal or self._decimal_mark()

    def batches(self) -> Generator[Batch, None, None]:
        n_numbers, n_rows = len(self.names), 0
        size = max(2048, _BATCH_CELLS // (n_numbers + len(self.keep)))
        reader = self.grid.database.sql(self._query()).to_arrow_reader(size)
        try:
            for batch in _ahead(reader):
                *columns, faults = batch.columns
                if faults.null_count < len(faults):
                    at = next(at for at, fault in enumerate(faults) if fault.is_valid)
                    numbers = [column[at].as_py() for column in columns[:n_numbers]]
                    raise FuzzyError(
                        f"data row {n_rows + at + 1:,} {self._fault(faults[at].as_py(), numbers)}"
                    )
                n_rows += len(faults)
                # Arrow's own to_numpy imports pandas, which takes longer than all else on a small table.
                arrays = (np.asarray(np.from_dlpack(column), np.float64) for column in columns[:n_numbers])
                yield Batch(dict(zip(self.names, arrays, strict=True)), columns[n_numbers:])
        except OSError as error:  # how DuckDB's errors arrive through Arrow
            raise duckdb.Error(str(error)) from None

    def _decimal_mark(self) -> str:
        cells = [row[at].strip() for row in self.layout.sample for at in self.positions if at < len(row)]
        points, commas = ([cell for cell in cells if mark in cell] for mark in ".,")
        mark, marked = (".", points) if points else (",", commas)
        # Semicolons usually go with decimal commas, and other separators with decimal points.
        usual = "," if self.layout.separator == ";" and self.layout.width > 1 else "."
        if marked and mark != usual and all(map(_THOUSANDS_OR_DECIMAL.fullmatch, marked)):
            raise FuzzyError(
                f"the {mark!r} in {marked[0]!r} may mark decimals or thousands; give --decimal , or --decimal ."
            )
        return mark if marked else usual

    def _query(self) -> str:
        """SQL for the numbers, the kept text, and a faulty row's cells, with those of the numbers first."""
        layout = self.layout
        cells = [f"c{index}" for index in range(layout.width + _SPARE_COLUMNS * self.is_text)]
        rows = f"({self.grid.query(layout.separator, len(cells))} OFFSET {layout.skip})"
        if layout.separator == SPACES:
            rows += " WHERE NOT starts_with(c0, '#')"
        numbers = ", ".join(["*", *(f"{self._number(cells[at])} AS n{at}" for at in self.positions)])
        faulty = [f"n{at} IS NULL" for at in self.positions] or ["false"]
        if self.is_text:
            faulty.append(f"CASE WHEN c{layout.width} IS NOT NULL THEN {has_text(cells[layout.width :])} END")
            if others := sorted(set(range(layout.width)) - set(self.positions)):
                text = f"concat({', '.join(cells[at] for at in others)})"
                swallowed = f"regexp_matches({text}, {literal(self._swallowed_row())})"
                faulty.append(f"CASE WHEN contains({text}, chr(10)) THEN {swallowed} END")
        # Parquet's other columns need not be read at all.
        shown = [f"c{at}::VARCHAR" for at in self.positions] + (cells if self.is_text else [])
        selected = [f"n{at}" for at in self.positions]
        selected += [f"{cells[layout.positions[name]]}::VARCHAR" for name in self.keep]
        selected.append(f"CASE WHEN {' OR '.join(faulty)} THEN [{', '.join(shown)}] END")
        return f"SELECT {', '.join(selected)} FROM (SELECT {numbers} FROM {rows})"

    def _number(self, cell: str) -> str:
        """SQL for a cell's number: NaN if the cell says that it is missing, and NULL if it is at fault."""
        text = f"lower(trim({cell}::VARCHAR))"
        plain = f"TRY_CAST({cell} AS DOUBLE)"
        if self.decimal == "," and self.is_text:
            swapped = f"TRY_CAST(replace({cell}, ',', '.') AS DOUBLE)"
            plain = f"CASE WHEN NOT contains({cell}, '.') THEN {swapped} END"
        mark, other = self.decimal, "," if self.decimal == "." else "."
        is_missing = f"{text} IN {MISSING}" + ("" if self.is_text else f" OR {cell} IS NULL")
        is_readable = f"NOT contains({text}, '{other}')"
        if self.is_decimal_given:
            is_readable += (
                rf" OR regexp_full_match({text}, '[-+]?[1-9]\d?\d?([{other}]\d\d\d)+([{mark}]\d*)?')"
            )
        cleaned = f"TRY_CAST(translate({text}, '\N{MINUS SIGN}{mark}{other}', '-.') AS DOUBLE)"
        return (
            f"coalesce({plain}, CASE WHEN {is_missing} THEN 'nan'::DOUBLE WHEN {text} = 'true' THEN 1 "
            f"WHEN {text} = 'false' THEN 0 WHEN {is_readable} THEN {cleaned} END)"
        )

    def _swallowed_row(self) -> str:
        """A pattern for a row of data inside a cell, which is what a quote that never closes leaves."""
        separator = re.escape(self.layout.separator)
        cell = f"[^\\n{separator}]*{separator}"
        if not self.positions:
            return "\\n" + cell * max(self.layout.width - 1, 1)
        before = cell * self.positions[0]
        return rf"\n{before} *[-+]?[\d.,]*\d({separator}|\r|\n|$)"

    def _fault(self, cells: list[str | None], numbers: list[float | None]) -> str:
        if self.is_text and any(re.search(self._swallowed_row(), cell or "") for cell in cells):
            return "opens a quote that swallows the rows after it"
        for name, number, cell in zip(self.names, numbers, cells, strict=False):
            if number is None and cell is not None:
                problem = f"has {cell[:60]!r} in column {name!r}, which is not a number"
                if re.fullmatch(r"[-+\s]*\d*[.,][\d.,\s]+", cell):
                    return (
                        f"{problem} with the decimal mark {self.decimal!r}; give --decimal , or --decimal ."
                    )
                return problem + self.advice
            if number is None:
                return f"ends before column {name!r}"
        return (
            f"has more than {self.layout.width} cells; is {self.layout.separator!r} inside an unquoted value?"
        )
