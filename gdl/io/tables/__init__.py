"""MDPs written as tables, inline or in CSV files.

`inline`, `sheets` or `large_sheets` cuts the text into `Cells`, and `reading` gives them their meaning.
"""

from gdl.io.tables.reading import read_table

__all__ = ["read_table"]
