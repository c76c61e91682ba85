"""Moved to `gdl.io.results.saving`."""

from gdl.io.results.saving import check_results_path, save_results

__all__ = ["check_results_path", "save_results"]
