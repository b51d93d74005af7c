"""CSV that is written batch by batch, with numbers that read back exactly and text that stays text."""

import csv
import io
import re
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

# A spreadsheet runs a cell that starts so as a formula, unless the whole cell is a number.
_FORMULA = r"^(\s*[-+=@]|[\t\r])"
_NUMBER = r"^\s*[-+]?([0-9]*[.,]?[0-9]+\.?([eE][-+]?[0-9]+)?|inf)\s*$"


class TableWriter:
    """Writes UTF-8 CSV to `file`. The header waits for the first batch, so an early fault writes nothing."""

    def __init__(self, file: BinaryIO, names: Sequence[str]) -> None:
        self._file = file
        self._names = list(names)
        self._has_header = False

    def write(self, texts: Sequence[pa.Array], numbers: Sequence[NDArray[np.float64]]) -> None:
        """Write rows whose first columns are `texts`, and whose others are `numbers`."""
        self.write_header()
        columns = [*map(_inert, texts), *map(_arrow, numbers)]
        text = pa.BufferOutputStream()
        options = pyarrow.csv.WriteOptions(include_header=False, batch_size=8192)
        pyarrow.csv.write_csv(pa.RecordBatch.from_arrays(columns, self._names), text, options)
        self._file.write(text.getvalue())

    def write_header(self) -> None:
        """Write the header, unless that has been done."""
        if not self._has_header:
            line = io.StringIO()
            csv.writer(line).writerow(map(_inert_name, self._names))
            self._file.write(line.getvalue().removesuffix("\r\n").encode() + b"\n")
            self._has_header = True


def _arrow(values: NDArray[np.float64]) -> pa.Array:
    # pa.array would import pandas.
    return pa.Array.from_buffers(
        pa.float64(), len(values), [None, pa.py_buffer(np.ascontiguousarray(values))]
    )


def _inert_name(name: str) -> str:
    return "'" + name if re.match(_FORMULA, name) and not re.match(_NUMBER, name) else name


def _inert(texts: pa.Array) -> pa.Array:
    import pyarrow.compute as pc

    marked = pc.replace_substring_regex(texts, _FORMULA, r"'\1")
    return pc.if_else(pc.match_substring_regex(texts, _NUMBER), texts, marked)
