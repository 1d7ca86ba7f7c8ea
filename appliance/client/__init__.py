"""The client for agents' machines. Standard library only."""
