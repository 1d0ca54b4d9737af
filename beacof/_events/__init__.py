"""What happens in an episode: typed events, each with its author and its audience, and the log of them."""
