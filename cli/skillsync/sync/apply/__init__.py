"""Making a plan's changes, with a journal and backups, and what follows them."""
