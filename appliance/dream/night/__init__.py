"""What the night model is asked about notes, and what checks its answers."""
