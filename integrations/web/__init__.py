"""Fetch public web pages, and search the web through SearXNG."""
