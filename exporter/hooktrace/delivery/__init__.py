"""Stored spans and metrics, as OTLP and for Prometheus."""
