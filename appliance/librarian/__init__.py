"""Day work. Every call takes the caller."""
