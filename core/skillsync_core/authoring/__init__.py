"""Deriving a package from its author's files, and checking it."""
