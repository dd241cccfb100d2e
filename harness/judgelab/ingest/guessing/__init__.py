"""Guesses what a file holds when there is no rubric yet, for `init --from`."""
