"""Maps from experts: their words as weights, their disagreement, and their maps merged."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from fastfuzzy.errors import FuzzyError, nearest, one_of
from fastfuzzy.inference.columns import real_array
from fastfuzzy.inference.polylines import Triangle
from fastfuzzy.inference.shapes import Shape
from fastfuzzy.inference.system import System
from fastfuzzy.inference.variables import Variable
from fastfuzzy.maps.concepts import unite
from fastfuzzy.maps.edges import align
from fastfuzzy.maps.model import CognitiveMap, check_map

# For each (cause, effect), what each expert said, or None.
Ratings = Mapping[tuple[str, str], Sequence[str | None]]

_CORNERS = {
    "VL": (0, 0, 0.25),
    "L": (0, 0.25, 0.5),
    "M": (0.25, 0.5, 0.75),
    "H": (0.5, 0.75, 1),
    "VH": (0.75, 1, 1),
}
SCALE: Mapping[str, Shape] = MappingProxyType(
    {f"-{name}": Triangle(-right, -top, -left) for name, (left, top, right) in reversed(_CORNERS.items())}
    | {"NA": Triangle(-0.001, 0, 0.001)}
    | {f"+{name}": Triangle(*corners) for name, corners in _CORNERS.items()}
)
WITHOUT_STRENGTH = ("no causality", "unsure")


def from_ratings(
    ratings: Ratings,
    concepts: Iterable[str] | None = None,
    *,
    scale: Mapping[str, Shape] = SCALE,
    implication: str = "product",
    aggregation: str = "max",
    defuzzifier: str = "centroid",
    **options: Any,
) -> CognitiveMap:
    """A map whose weights are the experts' ratings, defuzzified on [-1, 1].

    Each term of `scale` fires by the share of the experts who chose it. "no causality", "unsure" and None
    fire nothing, and where nothing fires there is no edge. `options` go to `CognitiveMap`.
    """
    if not isinstance(scale, Mapping):
        raise FuzzyError(f"scale must map words to shapes, got {scale!r:.100}")
    terms = {plain_word(name): index for index, name in enumerate(scale)}
    if len(terms) < len(scale):
        raise FuzzyError("the scale's terms must differ by more than letter case or a leading +")
    shares = _shares(ratings)
    strengths = np.zeros((len(shares), len(terms)))
    for row, (edge, chosen) in zip(strengths, shares.items(), strict=True):
        for word, share in chosen.items():
            if word in terms:
                row[terms[word]] = share
            elif word not in WITHOUT_STRENGTH:
                hint = nearest(word, [*scale, *WITHOUT_STRENGTH])
                raise FuzzyError(f"unknown rating {word!r} from {edge[0]!r} to {edge[1]!r}; {hint}")
    shapes = {f"t{index}": shape for index, shape in enumerate(scale.values())}
    system = System(
        [Variable("rating", (-1, 1), shapes)],
        [Variable("weight", (-1, 1), shapes, default=0.0)],
        [f"if rating is {name} then weight is {name}" for name in shapes],
        implication=implication,
        aggregation=aggregation,
        defuzzifier=defuzzifier,
    )
    weights = system.defuzzify(strengths)
    weights[np.abs(weights) < 1e-12] = 0  # Ratings that cancel leave no edge.
    edges = [(*edge, weight) for edge, weight in zip(shares, weights, strict=True)]
    return CognitiveMap.from_edges(edges, concepts, **options)


def disagreement(ratings: Ratings) -> dict[tuple[str, str], float]:
    """The entropy of each edge's ratings, in bits. An expert who gave none counts, but adds no term."""
    return {
        edge: math.fsum(share * math.log2(1 / share) for share in chosen.values())
        for edge, chosen in _shares(ratings).items()
    }


def merge(
    maps: Iterable[CognitiveMap] | Mapping[str, CognitiveMap],
    how: str = "mean",
    *,
    credibility: Any = None,
    skip_absent: bool = False,
    **options: Any,
) -> CognitiveMap:
    """One map of all the concepts, matched by name, with each edge's "mean", "median" or "sum".

    A map without an edge counts as a weight of 0, unless `skip_absent`. `credibility` weighs each map in a
    mean or a sum, by name if both have names. The result has the maps' dynamics, which must agree where
    `options` do not replace them.
    """
    one_of("way to merge", how, ("mean", "median", "sum"))
    if not isinstance(maps, Iterable):
        raise FuzzyError(f"merge takes a list of maps, got {maps!r:.100}")
    if isinstance(maps, Mapping) and hasattr(credibility, "items"):
        labels, values = [str(key) for key, _ in credibility.items()], [one for _, one in credibility.items()]
        credibility = [values[at] for at in align(labels, list(map(str, maps)), ("credibilities", "maps"))]
    models = list(map(check_map, maps.values() if isinstance(maps, Mapping) else maps))
    if not models:
        raise FuzzyError("there are no maps to merge")
    trust = np.ones(len(models)) if credibility is None else real_array(credibility, "credibility")
    if trust.shape != (len(models),) or not ((trust > 0) & (trust < np.inf)).all():
        raise FuzzyError(f"credibility must be {len(models)} positive numbers, got {credibility!r:.100}")
    if how == "median" and credibility is not None:
        raise FuzzyError("credibility applies to a mean or a sum, not to a median")
    for name, value in models[0].options.items():
        if name not in options and any(model.options[name] != value for model in models):
            raise FuzzyError(f"the maps differ in their {name}; choose one with {name}=")
    rows: dict[tuple[str, str], list[float]] = {}
    for index, model in enumerate(models):
        for cause, effect, weight in model.edges:
            rows.setdefault((cause, effect), [0.0] * len(models))[index] = weight
    table = np.array(list(rows.values())).reshape(-1, len(models))
    counts = (table != 0) | (not skip_absent)
    if how == "median":
        weights = np.nanmedian(np.where(counts, table, np.nan), axis=1)
    else:
        weights = table @ trust / (counts @ trust if how == "mean" else 1)
    weights[np.abs(weights) < 1e-14 * np.abs(table).max(axis=1)] = 0
    concepts = unite([model.concepts for model in models])
    edges = [(*edge, weight) for edge, weight in zip(rows, weights, strict=True)]
    return CognitiveMap.from_edges(edges, concepts, **models[0].options | options)


def plain_signs(text: str) -> str:
    """With the dashes that word processors type for a minus, and full-width forms, as ASCII."""
    return re.sub("[\N{HYPHEN}-\N{EM DASH}\N{MINUS SIGN}]", "-", unicodedata.normalize("NFKC", text))


def plain_word(rating: str) -> str:
    return " ".join(plain_signs(rating).casefold().split()).removeprefix("+")


def _shares(ratings: Ratings) -> dict[tuple[str, str], dict[str, float]]:
    if not isinstance(ratings, Mapping) or not ratings:
        raise FuzzyError(f"ratings must be like {{('rain', 'crop'): ['+H', '+M']}}, got {ratings!r:.100}")
    shares = {}
    for edge, answers in ratings.items():
        if not isinstance(edge, tuple) or len(edge) != 2:
            raise FuzzyError(f"the keys of ratings must be (cause, effect), got {edge!r:.100}")
        if isinstance(answers, Mapping):  # By expert. Counts by word are refused below.
            answers = list(answers.values())
        given = [answers] if isinstance(answers, str) or not isinstance(answers, Iterable) else list(answers)
        given = [None if isinstance(one, float) and math.isnan(one) else one for one in given]
        if not all(isinstance(answer, str | None) for answer in given):
            raise FuzzyError(f"the ratings of {edge!r} must be words or None, got {answers!r:.100}")
        counts = Counter(plain_word(answer) for answer in given if answer and answer.strip())
        shares[edge] = {word: count / len(given) for word, count in counts.items()}
    return shares
