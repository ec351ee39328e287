"""The skillsync command."""
