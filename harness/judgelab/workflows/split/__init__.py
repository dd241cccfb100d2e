"""A study's development and test sides."""
