"""The DuckDB file that keeps parsed sets, raw replies and past runs."""
