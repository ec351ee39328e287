"""The registry: tables, blobs, access, publishing, search and the HTTP API."""
