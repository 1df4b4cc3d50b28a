"""Drives the real Claude Code binary in a scratch home, against a scripted API on loopback."""
