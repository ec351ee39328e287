"""What the client and the registry agree on: names, versions, file formats and the API's models."""

__version__ = "0.3.0"
RENDERING_REVISION = 6
"""Raised whenever an adapter's output changes, so that the next pull renders installed packages again."""
NO_VERSION = "0.0.0"
"""The version of a package from a folder or from git whose files declare none."""
