"""Wiring hooktrace into Claude Code, and finding what is miswired."""
