"""Answers from the store, shared by the commands and the web view."""
