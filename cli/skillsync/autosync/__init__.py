"""Pulling without being asked: when an agent starts, and after a git checkout or merge."""
