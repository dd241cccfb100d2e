"""Frozen types, hashing and errors: the vocabulary of every other layer."""
