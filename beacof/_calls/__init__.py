"""A call on its way to a model: asking, recording, budgets, and reading the reply."""
