"""`Result.save`, which writes the printed tables as well as the data."""

from gdl.files import PathLike
from gdl.io.results.saving import save_results
from gdl.learning.result import Result
from gdl.report.latex.frame import is_latex_path
from gdl.report.latex.tables import to_latex


def save_result(result: Result, path: PathLike) -> None:
    if is_latex_path(path):
        to_latex(result, path)
    else:
        save_results([result], path)
