"""What the client and the registry agree on: names, versions, file formats and the API's models."""

__version__ = "0.1.0"
