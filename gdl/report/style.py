"""How a figure or a table is finished, for the page that it goes on."""

import attrs


@attrs.frozen(kw_only=True)
class Style:
    """How drawings, plots and LaTeX tables look. The commands' flags of the same names set it."""

    grey: bool = False
    """Whether to do without colour. Players and series then differ in line style, marker or hatching."""
    title: bool = True
    """Whether it has its heading."""
    caption: bool = True
    """Whether it has the remarks under it."""
    standalone: bool = False
    """Whether LaTeX is a whole document, and not a fragment to `\\input`."""


USUAL = Style()
