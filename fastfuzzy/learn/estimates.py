"""Experts' estimates and ordinal answers as fuzzy terms."""

from collections.abc import Sequence

from fastfuzzy.errors import FuzzyError, finite, one_of
from fastfuzzy.inference.curves import Gaussian, TwoSidedGaussian
from fastfuzzy.inference.polylines import Triangle
from fastfuzzy.inference.shapes import Shape
from fastfuzzy.inference.variables import Variable
from fastfuzzy.learn.partitions import HALF_HEIGHT, SHAPES


def from_estimate(least: float, likely: float, greatest: float, shape: str = "triangle") -> Shape:
    """The term for "about `likely`, and surely from `least` to `greatest`".

    A "gaussian" is 1/2 where the triangle is, so it has two widths if the estimate is lopsided.
    """
    least, likely, greatest = (finite("each part of an estimate", one) for one in (least, likely, greatest))
    if not least <= likely <= greatest:
        raise FuzzyError(
            f"an estimate must be (least, most likely, greatest), got {(least, likely, greatest)}"
        )
    if one_of("shape", shape, SHAPES) == "triangle" or least == greatest:
        return Triangle(least, likely, greatest)
    left, right = (
        max(side, 1e-9 * (greatest - least)) / (2 * HALF_HEIGHT)
        for side in (likely - least, greatest - likely)
    )
    return (
        Gaussian(likely, left)
        if abs(left - right) <= 1e-9 * left
        else TwoSidedGaussian(likely, left, likely, right)
    )


def ordinal_variable(
    name: str, levels: Sequence[object], vagueness: float = 0.25, shape: str = "triangle"
) -> Variable:
    """A variable on the ranks 1, 2, ... of an ordered scale, with a term named after each level.

    `vagueness`, from 0 up to 1, is the degree to which an answer is also the level next to it. Gaussians have
    the half-width of the triangles that it gives.
    """
    names = [] if isinstance(levels, str) else list(map(str, levels))
    if len(names) < 2 or len(set(map(folded, names))) < len(names):
        raise FuzzyError(f"the scale of {name!r} needs two or more different levels, got {levels!r:.200}")
    if not 0 <= finite("vagueness", vagueness) < 1:
        raise FuzzyError(f"vagueness must be at least 0 and below 1, got {vagueness!r}")
    reach = 1 / (1 - vagueness)
    terms = {
        level: from_estimate(rank - reach, rank, rank + reach, shape) for rank, level in enumerate(names, 1)
    }
    return Variable(name, (1, len(names)), terms)


def folded(answer: object) -> str | float:
    """An answer in the form in which it is compared: a number, or text without its case and spare spaces."""
    text = " ".join(str(answer).split()).casefold()
    try:
        return float(text)
    except ValueError:
        return text
