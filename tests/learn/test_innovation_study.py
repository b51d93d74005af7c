import runpy
from pathlib import Path

import pytest

STUDY = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "innovation.py"))


def test_the_synthetic_survey_has_the_papers_shape_and_its_36_models(tmp_path, capsys):
    table = STUDY["main"](["--folds=2", "--no-intervals", f"--pictures={tmp_path}"])
    output = capsys.readouterr().out
    assert output.startswith("SYNTHETIC")
    assert "97 rows, 75 items, 17 factors" in output
    assert len(table.drop_duplicates(["data", "scale", "target", "model"])) == 36
    assert (table.r2_in_sample > table.r2).mean() > 0.8
    assert table[table.data == "clean"].r2.mean() > table[table.data == "half noise"].r2.mean()
    assert (tmp_path / "innovation-synthetic.png").stat().st_size > 10_000


def test_a_table_of_ones_own(tmp_path, capsys):
    items, targets = STUDY["synthetic_survey"](30)
    table = items.iloc[:, :10].assign(firm="Acme", Push=targets.push)
    table.iloc[0, 0] = None
    (tmp_path / "mine.csv").write_text("My survey\n\n" + table.to_csv(sep=";", decimal=",", index=False))
    items, found = STUDY["read"](tmp_path / "mine.csv", ["push"])
    assert items.shape == (29, 10)
    assert found.Push.tolist() == targets.push[1:].tolist()
    assert "blanks: 1\ncolumns left out for having no numbers: firm" in capsys.readouterr().out
    with pytest.raises(ValueError, match="'firm' does not"):
        STUDY["read"](tmp_path / "mine.csv", ["firm"])
