"""Bringing in scattered skills and rules: find them, group the copies, publish one of each."""
