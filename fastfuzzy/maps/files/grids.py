"""The cells of a small table, and the words that head an edge's columns."""

import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from fastfuzzy.errors import FuzzyError

Row = list[str]

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
CAUSES = ("from", "source", "cause", "fromnode", "sourcenode", "fromconcept", "sender", "start")
EFFECTS = ("to", "target", "effect", "tonode", "targetnode", "toconcept", "receiver", "end")

# A decimal comma would pass for a separator, so the comma comes late.
_SEPARATORS = ("\t", ";", ",", "|", " ")


def read_rows(
    path: str | os.PathLike[str],
    separator: str | None,
    decimal: str | None,
    encoding: str | None,
    sheet: str | None,
) -> list[Row]:
    """The rows that are not blank, without empty margins. They have one length, and keep their spaces."""
    try:
        from fastfuzzy.tables.cells import Dialect, open_grid
    except ModuleNotFoundError as error:
        message = (
            f"tables need {error.name}; install the cli extra, with pip install '.[cli]' in the checkout"
        )
        raise ModuleNotFoundError(message, name=error.name) from None

    with open_grid(path, Dialect(separator, decimal, encoding, sheet)) as grid:
        if grid.header is not None:
            raise FuzzyError("a map must be in text or a workbook")
        for mark in [grid.separator] if grid.separator else _SEPARATORS:
            head = grid.rows(mark, 200)
            if 2 * sum(len(row) > 1 for row in head) >= len(head):
                break
        rows = [[_as_typed(cell) for cell in row] for row in grid.rows(mark)]
    n_titles = next((at for at, row in enumerate(rows) if any(row[1:])), 0)
    if not any(row[0] for row in rows[n_titles:]) and all(
        re.search(r"[^\W\d]", row[0]) for row in rows[:n_titles]
    ):
        rows = rows[n_titles:]  # They stand to the left of the table.
    used = [at for row in rows for at, cell in enumerate(row) if cell.strip()]
    first, last = min(used, default=0), max(used, default=0) + 1
    return [(row + [""] * last)[first:last] for row in rows]


def sheet_names(path: str | os.PathLike[str]) -> list[str]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with Path(path).open("rb") as file:
            return CalamineWorkbook.from_filelike(file).sheet_names
    except CalamineError as error:
        raise FuzzyError(f"the workbook cannot be read: {error}") from None


def find_column(header: Row, words: Sequence[str]) -> int | None:
    """The column headed by the earliest of `words`, whatever its letter case and punctuation."""
    keys = [re.sub(r"[\W_]", "", cell.casefold()) for cell in header]
    word = next((word for word in words if word in keys), None)
    if word is not None and keys.count(word) > 1:
        raise FuzzyError(f"two columns are named {word!r}")
    return None if word is None else keys.index(word)


def find_ends(rows: list[Row]) -> tuple[int, int, int] | None:
    """The row that heads a list of edges, and its columns of causes and of effects."""
    for at, row in enumerate(rows[:50]):
        keys = {re.sub(r"[\W_]", "", cell.casefold()) for cell in row}
        if any(pair[0] in keys and pair[1] in keys for pair in zip(CAUSES, EFFECTS, strict=True)):
            return at, find_column(row, CAUSES) or 0, find_column(row, EFFECTS) or 0
    return None


def check_spelling(names: Sequence[str]) -> None:
    """Refuse names that differ only as typing does, where nothing else says that they are two."""
    seen: dict[str, str] = {}
    for name in names:
        key = " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(". ").split())
        if (first := seen.setdefault(key, name)) != name:
            raise FuzzyError(
                f"{first!r} and {name!r} may be one concept or two; spell them alike or further apart"
            )


def _as_typed(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running text as a formula."""
    return unicodedata.normalize("NFC", re.sub(r"^'(?=\s*[-+=@])", "", cell))
