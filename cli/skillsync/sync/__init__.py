"""Bringing the agents' folders in line with the lock: render, plan, apply."""
