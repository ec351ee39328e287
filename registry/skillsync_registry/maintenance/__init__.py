"""What an operator does to a registry's storage, beside any running server."""
