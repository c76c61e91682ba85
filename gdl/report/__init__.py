"""Models and results as tables, JSON, CSV and pictures."""
