"""A project: where it is, what it asks for, and its lock."""
