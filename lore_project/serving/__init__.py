"""The processes of `lore runlore`, and their supervisor."""
