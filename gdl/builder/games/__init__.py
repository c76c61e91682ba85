"""From compiled rules to a game tree."""
