import runpy
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import make_friedman1

STUDY = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "fuzzy_regression.py"))


def test_the_study_runs_on_a_table_of_ones_own(tmp_path, capsys):
    X, y = make_friedman1(120, 5, random_state=0)
    rows = [";".join(f"{value:.4f}".replace(".", ",") for value in row) for row in np.column_stack([X, y])]
    (tmp_path / "mine.csv").write_text("\n".join(["My data", "", "a;b;c;d;e;y", *rows, "1;;1;1;1;1"]))
    results = STUDY["main"]([str(tmp_path / "mine.csv"), "--folds=2", f"--pictures={tmp_path}"])["mine"]
    assert results["swarm"][0] == pytest.approx(1, abs=1e-4)
    assert results["network"][0] <= 1 + 1e-9
    assert results["gradient descent"][0] >= 1 - 1e-9
    assert "the target is 'y'; rows left out for blanks: 1" in capsys.readouterr().out
    assert len(list(tmp_path.glob("*.png"))) == 2


def test_a_table_without_rows_is_refused(tmp_path):
    (tmp_path / "empty.csv").write_text("a,b\n")
    with pytest.raises(ValueError, match="needs 20 full rows"):
        STUDY["read"](tmp_path / "empty.csv")
