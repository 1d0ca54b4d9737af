"""Logs of conversations that other programs wrote."""
