"""A section of a document is named by the headings above it, joined with this separator."""

SEPARATOR = " › "
