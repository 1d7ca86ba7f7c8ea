"""Wiring: the lock, start-up, background work and the server."""
