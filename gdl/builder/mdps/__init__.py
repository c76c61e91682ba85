"""From compiled rules, or a table, to an MDP."""
