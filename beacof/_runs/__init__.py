"""Planning, playing, storing and reading runs."""
