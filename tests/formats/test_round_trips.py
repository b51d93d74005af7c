import pytest

from fastfuzzy.formats import dumps, loads
from tests.formats.models import assert_same_answers, random_system, written


def names(system):
    variables = system.inputs + system.outputs
    return system.name, system.description, [(one.name, one.description) for one in variables]


@pytest.mark.parametrize("daring", [0.1, 0.5])
def test_json_keeps_every_bit(daring):
    for seed in range(40):
        system = random_system(seed, daring)
        text = dumps(system, "json")
        assert loads(text, "json") == system
        assert dumps(loads(text, "json"), "json") == text


@pytest.mark.parametrize("format", ["fll", "fis", "fcl"])
@pytest.mark.parametrize("daring", [0.0, 0.06])
def test_other_formats_keep_names_and_answers(format, daring):
    for system, text in written(format, 25, daring):
        copy = loads(text, format)
        assert names(copy) == names(system)
        for old, new in zip(system.inputs + system.outputs, copy.inputs + copy.outputs, strict=True):
            assert list(new.terms)[: len(old.terms)] == list(old.terms)
        assert_same_answers(system, copy, margin=0.2)
