"""Build a workspace of any size, and measure Lore on it."""
