"""One SQLite file with the fold's state, finished spans, totals and delivery cursors."""
