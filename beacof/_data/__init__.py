"""Reading users' files: bytes → text → raw rows → rows. See docs/input-files.md."""
