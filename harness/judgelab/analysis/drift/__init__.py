"""Agreement and bias, period by period, against a baseline."""
