"""The advisor proposes how the system could work better. It can apply nothing."""
