"""What can be told about two texts from their words alone, in any language."""
