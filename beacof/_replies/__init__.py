"""Reading what models write, without guessing."""
