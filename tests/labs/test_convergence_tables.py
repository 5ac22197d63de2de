"""The rule that judges a run, on made-up runs whose verdict is plain."""

import numpy as np
import pytest

from vfa_lib.labs.convergence import Cell, ConvergenceTable, Trial, verdict

AT = np.arange(101)
FLIPS = np.c_[np.zeros(101), 1e-9 * (-1.0) ** AT + np.exp(-AT)][:, None]


@pytest.mark.parametrize(
    ("values", "truth", "word"),
    [
        (np.exp(-AT / 10)[:, None], [0], "settled"),
        (5 + np.exp(-AT / 10)[:, None], [0], "settled"),
        (1 - 1e-6 * AT[:, None], [0], "undecided"),
        (np.exp(AT / 50)[:, None], [0], "undecided"),
        (np.sin(AT)[:, None], [0], "undecided"),
        (FLIPS, [[0, 1]], "chattered"),
        (FLIPS, [[0, 0]], "settled"),
    ],
)
def test_verdicts(values, truth, word):
    assert verdict(Trial(AT, "steps", values), np.array(truth)) == word


def test_the_runs_and_not_the_theory_decide_what_a_cell_reports():
    def cell(theory, diverging):
        def experiment(seed):
            values = np.where((AT > 50) & (seed < diverging), np.nan, np.exp(-AT / 10))
            return Trial(AT, "steps", values[:, None], seed < diverging)

        return Cell(theory, "if", "A claim.", "A setting.", experiment, np.zeros(1))

    places = [("A", "one"), ("A", "two"), ("B", "one")]
    cells = [cell("✓", 2), cell("✗", 0), Cell("✗", "if", "A claim.")]
    table = ConvergenceTable(dict(zip(places, cells, strict=True)))
    assert table.control().texts == (
        "✓ if\n3/5 settled, 2/5 diverged",
        "✗ no witness\n5/5 settled",
        "✗ no witness\nnot run",
    )
    assert table.draw(places[0])[0]["5 runs"].diverged == 2
    assert "No witness" in table.draw(places[2])[1].describe()
    assert list(table.only("B")) == places[2:]
    with pytest.raises(ValueError, match="place must be a cell's"):
        table.draw(("B", "two"))
