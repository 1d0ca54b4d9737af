"""From a user's options to a checked plan."""
