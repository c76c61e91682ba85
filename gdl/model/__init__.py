"""Games and MDPs as frozen arrays. They know nothing of syntax but source spans."""

from gdl.model import properties

__all__ = ["properties"]
