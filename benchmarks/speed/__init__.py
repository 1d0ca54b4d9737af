"""Speed against other frameworks and against the model's own latency. docs/performance.md has the method."""
