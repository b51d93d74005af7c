"""Populations under ASV."""

import time

import fastfuzzy as ff

from .population_models import crowd

N_AGENTS = 200_000


def _population(case):
    if not hasattr(getattr(ff, "maps", None), "Population"):
        raise NotImplementedError("this commit has no populations")
    given = crowd(N_AGENTS, has_own=case == "own weights", rewired=0.1)
    changes = {
        "imitation": {"influences": [ff.maps.Imitation(0, chance=0.5)]},
        "threshold": {"influences": [ff.maps.Threshold(0, 1)]},
        "groups": {"groups": (given["states"][:, 0] * 10).astype(int)},
        "settling": {"steps": ff.maps.Settling(1e-4), "influences": [ff.maps.Imitation(0, 1)]},
    }
    return ff.maps.Population(**given | changes.get(case, {}))


class Tick:
    params = ("neighbor mean", "own weights", "imitation", "threshold", "groups", "settling")
    param_names = ("case",)
    timer = time.process_time

    def setup(self, case):
        self.people = _population(case).run(1)

    def time_five_ticks(self, case):
        self.people.run(5, threads=1)
