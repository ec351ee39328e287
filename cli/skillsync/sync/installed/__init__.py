"""Which files on disk are ours, and what the user has changed in them."""
