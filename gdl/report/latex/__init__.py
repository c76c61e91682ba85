"""LaTeX: users' text, the frame of a file, and tables. Drawings have theirs in `gdl.report.drawing`."""
