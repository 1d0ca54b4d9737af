"""The layouts in which benchmarks publish their questions."""
