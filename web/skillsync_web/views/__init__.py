"""Turning packages into safe HTML and the facts that pages show."""
