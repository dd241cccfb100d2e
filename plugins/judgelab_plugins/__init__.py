"""The built-in metrics, consensus rules, readers and reports."""
