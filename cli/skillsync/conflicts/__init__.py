"""Settling by hand what cannot be merged: finding the conflicts, and the drafts that the user edits."""
