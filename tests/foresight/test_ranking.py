import pytest
from scipy.special import expit

from fastfuzzy import FuzzyError
from fastfuzzy.foresight import Ranking
from fastfuzzy.maps import CognitiveMap, NeutrosophicMap

CHAIN = [("photonics", "sensors", 0.8), ("sensors", "jobs", 0.5), ("fusion", "jobs", -1.0)]


def test_priorities_stand_for_the_symbols_on_the_targets_edges(priorities):
    links = [("Photonics", "sensors", "w1"), ("Photonics", "fusion", "I")]
    aims = [(name, "target", f"w_{name}") for name in ("Photonics", "sensors", "fusion")]
    ranking = Ranking(priorities, NeutrosophicMap(links + aims))
    assert ranking.table.rows == ("Photonics", "sensors", "fusion")
    expected = [priorities["photonics"] + priorities["sensors"], priorities["fusion"]]
    assert ranking.table.values[0] == pytest.approx(expected)
    assert "robotics" in ranking.unmapped


def test_an_added_target_shares_out_the_priority(priorities):
    ranking = Ranking(priorities, NeutrosophicMap([("photonics", "sensors", 1)]), "growth", up_to=2)
    share = priorities["sensors"] / (priorities["sensors"] + priorities["photonics"])
    assert ranking.table["effect"] == pytest.approx(
        {"photonics": 1, "photonics + sensors": 1, "sensors": share}
    )


def test_weights_of_a_fuzzy_map(priorities):
    table = Ranking(priorities, CognitiveMap.from_edges(CHAIN), "jobs").table

    def jobs(photonics):
        return expit(0.5 * priorities["sensors"] * expit(0.8 * photonics) - priorities["fusion"] * 0.5)

    assert table["photonics", "effect"] == pytest.approx(jobs(1) - jobs(0))
    assert table.rows == ("sensors", "photonics", "fusion")


def test_states_of_a_fuzzy_map(priorities):
    model = CognitiveMap.from_edges(CHAIN, squash="saturating")
    table = Ranking(priorities, model, "jobs", {"light": "photonics"}, sets="state").table
    assert table["effect"] == pytest.approx({"light": priorities["photonics"] * 0.8 * 0.5})


@pytest.mark.parametrize(
    ("edges", "options", "message"),
    [
        ([("a", "b", 1)], {}, "none of the technologies"),
        ([("photonic", "sensors", 1)], {}, "has 'photonic' but not 'photonics'"),
        (CHAIN, {"target": "job"}, "has 'jobs' but not 'job'"),
        (CHAIN, {"target": "sensors"}, "is one of the technologies"),
        (CHAIN, {"sets": "state"}, "only the weights"),
        (CHAIN, {"scenarios": {"a": ["sensor"]}}, "did you mean 'sensors'"),
        (CHAIN, {"scenarios": {"a": []}}, "must back some"),
        ([("sensors", "a", 1), ("a", "target", 1)], {}, "no weight to set"),
        ([("sensors", "a", 1), ("a", "target", "w"), ("sensors", "target", 1)], {}, "substitute"),
    ],
)
def test_refusals(priorities, edges, options, message):
    with pytest.raises(FuzzyError, match=message):
        Ranking(priorities, NeutrosophicMap(edges), **options)
