"""How a project differs from its lock and its committed record."""
