"""What Claude Code charges where genai-prices has no rate. The conformance suite holds these to the client."""

FAST_MULTIPLES = {"claude-opus-4-6": 6.0, "claude-opus-4-7": 6.0}
PRICED_LIKE = {"claude-mythos-5": "claude-fable-5", "claude-mythos-5-1": "claude-fable-5-1"}
