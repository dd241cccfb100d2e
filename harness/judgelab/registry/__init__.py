"""Finds the installed plugins, and what they offer."""
