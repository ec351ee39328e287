"""The database and the blobs: the only truth that the registry has."""
