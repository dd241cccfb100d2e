"""From labels and judgments to result tables. Nothing here makes a call or reads a file."""
