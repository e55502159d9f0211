"""The sample workspace of `lore demo`."""
