"""Results as files.

`saving` chooses the format. `json` writes everything; `tidy` lays a result out as `columns`, which become CSV.
"""
