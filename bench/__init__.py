"""Benchmarks. Run one from the checkout as `.venv/bin/python -m bench.NAME`."""
