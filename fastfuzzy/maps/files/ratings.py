"""Experts' ratings in tables."""

import re
from typing import Any

from fastfuzzy.errors import FuzzyError
from fastfuzzy.maps.experts import SCALE, Ratings
from fastfuzzy.maps.files.grids import Row, check_spelling, find_column, find_ends

Answer = tuple[str, str, str, str]  # expert, cause, effect, rating

_ARROW = re.compile(
    r"\s*(.+?)\s*(?:-+>|\N{RIGHTWARDS ARROW})\s*(.+?)\s*(?:\(\s*([-+\N{MINUS SIGN}])\s*\))?\s*"
)
_MARKS, _UNMARKED = ("1", "1.0", "x", "true", "yes"), ("", "0", "0.0", "false", "no")


def read(sheets: dict[str, list[Row]]) -> Ratings:
    answers = [answer for name, rows in sheets.items() if rows for answer in _answers(name, rows)]
    experts = dict.fromkeys(answer[0] for answer in answers)
    given: dict[tuple[str, str], dict[str, str]] = {}
    for expert, cause, effect, rating in answers:
        if not cause or not effect:
            raise FuzzyError(f"a row of {expert!r} lacks a cause or an effect: {cause or effect or rating!r}")
        said = given.setdefault((cause, effect), {})
        if rating and said.setdefault(expert, rating) != rating:
            raise FuzzyError(f"{expert!r} rates {cause!r} to {effect!r} both {said[expert]!r} and {rating!r}")
    if not given:
        raise FuzzyError("there are no ratings")
    check_spelling([name for edge in given for name in edge])
    return {edge: [said.get(expert) for expert in experts] for edge, said in given.items()}


def json_sheets(document: dict[str, Any]) -> dict[str, list[Row]]:
    """A list of records for each expert, as that expert's sheet."""
    sheets = {}
    for expert, records in document.items():
        if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
            raise FuzzyError(f"the ratings of {expert!r} must be a list of objects")
        header = list(dict.fromkeys(key for record in records for key in record))
        rows = [["" if record.get(key) is None else str(record[key]) for key in header] for record in records]
        sheets[expert] = [header, *rows] if rows else []
    return sheets


def _answers(sheet: str, rows: list[Row]) -> list[Answer]:
    rows = [[cell.strip() for cell in row] for row in rows]
    if found := find_ends(rows):
        at, cause, effect = found
        return _by_edge(sheet, rows[at], rows[at + 1 :], cause, effect)
    counts = [sum(bool(_ARROW.fullmatch(cell)) for cell in row) for row in rows]
    if not max(counts):
        raise FuzzyError("ratings need the columns 'from' and 'to', or columns such as 'rain -> crop'")
    at = counts.index(max(counts))
    edges = [(column, arrow) for column, cell in enumerate(rows[at]) if (arrow := _ARROW.fullmatch(cell))]
    return [
        (f"{sheet} expert {number}".strip(), arrow[1], arrow[2], _signed(row[column], arrow[3]))
        for number, row in enumerate(rows[at + 1 :], 1)
        for column, arrow in edges
    ]


def _signed(rating: str, sign: str | None) -> str:
    """A rating with the sign from its column's heading, unless it has its own or names no strength."""
    if (
        sign is None
        or rating.casefold() in ("", "na", "no causality", "unsure")
        or rating[0] in "+-\N{MINUS SIGN}"
    ):
        return rating
    return ("+" if sign == "+" else "-") + rating


def _by_edge(sheet: str, header: Row, rows: list[Row], cause: int, effect: int) -> list[Answer]:
    """A row for each edge, with a column of ratings, or a column for each term, or one for each expert."""
    expert, rating = find_column(header, ("expert",)), find_column(header, ("rating", "term", "weight"))
    others = [at for at, cell in enumerate(header) if cell and at not in (cause, effect, expert)]
    cells = {row[at].casefold() for row in rows for at in others}
    is_marked = cells <= {*_MARKS, *_UNMARKED} or any(header[at].upper() in SCALE for at in others)
    answers = []
    for row in rows:
        who = sheet if expert is None else row[expert]
        if rating is not None:
            said = [(who, row[rating])]
        elif is_marked:
            if odd := [row[at] for at in others if row[at].casefold() not in (*_MARKS, *_UNMARKED)]:
                raise FuzzyError(f"{who!r} has {odd[0]!r:.60} under a term; mark the chosen one with 1")
            said = [(who, header[at]) for at in others if row[at].casefold() in _MARKS] or [(who, "")]
        else:
            said = [(f"{sheet} {header[at]}".strip(), row[at]) for at in others]
        answers += [(name, row[cause], row[effect], word) for name, word in said]
    return answers
