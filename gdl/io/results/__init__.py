"""Results as files.

`saving` chooses the format. `json` writes everything. `tidy` makes one table of `columns` from a result, with each
group or stage in the `layout` of its views. `frames` makes tables of numbers, for Parquet, Polars and pandas.
"""
