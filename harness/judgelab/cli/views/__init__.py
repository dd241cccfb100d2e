"""Results as the terminal shows them. A view computes nothing."""
