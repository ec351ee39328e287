"""Publishing packages, reading them, and changing their state."""
