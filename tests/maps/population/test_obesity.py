"""The obesity model of Giabbanelli and others, against the twenty published runs at each of its settings."""

import csv

import numpy as np
import pytest

import fastfuzzy as ff
from benchmarks.population_models import obesity


@pytest.mark.parametrize("p", [0, 0.5, 0.7, 1])
def test_mean_obesity_is_within_the_published_spread(corpus, p):
    folder = corpus / "maps/cuda-hybrid"
    rows = csv.reader((folder / "obesity_serial.csv").read_text().splitlines())
    published = np.array(next(row[2:] for row in rows if row[:2] == ["small world", str(p)]), float)
    runs = [ff.maps.Population(**obesity(folder, 2412, p, seed)).run(20, rng=seed) for seed in range(8)]
    ours = [people.means[-1, people.model.concepts.index("Obesity")] for people in runs]
    assert np.mean(ours) == pytest.approx(published.mean(), abs=published.std())
