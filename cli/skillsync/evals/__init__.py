"""Measuring and improving a skill with a model. It needs the `ai` extra."""
