"""MDPs written as tables, inline or in CSV files.

`inline`, `sheets` or `large_sheets` cuts the text into `Cells`, and `reading` gives them their meaning.
`matrices` finds a game's payoff matrix in a CSV file, and `payoffs` reads its cells.
"""

from gdl.io.tables.reading import read_table

__all__ = ["read_table"]
