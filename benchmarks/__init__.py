"""Times every path that users meet, beside floors and peers. docs/benchmarks.md has the figures."""
