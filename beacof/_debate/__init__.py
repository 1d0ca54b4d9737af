"""Debates: seats, speeches, the Meta-Agent and the protocols."""
