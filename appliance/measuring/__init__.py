"""Measuring what a box can do, on a scratch memory of made-up notes."""
