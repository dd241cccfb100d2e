"""Running a language model in this process."""
