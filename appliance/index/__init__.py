"""The search index, which can always be rebuilt from the notebook."""
