"""The versioned files that users keep: manifest, project file, lock and archive."""
