"""The library's exception, and helpers that word its messages."""

import math
from collections.abc import Collection, Iterable, Sequence
from numbers import Integral
from typing import Any

_MOST_LISTED = 20


class FuzzyError(ValueError):
    """A refusal: the model, the data or an argument cannot be used, and the message says why."""


def nearest(word: object, names: Iterable[str]) -> str:
    """End a message with the name closest to `word`, or else with the names to choose from."""
    from difflib import get_close_matches

    by_folded = {name.casefold(): name for name in names}
    if close := get_close_matches(str(word).casefold()[:100], by_folded, n=1, cutoff=0.5):
        return f"did you mean {by_folded[close[0]]!r}?"
    choices = [repr(name) for name in by_folded.values()]
    more = ", ..." if len(choices) > _MOST_LISTED else ""
    return f"choose from {', '.join(choices[:_MOST_LISTED])}{more}" if choices else "there are none"


def one_of(what: str, value: object, choices: Collection[str]) -> str:
    """Return `value` if it is among `choices`."""
    if isinstance(value, str) and value in choices:
        return value
    raise FuzzyError(f"unknown {what} {value!r}; {nearest(value, choices)}")


def finite(what: str, value: Any) -> float:
    """Return `value` as a float, small enough that the difference of two cannot overflow."""
    try:
        number = math.nan if isinstance(value, str | bytes) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not abs(number) <= 1e300:
        raise FuzzyError(f"{what} must be a finite number (at most 1e300 in size), got {value!r}")
    return number


def whole(what: str, value: Any, least: int, most: float = math.inf) -> int:
    """Return `value` as an int from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        span = f"of at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
        raise FuzzyError(f"{what} must be a whole number {span}, got {value!r}")
    return int(value)


def raise_together(faults: Sequence[str]) -> None:
    """Raise one error that lists `faults`, if there are any."""
    if len(faults) == 1:
        raise FuzzyError(faults[0])
    if faults:
        listed = ["- " + fault.replace("\n", "\n  ") for fault in faults]
        raise FuzzyError("\n".join([f"the model has {len(faults)} faults:", *listed]))
