"""The mathematics of the method: pure functions and values."""
