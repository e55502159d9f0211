"""Fetch, build and run the small local models."""
