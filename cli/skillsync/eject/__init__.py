"""Taking skillsync out of a project."""
