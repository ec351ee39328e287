"""What each package should be on disk."""
