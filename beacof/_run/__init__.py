"""Carrying a run out: the runner, and its executors."""
