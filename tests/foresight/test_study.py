import runpy

import numpy as np
import pytest
from matplotlib.figure import Figure

import fastfuzzy as ff
from tests.foresight.conftest import EXAMPLES

STUDY = runpy.run_path(str(EXAMPLES / "foresight.py"))


def test_the_study_on_its_synthetic_files(tmp_path, capsys):
    priorities, ranking = STUDY["main"](["--pictures", str(tmp_path)])
    assert capsys.readouterr().out.startswith("The ratings and the map are synthetic")
    assert priorities.errors["priority", "held out"] < priorities.errors["linear regression", "held out"]
    assert (priorities.table.rows[0], ranking.table.rows[0]) == ("biomaterials", "machine learning")
    assert len(list(tmp_path.glob("*.png"))) == 2


def test_the_shipped_ratings_are_the_generators(panel):
    rows, _ = STUDY["synthetic"](panel.technologies, 0)
    np.testing.assert_array_equal(ff.foresight.Panel(rows).ratings, panel.ratings)
    assert STUDY["trials"](panel.technologies, 1)["priority", "not rated overall"] < 0.15


def test_the_study_on_a_users_files(tmp_path):
    rows = [f"{e};T{t};{t},5;{['no', 'maybe', 'yes'][t // 2]}" for e in "AB" for t in range(6)]
    (ratings := tmp_path / "r.csv").write_text("\n".join(["Expert;Technology;Size;Fund", *rows]))
    (links := tmp_path / "m.csv").write_text("from,to,weight\nT0,T1,0.1\nT5,T4,0.9\n")
    options = ["--overall", "fund", "--scale", "fund", "no", "maybe", "yes"]
    assert STUDY["main"]([str(ratings), str(links), *options])[1].table.rows[0] == "T5"


def test_the_pictures_show_the_tables(panel, priorities):
    ranking = ff.foresight.Ranking(priorities, ff.maps.load(EXAMPLES / "synthetic_map.csv"))
    first, second, third = Figure().subplots(3)
    ff.plot.ratings(panel, "novelty", ax=first)
    assert list(first.lines[-1].get_xdata()) == sorted(panel.consensus["novelty"].values(), reverse=True)
    ff.plot.priorities(priorities, 3, second)
    assert list(second.lines[0].get_xdata()) == list(priorities.table.values[:3, 0])
    ff.plot.ranking(ranking, ax=third)
    assert [bar.get_width() for bar in third.patches] == pytest.approx(ranking.table.values.T.ravel())
    with pytest.raises(ff.FuzzyError, match="Ranking"):
        ff.plot.ranking(priorities)
