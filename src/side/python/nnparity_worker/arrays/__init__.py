"""The `python:FILE.py` side: plain functions and classes on numpy arrays."""
