"""Read stored messages into facts, and link each fact to earlier ones about the same subject."""
