"""Reading users' files: bytes → text → raw rows → rows. See docs/reference/input-files.md."""
