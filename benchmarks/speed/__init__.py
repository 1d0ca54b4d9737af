"""Speed against other frameworks and against the model's own latency. See docs/reference/benchmarks.md."""
