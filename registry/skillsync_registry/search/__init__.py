"""Full-text search, shared by the API, the CLI and the catalog."""
