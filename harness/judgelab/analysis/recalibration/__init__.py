"""Score maps and panels, measured only on items that they were not fitted on."""
