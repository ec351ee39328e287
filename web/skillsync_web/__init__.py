"""The web catalog, and the application that serves it beside the API."""
