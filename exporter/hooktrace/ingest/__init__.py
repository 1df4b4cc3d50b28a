"""Runs the sources through the fold into the store, live or from history."""
