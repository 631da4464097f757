"""Choosing a prompt and settings on a development bank."""
