"""Values for many rows at once: their forms (`kinds`), how rows are grouped and joined (`rows`), and `operations`."""
