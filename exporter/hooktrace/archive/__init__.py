"""Compressed copies of transcripts, which outlive the client's cleanup. They are kept only on request."""
