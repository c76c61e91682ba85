"""A sweep's table as LaTeX."""

import gdl
from gdl.sweeps.summary import MOST_TYPESET, short_table


def test_a_sweep_saves_latex_with_words_for_headings(examples, tmp_path):
    done = gdl.sweep(examples / "gambler.game", "bellman", params={"goal": 4, "heads": [0.5, 0.75]}, jobs=1)
    done.save(tmp_path / "table.tex")
    text = (tmp_path / "table.tex").read_text()
    assert "& start value" in text
    assert "& 0.9 " in text  # the gambler's ruin from 2 of 4, at odds of 3 to 1


def test_a_typeset_table_says_that_it_lacks_columns():
    row = {"learner": "a", **{f"m{number}": 1 for number in range(MOST_TYPESET + 2)}}
    table, _ = short_table([row], [{}], ["learner"], list(row)[1:], whole=True)
    assert (table.header[-1], table.rows[0][-1]) == ("… 2 more", "…")
