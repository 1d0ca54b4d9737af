"""Evidence: a message and its sources go in, and an evaluation comes out."""
