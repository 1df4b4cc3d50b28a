"""Claude Code's formats: hook payloads and transcript rows, decoded into observations."""
