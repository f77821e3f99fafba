"""Plain tables of results: which column is what, and what each cell says."""
