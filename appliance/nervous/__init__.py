"""Operational facts in SQLite. Losing them loses no note."""
