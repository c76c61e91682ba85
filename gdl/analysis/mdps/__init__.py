"""Graph algorithms on MDPs, policy evaluation, and the proof of an error bound."""

__all__: list[str] = []
