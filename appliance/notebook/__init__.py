"""The markdown folder that is the memory, and the journal of changes to it."""
