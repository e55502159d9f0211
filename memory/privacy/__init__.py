"""Requests to see or erase what Lore holds."""
