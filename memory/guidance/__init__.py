"""Reviewed rules and conventions for AI tools. Each is an entry, which is stored as a `Fact`."""
