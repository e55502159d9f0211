"""Search messages and facts by keyword and by meaning."""
