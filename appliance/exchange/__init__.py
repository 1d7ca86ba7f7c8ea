"""Bringing memory in and taking it out: import, sync, export and backup."""
