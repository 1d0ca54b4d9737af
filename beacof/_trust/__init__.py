"""From events to beliefs, and from past cases to reputation."""
