"""Any bytes give a System that can be evaluated, or a FuzzyError."""

import re
from contextlib import suppress

import numpy as np
import pytest

import fastfuzzy as ff
from fastfuzzy.formats import FORMATS, dumps, loads
from tests.formats.models import written

EXTREMES = ["0", "-1", "1e300", "-1e300", "1e308", "1e-300", "5e-324", "1e17", "1e-17", "inf", "-inf", "nan"]


def damaged(text, rng):
    """The text with some numbers made extreme, or some words moved or dropped."""
    pattern, count = (r"-?\d+\.?\d*", 3) if rng.random() < 0.6 else (r"\w+|\S", 1)
    for _ in range(rng.integers(1, count + 1)):
        found = list(re.finditer(pattern, text))
        start, stop = found[rng.integers(len(found))].span()
        choices = EXTREMES if count > 1 else ["", found[rng.integers(len(found))][0]]
        text = text[:start] + str(rng.choice(choices)) + text[stop:]
    return text


@pytest.mark.parametrize("format", FORMATS)
def test_damaged_files(format):
    rng, n_loaded = np.random.default_rng(0), 0
    for _, text in written(format, 15, 0.1):
        for attempt in range(12):
            with suppress(ff.FuzzyError):
                system = loads(damaged(text, rng), format, exact=attempt % 3 > 0)
                system([variable.range[0] for variable in system.inputs])
                n_loaded += 1
                dumps(system, FORMATS[attempt % 4])
    assert 20 < n_loaded < 160
