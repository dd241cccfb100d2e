"""Other tools' exports. Each module has `recognises` and `read`."""
