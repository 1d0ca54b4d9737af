"""Reviewing what agents said in someone else's program: from a log, or as it happens."""
