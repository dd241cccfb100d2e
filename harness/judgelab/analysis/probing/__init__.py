"""What probes are given, and the rows that are made of what they measure."""
