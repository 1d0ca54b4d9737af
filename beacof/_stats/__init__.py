"""Intervals and tests, with the case as the unit."""
