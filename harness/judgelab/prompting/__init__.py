"""Turns a task into chat messages, and a reply into judgments. Pure."""
