"""Recorded and made-up sessions, and a player that runs them through the real hook."""
